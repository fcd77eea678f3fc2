// Package ipctest is a scriptable Hadoop IPC server on loopback, for the failures
// that a real one does not produce on demand.
package ipctest

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/digestmd5"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
)

// Password is the password of every token that a server accepts.
const Password = "password"

// Call is a request that a server received.
type Call struct {
	Method string
	// User is the simple login's name, or the token's identifier.
	User string
	// Connection counts the server's connections from 1.
	Connection int
	Header     *pb.CallHeader
	body       *bytes.Buffer
}

// Decode reads the request into message.
func (c Call) Decode(message proto.Message) error { return protodelim.UnmarshalFrom(c.body, message) }

// Handler returns the reply, the result of Throw, or nil to hang up.
type Handler func(Call) proto.Message

// Throw makes a Handler answer with a Java exception.
func Throw(class, text string) proto.Message {
	return &pb.ReplyHeader{Status: pb.ReplyHeader_ERROR, ExceptionClass: class, ExceptionText: text + "\n\tat a.Stack.trace(Stack.java:1)"}
}

// Frame encodes messages as one frame.
func Frame(messages ...proto.Message) []byte {
	var body bytes.Buffer
	for _, message := range messages {
		if _, err := protodelim.MarshalTo(&body, message); err != nil {
			panic(err)
		}
	}
	return append(binary.BigEndian.AppendUint32(nil, uint32(body.Len())), body.Bytes()...)
}

// Serve answers calls until the test ends, and returns the server's address.
func Serve(t *testing.T, handle Handler) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	t.Cleanup(func() {
		listener.Close()
		running.Wait()
	})
	running.Go(func() {
		for number := 1; ; number++ {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(t.Context(), func() { conn.Close() })()
				if user, err := login(conn); err == nil {
					answer(conn, Call{User: user, Connection: number}, handle)
				}
			})
		}
	})
	return listener.Addr().String()
}

func answer(conn net.Conn, call Call, handle Handler) {
	for {
		var method pb.MethodHeader
		var err error
		call.Header = &pb.CallHeader{}
		if call.body, err = read(conn, call.Header, &method); err != nil {
			return
		}
		call.Method = method.Method
		if result := handle(call); result == nil || reply(conn, call.Header, result) != nil {
			return
		}
	}
}

func login(conn net.Conn) (user string, err error) {
	var preamble [7]byte
	if _, err := io.ReadFull(conn, preamble[:]); err != nil {
		return "", err
	}
	if preamble[6] != 0 {
		if user, err = checkToken(conn); err != nil {
			return "", err
		}
	}
	var connection pb.ConnectionContext
	_, err = read(conn, &pb.CallHeader{}, &connection)
	return user + connection.User.GetEffective(), err
}

func checkToken(conn net.Conn) (identifier string, err error) {
	digest := digestmd5.Server{Realm: "default", Password: func(string) (string, bool) {
		return base64.StdEncoding.EncodeToString([]byte(Password)), true
	}}
	offer := &pb.Sasl_Offer{Method: "TOKEN", Mechanism: new(digestmd5.Mechanism), Challenge: digest.Challenge()}
	var header pb.CallHeader
	var request pb.Sasl
	if _, err := read(conn, &header, &request); err != nil {
		return "", err
	}
	if err := reply(conn, &header, &pb.Sasl{State: pb.Sasl_NEGOTIATE, Offers: []*pb.Sasl_Offer{offer}}); err != nil {
		return "", err
	}
	if _, err := read(conn, &header, &request); err != nil {
		return "", err
	}
	proof, err := digest.Verify(request.Token)
	if err != nil {
		return "", errors.Join(err, reply(conn, &header, Throw("javax.security.sasl.SaslException", err.Error())))
	}
	name, err := base64.StdEncoding.DecodeString(digest.User())
	return string(name), errors.Join(err, reply(conn, &header, &pb.Sasl{Token: proof}))
}

// read decodes the leading messages of a frame and returns the rest.
func read(conn net.Conn, messages ...proto.Message) (*bytes.Buffer, error) {
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	var frame bytes.Buffer
	_, err := io.CopyN(&frame, conn, int64(size))
	for _, message := range messages {
		err = errors.Join(err, protodelim.UnmarshalFrom(&frame, message))
	}
	return &frame, err
}

func reply(conn net.Conn, to *pb.CallHeader, result proto.Message) error {
	header := &pb.ReplyHeader{CallId: uint32(to.GetCallId())}
	messages := []proto.Message{header, result}
	if exception, thrown := result.(*pb.ReplyHeader); thrown {
		proto.Merge(header, exception)
		messages = messages[:1]
	}
	_, err := conn.Write(Frame(messages...))
	return err
}

package ipc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/credentials"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/ipctest"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
)

func TestReceiveReadsOneFrameExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		id, name := rapid.Int32().Draw(t, "id"), rapid.String().Draw(t, "name")
		var wire bytes.Buffer
		if err := send(&wire, &pb.ReplyHeader{CallId: uint32(id)}, &pb.Queue{Name: name}); err != nil {
			t.Fatal(err)
		}
		var reply pb.Queue
		cut := wire.Bytes()[:rapid.IntRange(0, wire.Len()-1).Draw(t, "cut")]
		if reusable, err := receive(bytes.NewReader(cut), id, &reply); reusable || err == nil {
			t.Fatal("part of a frame was accepted")
		}
		wire.WriteString("next")
		if _, err := receive(&wire, id, &reply); err != nil || reply.Name != name || wire.String() != "next" {
			t.Fatalf("got %q, %v, leaving %q", reply.Name, err, wire.String())
		}
	})
}

func TestReceiveRefuses(t *testing.T) {
	for want, wire := range map[string][]byte{
		"is this a Hadoop IPC port": []byte("HTTP/1.1 400 Bad Request\r\n"),
		"the reply to call 8":       ipctest.Frame(&pb.ReplyHeader{CallId: 8}, &pb.Empty{}),
		"unreadable reply:":         ipctest.Frame(&pb.ReplyHeader{CallId: 7}),
		"unreadable reply header":   []byte("\x00\x00\x00\x05\xff\xff\xff\xff\x07"),
	} {
		reusable, err := receive(bytes.NewReader(wire), 7, &pb.Empty{})
		if _, ok := errors.AsType[*TransportError](err); reusable || !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func saslFrame(message *pb.Sasl) []byte {
	id := int32(saslCallID)
	return ipctest.Frame(&pb.ReplyHeader{CallId: uint32(id)}, message)
}

func offering(method, mechanism, qop string) []byte {
	return saslFrame(&pb.Sasl{State: pb.Sasl_NEGOTIATE, Offers: []*pb.Sasl_Offer{
		{Method: method, Mechanism: &mechanism, Challenge: []byte(`nonce="n",algorithm=md5-sess,qop=` + qop)},
	}})
}

// loginTo logs in to a server whose replies are fixed beforehand.
func loginTo(replies []byte) error {
	conn := struct {
		io.Reader
		io.Writer
	}{bytes.NewReader(replies), io.Discard}
	_, err := Login(context.Background(), conn, Config{Identity: func() Identity { return Identity{Token: &credentials.Token{}} }})
	return err
}

func TestTokenLoginRefuses(t *testing.T) {
	for want, replies := range map[string][]byte{
		"only 3des is supported": offering("TOKEN", "DIGEST-MD5", "auth-conf"),
		"TOKEN/SCRAM-SHA-256":    offering("TOKEN", "SCRAM-SHA-256", "auth"),
		"KERBEROS/GSSAPI":        offering("KERBEROS", "GSSAPI", "auth"),
		"offers the logins []":   saslFrame(&pb.Sasl{}),
		"proof does not match":   slices.Concat(offering("TOKEN", "DIGEST-MD5", "auth"), saslFrame(&pb.Sasl{Token: []byte("rspauth=00")})),
	} {
		err := loginTo(replies)
		if _, transport := errors.AsType[*TransportError](err); err == nil || transport || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzReceive(f *testing.F) {
	f.Add(ipctest.Frame(&pb.ReplyHeader{CallId: 7}, &pb.AllocateReply{Granted: []*pb.Container{{}}}))
	f.Add(ipctest.Frame(ipctest.Throw("a.B", "text")))
	f.Fuzz(func(t *testing.T, wire []byte) {
		reusable, err := receive(bytes.NewReader(wire), 7, &pb.AllocateReply{})
		_, remote := errors.AsType[*RemoteError](err)
		_, transport := errors.AsType[*TransportError](err)
		if (err != nil) != (remote || transport) || (transport && reusable) {
			t.Fatalf("reusable = %v with %#v", reusable, err)
		}
	})
}

func FuzzLogin(f *testing.F) {
	f.Add(slices.Concat(offering("TOKEN", "DIGEST-MD5", "auth"), saslFrame(&pb.Sasl{Token: []byte("rspauth=00")})))
	f.Fuzz(func(t *testing.T, replies []byte) {
		if loginTo(replies) == nil {
			t.Fatal("trusted a server that never saw the client's nonce")
		}
	})
}

package ipc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
)

const (
	// maxFrame is the default of Hadoop's ipc.maximum.response.length.
	maxFrame   = 128 << 20
	lengthSize = 4

	kindProtobuf   = 2
	opFinalPacket  = 0
	contextCallID  = -3
	saslCallID     = -33
	notRetryable   = -1
	stackTraceMark = "\n\tat "
)

func callHeader(callID int32, clientID []byte, retries int32) *pb.CallHeader {
	return &pb.CallHeader{
		Kind: kindProtobuf, Operation: new(int32(opFinalPacket)),
		CallId: &callID, ClientId: clientID, RetryCount: &retries,
	}
}

// send writes one frame: its length, then each message after a length of its own.
func send(w io.Writer, messages ...proto.Message) error {
	frame := bytes.NewBuffer(make([]byte, lengthSize, 512))
	for _, message := range messages {
		if _, err := protodelim.MarshalTo(frame, message); err != nil {
			return fmt.Errorf("encoding the request: %w", err)
		}
	}
	binary.BigEndian.PutUint32(frame.Bytes(), uint32(frame.Len()-lengthSize))
	return write(w, frame.Bytes())
}

func write(w io.Writer, data []byte) error {
	if _, err := w.Write(data); err != nil {
		return &TransportError{err}
	}
	return nil
}

// receive reads the reply to one call into body, and not a byte further.
// It also reports whether the connection can carry another call.
func receive(r io.Reader, callID int32, body proto.Message) (reusable bool, err error) {
	frame, err := readFrame(r)
	if err != nil {
		return false, &TransportError{err}
	}
	decoder := protodelim.UnmarshalOptions{MaxSize: int64(frame.Len())}
	var header pb.ReplyHeader
	if err := decoder.UnmarshalFrom(frame, &header); err != nil {
		return false, &TransportError{fmt.Errorf("unreadable reply header: %w", err)}
	}
	// A fatal error concerns the whole connection, and may carry any call id.
	if header.Status != pb.ReplyHeader_FATAL && int32(header.CallId) != callID {
		return false, &TransportError{fmt.Errorf("got the reply to call %d while waiting for call %d", int32(header.CallId), callID)}
	}
	if header.Status != pb.ReplyHeader_SUCCESS {
		message, _, _ := strings.Cut(header.ExceptionText, stackTraceMark)
		return header.Status == pb.ReplyHeader_ERROR, &RemoteError{Class: header.ExceptionClass, Message: strings.TrimSpace(message)}
	}
	if err := decoder.UnmarshalFrom(frame, body); err != nil {
		return false, &TransportError{fmt.Errorf("unreadable reply: %w", err)}
	}
	return true, nil
}

func readFrame(r io.Reader) (*bytes.Buffer, error) {
	var length [lengthSize]byte
	if _, err := io.ReadFull(r, length[:]); err != nil {
		return nil, fmt.Errorf("no reply: %w", err)
	}
	size := binary.BigEndian.Uint32(length[:])
	if size > maxFrame {
		return nil, fmt.Errorf("the reply starts with %q, a length over the limit of %d MiB: is this a Hadoop IPC port?", length[:], maxFrame>>20)
	}
	// The buffer grows as data arrives, so a false length costs no memory.
	var frame bytes.Buffer
	if _, err := io.CopyN(&frame, r, int64(size)); err != nil {
		return nil, fmt.Errorf("the reply is cut short: %w", err)
	}
	return &frame, nil
}

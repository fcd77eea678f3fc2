package ipc

import (
	"fmt"
	"io"
	"slices"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
)

// wrapSize keeps a wrapped message within the 64 KiB that a JDK server takes.
const wrapSize = 60 << 10

// layer is a SASL mechanism's protection of messages.
type layer interface {
	Wrap([]byte) ([]byte, error)
	Unwrap([]byte) ([]byte, error)
}

// protected carries a stream of frames inside WRAP messages, whose bounds are not the frames'.
type protected struct {
	conn   io.ReadWriter
	layer  layer
	unread []byte
}

func (p *protected) Write(data []byte) (written int, err error) {
	for chunk := range slices.Chunk(data, wrapSize) {
		token, err := p.layer.Wrap(chunk)
		if err == nil {
			err = sendSASL(p.conn, &pb.Sasl{State: pb.Sasl_WRAP, Token: token})
		}
		if err != nil {
			return written, err
		}
		written += len(chunk)
	}
	return written, nil
}

func (p *protected) Read(into []byte) (n int, err error) {
	for len(p.unread) == 0 {
		var message pb.Sasl
		if _, err := receive(p.conn, saslCallID, &message); err != nil {
			return 0, err
		}
		if message.State != pb.Sasl_WRAP {
			return 0, fmt.Errorf("the server sent SASL state %v on a protected connection", message.State)
		}
		if p.unread, err = p.layer.Unwrap(message.Token); err != nil {
			return 0, err
		}
	}
	n = copy(into, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

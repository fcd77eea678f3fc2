package filestore

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/ipc"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/kerberos"
)

// dialNameNode logs in to a Kerberized NameNode on the HDFS library's behalf, and
// lets it believe that the login is simple. Its own token login fails, and its
// Kerberos login sends requests in clear even at the level privacy.
func dialNameNode(ctx context.Context, config ipc.Config) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", config.Address)
	if err != nil {
		return nil, &ipc.TransportError{Err: err}
	}
	if !config.Policy.Secure {
		return conn, nil
	}
	_ = conn.SetDeadline(time.Now().Add(nameNodeTimeout)) // a closed connection fails the login too
	stream, err := ipc.Login(ctx, conn, config)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &loggedIn{Conn: conn, stream: stream, toDrop: greetingWrites}, nil
}

// greetingWrites are those of the library's own login: a preamble and a connection context.
const greetingWrites = 2

type loggedIn struct {
	net.Conn
	stream io.ReadWriter
	toDrop int
}

func (c *loggedIn) Read(p []byte) (int, error) { return c.stream.Read(p) }

func (c *loggedIn) Write(p []byte) (int, error) {
	if c.toDrop > 0 {
		c.toDrop--
		return len(p), nil
	}
	return c.stream.Write(p)
}

// isRefusedLogin tells a login that no other NameNode would take either.
func isRefusedLogin(err error) bool {
	if remote, ok := errors.AsType[*ipc.RemoteError](err); ok {
		return remote.SimpleClass() != "StandbyException" && remote.SimpleClass() != "RetriableException"
	}
	_, unanswered := errors.AsType[*ipc.TransportError](err)
	return err != nil && !unanswered && !errors.Is(err, kerberos.ErrNoKDC)
}

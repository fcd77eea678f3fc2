package rpc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
)

// ErrConnection means that no answer came, so a call may or may not have taken
// effect. The Client is closed after it. If the call's context ended, the error
// matches the context's too.
var ErrConnection = errors.New("no connection to Nimbus")

// Client is one connection to Nimbus. It makes one call at a time, and is not
// safe for concurrent use, apart from Close.
type Client struct {
	*stormthrift.NimbusClient
	conn net.Conn
}

// Dial connects to the Nimbus at addr, and logs in unless secret is empty.
// Once it has returned, ctx has no effect on the Client.
func Dial(ctx context.Context, addr, secret string) (*Client, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, connectionError(addr, err)
	}
	c := &caller{wire: newWire(conn), addr: addr}
	if secret != "" {
		host, _, _ := net.SplitHostPort(addr) // the dialer has parsed it already
		c.allow(LoginTimeout)
		if err := c.exchange(ctx, func() error { return c.login(host, secret) }); err != nil {
			return nil, err
		}
		c.allowAnyTime()
	}
	return &Client{NimbusClient: stormthrift.NewNimbusClient(c), conn: conn}, nil
}

// Close ends the connection, and any call on it. Closing again is harmless.
func (c *Client) Close() error {
	if err := c.conn.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// caller is the thrift.TClient beneath a Client.
type caller struct {
	*wire
	addr     string
	codec    thrift.TStandardClient
	sequence int32
}

func (c *caller) Call(ctx context.Context, method string, args, result thrift.TStruct) (meta thrift.ResponseMeta, err error) {
	if err := ctx.Err(); err != nil {
		return meta, err
	}
	defer c.reset()
	c.sequence++
	if err := c.codec.Send(ctx, c.oprot, c.sequence, method, args); err != nil {
		return meta, fmt.Errorf("encoding the %s request: %w", method, err)
	}
	if size := c.pending(); size > MaxFrameSize {
		return meta, fmt.Errorf("the %s request has %d bytes, and Nimbus takes at most %d", method, size, MaxFrameSize)
	}
	err = c.exchange(ctx, func() error {
		if err := c.send(); err != nil {
			return err
		}
		return c.receive()
	})
	if err != nil {
		return meta, err
	}
	err = c.codec.Recv(ctx, c.iprot, c.sequence, method, result)
	if _, answered := errors.AsType[thrift.TApplicationException](err); err != nil && !answered {
		c.conn.Close()
		return meta, connectionError(c.addr, fmt.Errorf("malformed reply: %w", err))
	}
	return meta, err
}

// exchange runs talk, and closes the connection if that fails or ctx ends first.
func (c *caller) exchange(ctx context.Context, talk func() error) error {
	stop := context.AfterFunc(ctx, func() { c.conn.Close() })
	err := talk()
	if !stop() {
		err = ctx.Err()
	}
	if err == nil {
		return nil
	}
	c.conn.Close()
	if errors.Is(err, ErrLoginRefused) {
		return fmt.Errorf("logging in to Nimbus at %s: %w", c.addr, err)
	}
	return connectionError(c.addr, err)
}

func connectionError(addr string, cause error) error {
	return fmt.Errorf("%w at %s: %w", ErrConnection, addr, cause)
}

// What generated processors put around the text of an error, and around that of
// an exception that the method does not declare.
var (
	internalErrorPrefix = regexp.MustCompile(`^Internal error processing \w+: `)
	exceptionText       = regexp.MustCompile(`(?s)^\w+\(\{Msg:(.*)\}\)$`)
)

// Message returns what the handler said, without Thrift's decoration.
// For an error that is not a Thrift exception it returns err.Error().
func Message(err error) string {
	type declared interface {
		error
		GetMsg() string
	}
	if e, ok := errors.AsType[declared](err); ok {
		return e.GetMsg()
	}
	if e, ok := errors.AsType[thrift.TApplicationException](err); ok {
		return exceptionText.ReplaceAllString(internalErrorPrefix.ReplaceAllString(e.Error(), ""), "$1")
	}
	return err.Error()
}

// Package ipc is a client for Hadoop's protobuf RPC, version 9.
//
// It logs in by simple authentication, with a token or by Kerberos, at any level
// of hadoop.rpc.protection.
package ipc

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
)

const (
	// DefaultTimeout bounds a call, unless its context ends sooner.
	DefaultTimeout = 20 * time.Second
	// dialTimeout is shorter, so that a dead host leaves time to try another.
	dialTimeout = 5 * time.Second

	protocolVersion = 1
	clientIDSize    = 16
)

// Config describes one protocol on one server.
type Config struct {
	Address string
	// Protocol is the name of the Java interface.
	Protocol string
	// Identity is asked at every connect, so that a token can be replaced.
	Identity func() Identity
	Policy   Policy
	// Timeout replaces DefaultTimeout.
	Timeout time.Duration
}

// Client makes calls over one connection, which it opens when needed.
// It is safe for concurrent use; calls take turns.
type Client struct {
	config Config
	id     []byte
	open   context.Context
	cancel context.CancelFunc

	// turn guards the fields below. Unlike a mutex, it can be waited for with a deadline.
	turn   chan struct{}
	conn   net.Conn
	stream io.ReadWriter // conn, under the protection that its login agreed on
	callID int32
}

// NewClient returns a Client without connecting.
func NewClient(config Config) *Client {
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	c := &Client{config: config, id: make([]byte, clientIDSize), turn: make(chan struct{}, 1)}
	rand.Read(c.id)
	c.open, c.cancel = context.WithCancel(context.Background())
	return c
}

// Call invokes a method and decodes its result into reply. The server's exception
// is a *RemoteError, and the lack of an answer a *TransportError.
//
// Servers close idle connections. A call that fails on a connection used before
// is therefore sent once more on a new one, marked as a retry as Hadoop's own
// client marks it; the server may see both.
func (c *Client) Call(ctx context.Context, method string, request, reply proto.Message) error {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	defer context.AfterFunc(c.open, cancel)()

	err := c.call(ctx, method, request, reply)
	if _, unanswered := errors.AsType[*TransportError](err); unanswered {
		switch {
		case c.open.Err() != nil:
			return ErrClosed
		case ctx.Err() != nil:
			return &TransportError{fmt.Errorf("no reply: %w", ctx.Err())}
		}
	}
	return err
}

func (c *Client) call(ctx context.Context, method string, request, reply proto.Message) error {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
	}
	if err := cmp.Or(ctx.Err(), c.open.Err()); err != nil {
		return &TransportError{err}
	}
	c.callID = (c.callID + 1) & math.MaxInt32
	for retries := int32(0); ; retries++ {
		reused := c.conn != nil
		err := c.roundTrip(ctx, method, retries, request, reply)
		if _, unanswered := errors.AsType[*TransportError](err); !unanswered || !reused || ctx.Err() != nil {
			return err
		}
	}
}

// roundTrip connects if need be, and keeps the connection only if it is still in step.
func (c *Client) roundTrip(ctx context.Context, method string, retries int32, request, reply proto.Message) (err error) {
	conn, fresh := c.conn, c.conn == nil
	if fresh {
		dialer := net.Dialer{Timeout: dialTimeout}
		if conn, err = dialer.DialContext(ctx, "tcp", c.config.Address); err != nil {
			return &TransportError{err}
		}
	}
	c.conn = conn
	reusable := false
	stopWatching := context.AfterFunc(ctx, func() { conn.Close() })
	defer func() {
		if !stopWatching() || !reusable {
			c.disconnect()
		}
	}()

	if fresh {
		if c.stream, err = Login(ctx, conn, c.config); err != nil {
			return err
		}
	}
	header := &pb.MethodHeader{Method: method, Protocol: c.config.Protocol, ProtocolVersion: protocolVersion}
	if err := send(c.stream, callHeader(c.callID, c.id, retries), header, request); err != nil {
		return err
	}
	reusable, err = receive(c.stream, c.callID, reply)
	return err
}

func (c *Client) disconnect() {
	if c.conn != nil {
		c.conn.Close()
		c.conn = nil
	}
}

// Close ends the calls under way and closes the connection. It may be called again.
func (c *Client) Close() {
	c.cancel()
	c.turn <- struct{}{}
	c.disconnect()
	<-c.turn
}

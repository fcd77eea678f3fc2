package rpc

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
)

// secret needs each escape that JAAS has.
const secret = "s3\"c\\r\ne t;"

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// nimbus panics in every method that it does not override.
type nimbus struct {
	stormthrift.Nimbus
	entered chan struct{} // a call of Activate has begun
	chunks  chan []byte
}

func (nimbus) GetVersion(context.Context) (string, error) { return "2.2.1", nil }

func (n nimbus) UploadChunk(_ context.Context, _ string, chunk []byte) error {
	n.chunks <- chunk
	return nil
}

// Activate answers only when the server stops.
func (n nimbus) Activate(ctx context.Context, _, _ string) error {
	n.entered <- struct{}{}
	<-ctx.Done()
	return ctx.Err()
}

func (nimbus) KillTopology(_ context.Context, name, requestID string) error {
	switch name {
	case "plain":
		return errors.New("not the leader")
	case "undeclared":
		return &stormthrift.Refused{Msg: "not now"}
	}
	return &stormthrift.NotAliveException{Msg: name + " is not alive [" + requestID + "]"}
}

// GetTopology returns what cannot be encoded: a union with no member.
func (nimbus) GetTopology(context.Context, string) (*stormthrift.StormTopology, error) {
	return &stormthrift.StormTopology{Bolts: map[string]*stormthrift.Bolt{"b": {BoltObject: &stormthrift.ComponentObject{}}}}, nil
}

type testServer struct {
	nimbus
	addr, secret string
	// stop waits for Serve to return, and gives all that it logged.
	stop func() string
}

func listen(t testing.TB) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func start(t testing.TB, secret string) testServer { return startOn(t, listen(t), secret) }

func startOn(t testing.TB, l net.Listener, secret string) testServer {
	s := testServer{nimbus: nimbus{entered: make(chan struct{}, 1), chunks: make(chan []byte, 1)}, addr: l.Addr().String(), secret: secret}
	var log bytes.Buffer // the handler serializes writes
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		done <- Serve(ctx, l, stormthrift.NewNimbusProcessor(s.nimbus), ServerOptions{Secret: secret, Log: slog.New(slog.NewTextHandler(&log, nil))})
	}()
	s.stop = sync.OnceValue(func() string {
		cancel()
		if err := <-done; err != nil {
			t.Errorf("Serve: %v", err)
		}
		return log.String()
	})
	t.Cleanup(func() { s.stop() })
	return s
}

func (s testServer) dial(t testing.TB) *Client {
	t.Helper()
	c, err := Dial(t.Context(), s.addr, s.secret)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func bothTransports(t *testing.T, test func(t *testing.T, s testServer)) {
	t.Run("framed", func(t *testing.T) { test(t, start(t, "")) })
	t.Run("sasl", func(t *testing.T) { test(t, start(t, secret)) })
}

func expectWorking(t testing.TB, c *Client) {
	t.Helper()
	if version, err := c.GetVersion(t.Context()); err != nil || version != "2.2.1" {
		t.Fatalf("getVersion: %q, %v", version, err)
	}
}

func expectIs(t *testing.T, err error, targets ...error) {
	t.Helper()
	for _, target := range targets {
		if !errors.Is(err, target) {
			t.Errorf("got %v, want %v", err, target)
		}
	}
}

func expectText(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("want %q in %q", want, text)
	}
}

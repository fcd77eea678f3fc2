package rpc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/digestmd5"
)

func TestHandlerErrorsKeepTheirTextAndTheConnection(t *testing.T) {
	bothTransports(t, func(t *testing.T, s testServer) {
		c := s.dial(t)
		for name, want := range map[string]string{"plain": "not the leader", "undeclared": "not now", "gone": "gone is not alive [r1]"} {
			err := c.KillTopology(t.Context(), name, "r1")
			_, declared := errors.AsType[*stormthrift.NotAliveException](err)
			if got := Message(fmt.Errorf("wrapped: %w", err)); got != want || declared != (name == "gone") || errors.Is(err, ErrConnection) {
				t.Errorf("%s: got %q from %#v", name, got, err)
			}
		}
		_, err := c.Client_().Call(t.Context(), "grayUpgrade", &stormthrift.NimbusGetVersionArgs{}, &stormthrift.NimbusGetVersionResult{})
		expectText(t, Message(err), "Unknown function grayUpgrade")
		expectWorking(t, c)
		if log := s.stop(); log != "" {
			t.Errorf("logged %s", log)
		}
	})
}

func TestTheStockLimitPassesAndMoreIsNotSent(t *testing.T) {
	s := start(t, secret)
	c := s.dial(t)
	chunk := bytes.Repeat([]byte("01234567"), 16_384_000/8)
	if err := c.UploadChunk(t.Context(), "jar", chunk); err != nil || !bytes.Equal(<-s.chunks, chunk) {
		t.Fatalf("the chunk did not arrive whole: %v", err)
	}
	expectText(t, Message(c.UploadChunk(t.Context(), "jar", make([]byte, MaxFrameSize))), "takes at most")
	expectWorking(t, c)
}

func TestAChunkOutlivesItsCall(t *testing.T) {
	s := start(t, "")
	c := s.dial(t)
	for _, size := range []int{0, 1, maxIdleBuffer / 4, maxIdleBuffer - 30, maxIdleBuffer, maxIdleBuffer + 1} {
		var got [][]byte
		for _, fill := range []string{"a", "b"} {
			if err := c.UploadChunk(t.Context(), "jar", bytes.Repeat([]byte(fill), size)); err != nil {
				t.Fatal(err)
			}
			got = append(got, <-s.chunks)
		}
		if !bytes.Equal(got[0], bytes.Repeat([]byte("a"), size)) {
			t.Errorf("a chunk of %d bytes was changed by the next", size)
		}
	}
}

func TestOnlyTheSecretLogsIn(t *testing.T) {
	s := start(t, secret)
	if _, err := Dial(t.Context(), s.addr, "wrong"); !errors.Is(err, ErrLoginRefused) || errors.Is(err, ErrConnection) {
		t.Errorf("with a wrong secret: %v", err)
	}
	s.secret = ""
	_, err := s.dial(t).GetVersion(t.Context())
	expectIs(t, err, ErrConnection)

	_, err = Dial(t.Context(), start(t, "").addr, secret)
	expectIs(t, err, ErrConnection)
}

// dialFake logs in to a server that does only what behave does.
func dialFake(ctx context.Context, t *testing.T, behave func(*wire)) error {
	l, done := listen(t), make(chan struct{})
	go func() {
		defer close(done)
		if conn, err := l.Accept(); err == nil {
			defer conn.Close()
			behave(newWire(conn))
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	c, err := Dial(ctx, l.Addr().String(), secret)
	if err == nil {
		c.Close()
	}
	l.Close()
	<-done
	return err
}

func TestAServerMustProveTheSecretToo(t *testing.T) {
	err := dialFake(t.Context(), t, func(w *wire) {
		challenge := (&digestmd5.Server{Realm: User}).Challenge()
		_ = w.sendLogin(append(loginMessage(saslOK, challenge), loginMessage(saslComplete, []byte("rspauth=00"))...))
	})
	expectIs(t, err, ErrLoginRefused)
}

func TestDialFailures(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	silent := func(w *wire) {
		w.hasMore()
		cancel()
	}
	expectIs(t, dialFake(ctx, t, silent), ErrConnection, context.Canceled)

	l := listen(t)
	l.Close()
	_, err := Dial(t.Context(), l.Addr().String(), secret)
	expectIs(t, err, ErrConnection)
}

func TestACallEndsWithItsContext(t *testing.T) {
	s := start(t, secret)
	c := s.dial(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-s.entered
		cancel()
	}()
	expectIs(t, c.Activate(ctx, "t", ""), ErrConnection, context.Canceled)
	_, err := c.GetVersion(t.Context())
	expectIs(t, err, ErrConnection)

	c = s.dial(t)
	expectIs(t, c.Activate(ctx, "t", ""), context.Canceled)
	expectWorking(t, c) // nothing was sent

	ctx, cancel = context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	expectIs(t, c.Activate(ctx, "t", ""), context.DeadlineExceeded)
}

func BenchmarkCall(b *testing.B) {
	c := start(b, secret).dial(b)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := c.GetVersion(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}

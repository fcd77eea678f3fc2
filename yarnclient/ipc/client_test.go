package ipc

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/protobuf/proto"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/credentials"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/ipctest"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func connect(t *testing.T, as Identity, handle ipctest.Handler) *Client {
	client := NewClient(Config{Address: ipctest.Serve(t, handle), Protocol: "p", Identity: func() Identity { return as }})
	t.Cleanup(client.Close)
	return client
}

// describe answers with what the server saw of the call.
func describe(call ipctest.Call) proto.Message {
	return &pb.Queue{Name: fmt.Sprintf("%s by %s", call.Method, call.User),
		Path: fmt.Sprintf("connection %d, call %d, retry %d", call.Connection, call.Header.GetCallId(), call.Header.GetRetryCount())}
}

func mustCall(t *testing.T, client *Client, method string) *pb.Queue {
	t.Helper()
	reply := &pb.Queue{}
	if err := client.Call(t.Context(), method, &pb.Empty{}, reply); err != nil {
		t.Error(err)
	}
	return reply
}

func TestParallelCallsGetTheirOwnReplies(t *testing.T) {
	token := &credentials.Token{Identifier: []byte("holder"), Password: []byte(ipctest.Password)}
	for user, as := range map[string]Identity{"ann": {User: "ann"}, "holder": {User: "unsent", Token: token}} {
		client := connect(t, as, describe)
		var calls sync.WaitGroup
		for i := range 20 {
			calls.Go(func() {
				if got, want := mustCall(t, client, fmt.Sprint(i)).Name, fmt.Sprint(i, " by ", user); got != want {
					t.Errorf("got %q, want %q", got, want)
				}
			})
		}
		calls.Wait()
	}
}

func TestAnExceptionKeepsTheConnectionUnlessFatal(t *testing.T) {
	client := connect(t, Identity{}, func(call ipctest.Call) proto.Message {
		switch call.Method {
		case "error":
			return ipctest.Throw("a.b.Outer$Inner", "went wrong")
		case "fatal":
			return &pb.ReplyHeader{Status: pb.ReplyHeader_FATAL, CallId: 1<<32 - 1, ExceptionClass: "Inner", ExceptionText: "went wrong"}
		}
		return describe(call)
	})
	for _, c := range []struct{ method, next string }{
		{"error", "connection 1, call 2, retry 0"},
		{"fatal", "connection 2, call 4, retry 0"},
	} {
		err := client.Call(t.Context(), c.method, &pb.Empty{}, &pb.Empty{})
		if remote, ok := errors.AsType[*RemoteError](err); !ok || remote.Error() != "Inner: went wrong" {
			t.Errorf("%s: got %v", c.method, err)
		}
		if got := mustCall(t, client, "next").Path; got != c.next {
			t.Errorf("after %s: got %q, want %q", c.method, got, c.next)
		}
	}
}

func TestAClosedConnectionIsReplacedOnce(t *testing.T) {
	var hangUps atomic.Int32
	client := connect(t, Identity{}, func(call ipctest.Call) proto.Message {
		if hangUps.Add(-1) >= 0 {
			return nil
		}
		return describe(call)
	})
	mustCall(t, client, "first")

	hangUps.Store(1)
	if got, want := mustCall(t, client, "second").Path, "connection 2, call 2, retry 1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	hangUps.Store(2)
	err := client.Call(t.Context(), "third", &pb.Empty{}, &pb.Empty{})
	if _, ok := errors.AsType[*TransportError](err); !ok {
		t.Errorf("after two hang-ups: got %v", err)
	}
}

func TestASilentServerNeverBlocksACall(t *testing.T) {
	for want, interrupt := range map[error]func(*Client, context.CancelFunc){
		context.DeadlineExceeded: nil,
		context.Canceled:         func(_ *Client, cancel context.CancelFunc) { cancel() },
		ErrClosed:                func(client *Client, _ context.CancelFunc) { client.Close() },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		clients := make(chan *Client, 1)
		client := connect(t, Identity{}, func(ipctest.Call) proto.Message {
			if interrupt != nil {
				interrupt(<-clients, cancel)
			}
			<-t.Context().Done()
			return nil
		})
		if interrupt == nil {
			client.config.Timeout = 10 * time.Millisecond
		}
		clients <- client
		if err := client.Call(ctx, "m", &pb.Empty{}, &pb.Empty{}); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		cancel()
	}
}

//go:build services

package zkconn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"go.uber.org/goleak"

	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
)

const patience = 20 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, timeout time.Duration, servers ...string) *Session {
	t.Helper()
	s, err := Open(Options{Servers: servers, SessionTimeout: timeout, User: "u", Password: "p", Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func await(t *testing.T, s *Session) *Session {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	must(t, s.Await(ctx))
	return s
}

// create makes a node that needs the login, so that every read proves one.
func create(path, data string, flags int32) any {
	return &zk.CreateRequest{Path: path, Data: []byte(data), Acl: zk.DigestACL(zk.PermAll, "u", "p"), Flags: flags}
}

func set(path, data string) any {
	return &zk.SetDataRequest{Path: path, Data: []byte(data), Version: -1}
}
func remove(path string) any { return &zk.DeleteRequest{Path: path, Version: -1} }

// view is a node's data and children, through the cache.
func view(s *Session, path string) string {
	node, err := s.Watch(path)
	names, childErr := s.WatchChildren(path)
	switch {
	case errors.Is(err, zk.ErrNoNode) && errors.Is(childErr, zk.ErrNoNode):
		return "missing"
	case err != nil || childErr != nil:
		return fmt.Sprint(err, childErr)
	}
	return fmt.Sprint(string(node.Data), slices.Sorted(slices.Values(names)))
}

// follow reads as a level-triggered loop does: again only when it is woken.
func follow(t *testing.T, s *Session, path, want string) {
	t.Helper()
	changes, deadline := s.Subscribe(), time.After(patience)
	for got := view(s, path); got != want; got = view(s, path) {
		select {
		case <-changes:
		case <-deadline:
			t.Fatalf("%s stays %q, want %q", path, got, want)
		}
	}
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

// relay passes connections on to a server, and drops them while cut is set.
func relay(t *testing.T, server string, cut *atomic.Bool) (address string) {
	listener := listen(t)
	pass := func(to, from net.Conn) {
		defer to.Close()
		for !cut.Load() {
			if _, err := io.CopyN(to, from, 1); err != nil {
				return
			}
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if upstream, err := net.Dial("tcp", server); err == nil {
				go pass(client, upstream)
				go pass(upstream, client)
			}
		}
	}()
	return listener.Addr().String()
}

func TestSession(t *testing.T) {
	server := testenv.ZooKeeper(t)
	writer := await(t, open(t, time.Minute, server.Addr))

	t.Run("each kind of change is seen, by its author at once", func(t *testing.T) {
		reader := await(t, open(t, time.Minute, server.Addr))
		follow(t, reader, "/a", "missing")
		for _, step := range []struct {
			ops  []any
			want string
		}{
			{[]any{create("/a", "1", 0)}, "1[]"},
			{[]any{set("/a", "2")}, "2[]"},
			{[]any{create("/a/x", "", 0)}, "2[x]"},
			{[]any{remove("/a/x"), remove("/a"), create("/a", "3", 0), create("/a/y", "", 0)}, "3[y]"},
			{[]any{remove("/a/y"), remove("/a")}, "missing"},
			{[]any{create("/a", "4", 0)}, "4[]"},
		} {
			must(t, writer.Multi(step.ops...))
			if got := view(writer, "/a"); got != step.want {
				t.Errorf("the author reads %q, want %q", got, step.want)
			}
			follow(t, reader, "/a", step.want)
		}
	})

	t.Run("an unchanged node is read and decoded once", func(t *testing.T) {
		must(t, writer.Multi(create("/b", "7", 0)))
		decodes := 0
		for range 3 {
			node, err := writer.Watch("/b")
			must(t, err)
			value, err := Decoded(node, func(data []byte) (int, error) { decodes++; return strconv.Atoi(string(data)) })
			if value != 7 || err != nil || decodes != 1 {
				t.Fatalf("read %d, %v, after %d decodes", value, err, decodes)
			}
		}
	})

	t.Run("reads that race with writes leave nothing stale", func(t *testing.T) {
		reader := await(t, open(t, time.Minute, server.Addr))
		must(t, writer.Multi(create("/c", "", 0)))
		ctx, stop := context.WithCancel(t.Context())
		var rivals sync.WaitGroup
		defer rivals.Wait()
		defer stop()
		for range 3 {
			rivals.Go(func() {
				for changes := reader.Subscribe(); ctx.Err() == nil; view(reader, "/c") {
					select {
					case <-changes:
					case <-ctx.Done():
					}
				}
			})
		}
		for i := range 50 {
			must(t, errors.Join(writer.Multi(remove("/c")), writer.Multi(create("/c", "", 0)), writer.Multi(set("/c", strconv.Itoa(i)))))
			follow(t, reader, "/c", fmt.Sprint(i, "[]"))
		}
	})

	t.Run("a server that never answers is passed over", func(t *testing.T) {
		// The list is shuffled, so with this many some session meets the mute server first.
		mute, sessions := listen(t), make([]*Session, 8)
		for i := range sessions {
			sessions[i] = open(t, 4*time.Second, mute.Addr().String(), server.Addr)
		}
		for _, s := range sessions {
			await(t, s)
		}
	})

	t.Run("an expired session is replaced, with its login and a true cache", func(t *testing.T) {
		var cut atomic.Bool
		s := await(t, open(t, 2*time.Second, relay(t, server.Addr, &cut)))
		before, _ := s.Link()
		must(t, s.Multi(create("/d", "1", 0), create("/d/mine", "", zk.FlagEphemeral)))
		follow(t, s, "/d", "1[mine]")
		cut.Store(true)
		follow(t, writer, "/d", "1[]")
		must(t, writer.Multi(set("/d", "2")))
		cut.Store(false)
		follow(t, s, "/d", "2[]")
		must(t, writer.Multi(set("/d", "3")))
		follow(t, s, "/d", "3[]")
		if after, _ := s.Link(); after.Session == before.Session {
			t.Errorf("the link is still %v", after)
		}
	})

	t.Run("a frozen server fails a call, and then calls stop waiting", func(t *testing.T) {
		s := await(t, open(t, 2*time.Second, server.Addr))
		must(t, syscall.Kill(server.PID(), syscall.SIGSTOP))
		defer func() { must(t, syscall.Kill(server.PID(), syscall.SIGCONT)) }()
		testenv.Eventually(t, patience, "a call to fail", func() error {
			if _, err := s.Get("/"); !errors.Is(err, ErrUnavailable) {
				return fmt.Errorf("it gave %w", err)
			}
			return nil
		})
		expectUnavailable(t, s)
	})

	t.Run("a restart keeps sessions and watches, and lets a late opener in", func(t *testing.T) {
		must(t, writer.Multi(create("/e", "1", 0)))
		follow(t, writer, "/e", "1[]")
		before, _ := writer.Link()
		server.Stop()
		late := open(t, time.Minute, server.Addr)
		expectUnavailable(t, writer)
		expectUnavailable(t, late)
		server.Start()
		must(t, await(t, late).Multi(set("/e", "2")))
		follow(t, writer, "/e", "2[]")
		must(t, late.Multi(create("/e/x", "", 0)))
		follow(t, writer, "/e", "2[x]")
		if after, _ := writer.Link(); after.Session != before.Session || after == before {
			t.Errorf("the link went from %v to %v", before, after)
		}
	})
}

// expectUnavailable waits for the link to break. Calls must then be refused
// without being sent, which would add the library's error.
func expectUnavailable(t *testing.T, s *Session) {
	t.Helper()
	follow(t, s, "/e", fmt.Sprint(ErrUnavailable, ErrUnavailable))
	_, getErr := s.Get("/e")
	_, listErr := s.Children("/e")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, err := range []error{getErr, listErr, s.Multi(set("/e", "lost")), s.Await(ended)} {
		if !errors.Is(err, ErrUnavailable) || err.Error() != ErrUnavailable.Error() {
			t.Errorf("got %v", err)
		}
	}
}

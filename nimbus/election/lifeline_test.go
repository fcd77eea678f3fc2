package election

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/jstorm-yarn/jstorm-yarn/internal/ports"
)

// lifeline is an AwaitDeath on a port that is held, as a keeper holds a leader's.
type lifeline struct {
	*testing.T
	address string
	cancel  context.CancelFunc
	verdict chan bool
}

func newLifeline(t *testing.T) *lifeline {
	held, err := ports.Reserve(1, ports.Range{})
	if err != nil {
		t.Fatal(err)
	}
	others := goleak.IgnoreCurrent()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	t.Cleanup(func() {
		held.Release()
		goleak.VerifyNone(t, others)
	})
	l := &lifeline{t, fmt.Sprint("127.0.0.1:", held.Ports[0]), cancel, make(chan bool, 1)}
	go func() { l.verdict <- AwaitDeath(ctx, l.address) }()
	return l
}

func (l *lifeline) listen() *net.TCPListener {
	listener, err := net.Listen("tcp", l.address)
	if err != nil {
		l.Fatal(err)
	}
	l.Cleanup(func() { listener.Close() })
	return listener.(*net.TCPListener)
}

func (l *lifeline) accept(listener *net.TCPListener) net.Conn {
	l.Helper()
	_ = listener.SetDeadline(time.Now().Add(20 * time.Second))
	conn, err := listener.Accept()
	if err != nil {
		l.Fatalf("the watch has ended: %v", err)
	}
	l.Cleanup(func() { conn.Close() })
	return conn
}

func TestADeadProcessIsReported(t *testing.T) {
	l := newLifeline(t)
	listener := l.listen()
	conn := l.accept(listener)
	socket, err := listener.File()
	if err != nil {
		t.Fatal(err)
	}
	leader := exec.CommandContext(t.Context(), "sleep", "100")
	leader.ExtraFiles = []*os.File{socket}
	if err := errors.Join(leader.Start(), socket.Close(), listener.Close(), conn.Close()); err != nil {
		t.Fatal(err)
	}
	l.expectNoVerdict("a leader that accepts nothing")
	_, _ = leader.Process.Kill(), leader.Wait()
	if !<-l.verdict {
		t.Error("the death went unnoticed")
	}
}

func (l *lifeline) expectNoVerdict(on string) {
	l.Helper()
	select {
	case <-l.verdict:
		l.Fatalf("%s was taken for dead", on)
	case <-time.After(20 * firstRedial):
	}
}

func TestAListenerThatIsBackInTimeIsNotDeath(t *testing.T) {
	l := newLifeline(t)
	first := l.listen()
	conn := l.accept(first)
	first.Close()
	second := l.listen()
	conn.Close()
	l.accept(second)
	l.cancel()
	if <-l.verdict {
		t.Error("a restarted listener was taken for dead")
	}
}

func TestAnAddressThatNeverAnsweredIsNotDeath(t *testing.T) {
	l := newLifeline(t)
	l.expectNoVerdict("a port that never answered")
	l.cancel()
	if <-l.verdict {
		t.Error("a cancelled watch reports a death")
	}
}

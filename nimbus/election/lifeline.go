package election

import (
	"context"
	"errors"
	"io"
	"net"
	"syscall"
	"time"
)

const (
	lifelineDialTimeout = 3 * time.Second
	// A dying process closes its connections a moment before its listener.
	firstRedial, lastRedial = 5 * time.Millisecond, 2 * time.Second
)

// AwaitDeath holds a connection to a leader, and reports true once a port that
// has answered refuses. That is what the kernel does for a dead process, and
// not for a slow or an unreachable one. It reports false when ctx ends.
func AwaitDeath(ctx context.Context, address string) bool {
	dialer := net.Dialer{Timeout: lifelineDialTimeout}
	answered := false
	for pause := firstRedial; ; pause = min(2*pause, lastRedial) {
		conn, err := dialer.DialContext(ctx, "tcp", address)
		if answered && errors.Is(err, syscall.ECONNREFUSED) {
			return true
		}
		if err == nil {
			if held := hold(ctx, conn); held > lastRedial || !answered {
				pause = firstRedial
			}
			answered = true
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return false
		}
	}
}

// hold waits for the other side, or ctx, to end a connection.
func hold(ctx context.Context, conn net.Conn) time.Duration {
	start := time.Now()
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	_, _ = io.Copy(io.Discard, conn) // only the end matters, not how it came
	return time.Since(start)
}

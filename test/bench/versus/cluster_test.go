//go:build services && bench

package versus_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/jstorm-yarn/jstorm-yarn/internal/rpc"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

// shape is what a measure needs of a cluster.
type shape struct {
	supervisors int
	// standby matters only to stock. Ours has one by default.
	standby bool
	// standIns makes each worker a shell that waits, and leaves the cores to the daemons.
	standIns bool
	// roomy makes each supervisor hold a hundred workers and more.
	roomy bool
	// mortal says that a daemon will be killed.
	mortal bool
}

// daemons is what differs between the systems.
type daemons interface {
	// command runs a verb of the jstorm script to its end.
	command(b *testing.B, args ...string)
	// leader and supervisor give the process group of a daemon.
	leader(b *testing.B) int
	supervisor(b *testing.B, id string) int
	// heal waits until every daemon serves, and replaces those that are lost.
	heal(b *testing.B)
	// processes are those of the leader, and of one supervisor without its workers.
	processes(b *testing.B) (nimbus, supervisor []int)
}

// cluster drives either system with the same client code.
type cluster struct {
	daemons
	zk           *zk.Conn
	root, secret string
	ended        <-chan struct{}
}

func start(b *testing.B, s system, zooKeeper string, sh shape) *cluster {
	conn, _, err := zk.Connect([]string{zooKeeper}, time.Minute, zk.WithLogger(slog.NewLogLogger(slog.DiscardHandler, slog.LevelInfo)))
	harness.Check(b, err)
	b.Cleanup(conn.Close)
	c := &cluster{zk: conn, ended: b.Context().Done()}
	if s == ours {
		startOurs(b, c, zooKeeper, sh)
	} else {
		startStock(b, c, s, zooKeeper, sh)
	}
	c.heal(b)
	return c
}

// dial finds the leader as the stock client does.
func (c *cluster) dial(ctx context.Context) (*rpc.Client, error) {
	address, _, err := c.zk.Get(c.root + "/nimbus_master")
	if err != nil {
		return nil, err
	}
	return rpc.Dial(ctx, string(address), c.secret)
}

func (c *cluster) nimbus(b *testing.B) *rpc.Client {
	nimbus, err := c.dial(b.Context())
	harness.Check(b, err)
	b.Cleanup(func() { nimbus.Close() })
	return nimbus
}

var topologies atomic.Int32

func newName() string { return fmt.Sprint("t", topologies.Add(1)) }

// submitIdle submits a topology for stand-in workers.
func submitIdle(b *testing.B, nimbus *rpc.Client, workers int, jar []byte) (name, id string) {
	name = newName()
	conf := fmt.Sprintf(`{"topology.workers": %d, "worker.memory.size": 268435456}`, workers)
	id, err := harness.Submit(b.Context(), nimbus, name, conf, harness.Graph(4), jar)
	harness.Check(b, err)
	return name, id
}

// remove ends a topology without the seconds that its workers take to close.
func (c *cluster) remove(b *testing.B, name, id string) {
	harness.Check(b, c.nimbus(b).KillTopologyWithOpts(b.Context(), name, &stormthrift.KillOptions{WaitSecs: new(int32(0))}, ""))
	until(b, 100*time.Millisecond, "the end of "+name, func() bool {
		if assigned, _, err := c.zk.Exists(c.root + "/assignments/" + id); assigned || err != nil {
			return false
		}
		left := workersOf(id)
		for _, w := range left {
			_ = syscall.Kill(w.pid, syscall.SIGKILL) // it may have ended by itself
		}
		return len(left) == 0
	})
}

type worker struct {
	pid, port  int
	supervisor string
}

// workersOf reads command lines, which on both sides have the topology's id,
// the supervisor's and the port in a row. Only this test's processes are in view.
func workersOf(topology string) (workers []worker) {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		line, _ := os.ReadFile(path)
		args := strings.Split(string(line), "\x00")
		if i := slices.Index(args, topology); i >= 0 && i+2 < len(args) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			port, _ := strconv.Atoi(args[i+2])
			workers = append(workers, worker{pid, port, args[i+1]})
		}
	}
	return workers
}

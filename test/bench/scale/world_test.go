//go:build services && bench

package scale

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/appmaster"
	"github.com/jstorm-yarn/jstorm-yarn/internal/cluster"
	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkconn"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

// The timeouts allow for a whole cluster sharing one machine. No measure waits for one.
const clusterSpec = `
zookeeper: %s
standbys: 2
supervisors: {count: 0, memory: 32GiB, vcores: 12}
timeouts: {session: 30s, daemon: 60s}
`

var discard = slog.New(slog.DiscardHandler)

// world is a cluster whose two Nimbuses are the built program. Its application
// master runs in this process, over a simulated YARN and simulated supervisors.
type world struct {
	*harness.Cluster
	b           *testing.B
	client      *cluster.Cluster
	store       *zkstate.Store
	application string
	// background is all that must end before the cluster is destroyed.
	background sync.WaitGroup
	// supervisors and workers count what has been reported to ZooKeeper.
	supervisors, workers atomic.Int64
}

func newWorld(b *testing.B, nodes int) *world {
	c := harness.LocalWith(b, harness.Program(), fmt.Sprintf(clusterSpec, testenv.ZooKeeper(b).Addr))
	started := c.AwaitWhole()
	w := &world{Cluster: c, b: b, client: c.Open(), application: started.ApplicationID}
	var err error
	w.store, err = c.Open().Store(b.Context())
	harness.Check(b, err)

	yarn := &resourceManager{application: w.application, nodes: nodes, supervise: w.supervise}
	b.Cleanup(func() {
		w.background.Wait()
		yarn.stop()
	})
	harness.SignalAll(b, started.WithRole(state.Master)[0], syscall.SIGKILL)
	w.background.Go(func() { w.runMaster(b.Context(), yarn) })
	return w
}

// connect opens a session, as each daemon does.
func (w *world) connect() (*zkconn.Session, *zkstate.Store) {
	r := w.client.Record
	session, err := zkconn.Open(zkconn.Options{
		Servers: r.ZooKeeper, SessionTimeout: r.Spec.Timeouts.Session, User: zkstate.User, Password: r.Secret, Log: discard,
	})
	if err != nil {
		panic(err) // only a malformed address fails here
	}
	return session, zkstate.New(session, r.Root, r.Secret)
}

// runMaster adopts the standbys that the first attempt has left.
func (w *world) runMaster(ctx context.Context, yarn *resourceManager) {
	session, store := w.connect()
	defer session.Close()
	self := state.Container{ID: string(yarn.nextContainer()), Role: state.Master, Host: hostName(0), Seen: true}
	master := appmaster.New(appmaster.Config{
		YARN: yarn, Nodes: yarn.Nodes, Store: store, Self: self,
		// The journal is encoded but not written, since here it would share ZooKeeper's disk.
		Save:     func([]byte) error { return nil },
		Launch:   func(state.Role, yarnclient.Resource) yarnclient.LaunchContext { return yarnclient.LaunchContext{} },
		Patience: harness.Patience, Go: func(launch func()) { go launch() }, Record: func(state.Event) {}, Log: discard,
	}, time.Now())
	err := master.Run(ctx, session.Subscribe(), func() {
		// The next turn makes up for a failure.
		_ = store.Register(state.Daemon{Container: self.ID, Application: w.application, Role: self.Role, Host: self.Host})
	})
	if err != nil {
		w.b.Error(err)
	}
}

// supervise watches what a supervisor watches, and reports each job as running.
func (w *world) supervise(ctx context.Context, c yarnclient.Container) {
	session, store := w.connect()
	changes := session.Subscribe()
	self := state.Daemon{
		Container: string(c.ID), Application: w.application, Role: state.Supervisor, Host: c.Host,
		PID: os.Getpid(), KeeperPID: os.Getppid(), Started: time.Now(), Release: fmt.Sprintf("%064x", 1),
		Capacity: footprint.Container(c.Resource.MemoryMiB, c.Resource.VCores, 0).Minus(footprint.Control),
	}
	for i := range 2 * c.Resource.VCores {
		self.Ports = append(self.Ports, 40000+i)
	}
	var registered, reported int64
	count := func(supervisors, workers int64) {
		w.supervisors.Add(supervisors - registered)
		w.workers.Add(workers - reported)
		registered, reported = supervisors, workers
	}
	defer count(0, 0)
	defer session.Close()
	for ctx.Err() == nil {
		_, _ = store.Wanted() // read only for the load that it causes
		if work, err := store.Work(self.Container); err == nil {
			self.Workers, self.Drained = nil, work.Closed && len(work.Jobs) == 0
			for _, job := range work.Jobs {
				self.Workers = append(self.Workers, state.WorkerReport{Topology: job.Topology, Port: job.Port, PID: job.Port, Started: self.Started})
			}
		}
		var retry <-chan time.Time
		if store.Register(self) == nil {
			count(1, int64(len(self.Workers)))
		} else {
			retry = time.After(time.Second)
		}
		select {
		case <-ctx.Done():
		case <-changes:
		case <-retry:
		}
	}
}

// await polls finely, since what it waits for is timed.
func (w *world) await(what string, holds func() bool) {
	w.b.Helper()
	for deadline := time.Now().Add(harness.Patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.b.Fatalf("waited for %s, with %d supervisors and %d workers", what, w.supervisors.Load(), w.workers.Load())
		}
	}
}

func (w *world) awaitSize(supervisors, workers int) {
	w.b.Helper()
	w.await(fmt.Sprintf("%d supervisors and %d workers", supervisors, workers), func() bool {
		return w.supervisors.Load() == int64(supervisors) && w.workers.Load() == int64(workers)
	})
}

// leader is the daemon that holds the seat.
func (w *world) leader() state.Daemon {
	seat, err := w.store.Seat()
	harness.Check(w.b, err)
	return w.observe().Daemons[seat.Holder.Container]
}

func (w *world) observe() state.Observed {
	observed, err := w.store.Observe()
	harness.Check(w.b, err)
	return observed
}

//go:build services

package yarn_test

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/blobs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/definition"
	"github.com/jstorm-yarn/jstorm-yarn/internal/filestore"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkconn"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/leader"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/topology"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

// mortal lets a number of writes through to the real ZooKeeper and HDFS, and
// then none, as if its process had been killed there.
type mortal struct {
	zkconn.Conn
	filestore.Store
	writes atomic.Int32
}

func (m *mortal) write(do func() error) error {
	if m.writes.Add(-1) < 0 {
		return errors.New("killed")
	}
	return do()
}

func (m *mortal) Multi(ops ...any) error {
	return m.write(func() error { return m.Conn.Multi(ops...) })
}

func (m *mortal) Create(name string, content io.Reader) error {
	return m.write(func() error { return m.Store.Create(name, content) })
}

func (m *mortal) Rename(from, to string) error {
	return m.write(func() error { return m.Store.Rename(from, to) })
}

func (m *mortal) RemoveAll(name string) error {
	return m.write(func() error { return m.Store.RemoveAll(name) })
}

// A signal cannot be aimed between two writes, so the doomed leader runs in this
// process. It deposes the cluster's own, which takes over again afterwards.
func TestScenario5LeaderDiesBetweenAnyTwoWritesOfASubmit(t *testing.T) {
	c := harness.OnYARN(t, idle(t)+"standbys: 0")
	record, files := c.Open().Record, c.Open().Site.Files
	dir, outcomes := "clusters/"+c.Name+"/blobs", map[bool]int{}
	for writes, finished := int32(0), false; !finished; writes++ {
		session, err := zkconn.Open(zkconn.Options{
			Servers: record.ZooKeeper, SessionTimeout: time.Minute, User: zkstate.User, Password: record.Secret, Log: slog.New(slog.DiscardHandler),
		})
		harness.Check(t, errors.Join(err, session.Await(t.Context())))
		process := &mortal{Conn: session, Store: files}
		process.writes.Store(writes + 1) // the first is the claim
		store, before := zkstate.New(process, record.Root, record.Secret), c.AwaitWhole()
		seat, err := store.Seat()
		harness.Check(t, err)
		term, err := store.Claim(seat, state.Leader{Container: "doomed", Application: before.ApplicationID, Address: "127.0.0.1:1"})
		harness.Check(t, err)
		doomed, err := leader.Begin(leader.Config{
			Store: store, Blobs: blobs.Dir{Files: process, Path: dir}, Spec: record.Spec, Now: time.Now,
			Validate: func(topology.Action, *state.Topology, stock.Conf) error { return nil },
			Notify:   func(topology.Action, *state.Topology) {}, Wake: func() {}, Sweep: func() {}, Record: func(state.Event) {},
		}, term)
		harness.Check(t, err)
		_, submitErr := doomed.Submit(leader.Submission{
			Name: "t", Upload: leader.Upload{Jar: blobs.Bytes(harness.Zip(map[string]string{"n": fmt.Sprint(writes)}))},
			Definition: definition.Definition{Conf: stock.Conf{"topology.workers": int64(2), "worker.memory.size": int64(256 << 20)}, Topology: harness.Graph(2)},
		})
		_, _ = doomed.Reconcile()
		finished = process.writes.Load() >= 0
		session.Close()

		awaitNewLeader(c, before)
		whole := len(c.AwaitWhole().Topology("t").Workers) == 2
		if outcomes[whole]++; submitErr == nil && !whole {
			t.Fatalf("after %d writes, an acknowledged submit was lost", writes)
		}
		awaitBlobs := func(want int) {
			harness.Eventually(t, fmt.Sprintf("%d blobs, after %d writes", want, writes), func() error {
				stored, err := files.List(dir)
				return errors.Join(err, harness.Expect(len(stored) == want, "there are %d", len(stored)))
			})
		}
		if whole {
			awaitBlobs(2)
			c.Must("kill", "t", "0")
		}
		awaitBlobs(0)
	}
	if outcomes[true] < 2 || outcomes[false] < 5 {
		t.Errorf("the cuts did not fall on both sides of the commit: %v", outcomes)
	}
}

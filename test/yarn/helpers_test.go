//go:build services

package yarn_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/procs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/status"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

// impatient shortens every timeout, so that a test can outlast them.
const impatient = "timeouts: {session: 4s, daemon: 4s, failure_window: 2s}\n"

// idle is a spec whose workers cost nothing, for tests of placement.
func idle(t testing.TB) string { return "java: " + harness.IdleJava(t) + "\n" }

// submitIdle submits a topology of small workers to a cluster of idle ones.
func submitIdle(c *harness.Cluster, name string, workers int) error {
	conf := fmt.Sprintf(`{"topology.workers": %d, "worker.memory.size": %d, "supervisor.worker.start.timeout.secs": 3600}`, workers, 256<<20)
	_, err := harness.Submit(c.T.Context(), c.Nimbus(), name, conf, harness.Graph(int32(workers)), harness.Zip(nil))
	return err
}

func master(s harness.Status) status.Container { return s.WithRole(state.Master)[0] }

func workDir(t testing.TB, c status.Container) string {
	t.Helper()
	dir, err := os.Readlink(fmt.Sprintf("/proc/%d/cwd", c.KeeperPID))
	harness.Check(t, err)
	return dir
}

// awaitNewLeader waits for a live leader of a later epoch.
func awaitNewLeader(c *harness.Cluster, before harness.Status) harness.Status {
	c.T.Helper()
	return c.Await("a new leader", func(s harness.Status) error {
		return harness.Expect(s.Epoch > before.Epoch && procs.Alive(s.Container(s.Leader).PID), "epoch %d, leader %q", s.Epoch, s.Leader)
	})
}

// awaitGone waits until a container has been replaced and the cluster is whole.
func awaitGone(c *harness.Cluster, container string) harness.Status {
	c.T.Helper()
	return c.Await(container+" to be replaced", func(s harness.Status) error {
		if s.Container(container).ID != "" {
			return fmt.Errorf("it is still %s", s.Container(container).State)
		}
		return s.Whole()
	})
}

// awaitRelaunch waits until a worker's process has been replaced.
func awaitRelaunch(c *harness.Cluster, topology string, old status.Worker) harness.Status {
	c.T.Helper()
	return c.Await("the worker to be relaunched", func(s harness.Status) error {
		for _, w := range s.Topology(topology).Workers {
			if w.Container == old.Container && w.Port == old.Port && w.PID != old.PID && procs.Alive(w.PID) {
				return nil
			}
		}
		return fmt.Errorf("the workers are %+v", s.Topology(topology).Workers)
	})
}

// masterWorker splits a topology's two workers into the one that holds its
// topology master and the other.
func masterWorker(s harness.Status, topology string) (with, without status.Worker) {
	for _, w := range s.Topology(topology).Workers {
		if slices.Contains(w.Components, state.MasterComponent) {
			with = w
		} else {
			without = w
		}
	}
	return with, without
}

func noEvent(c *harness.Cluster, pattern string) {
	c.T.Helper()
	if events := c.Matching(pattern); len(events) > 0 {
		c.T.Errorf("unexpected events: %q", events)
	}
}

//go:build services

package yarn_test

import (
	"cmp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/rpc"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

func TestLeadership(t *testing.T) {
	shared := harness.OnYARN(t, "timeouts: {session: 4s, failure_window: 2s}")
	first := shared.Status()
	if standby := first.WithRole(state.Standby); len(standby) != 1 || standby[0].Host == master(first).Host {
		t.Errorf("want one standby, on another node than the master: %+v", first.Containers)
	}
	steady := shared.Ledger("steady")

	t.Run("scenario 1: the leader is killed right after a submit", func(t *testing.T) {
		c := shared.In(t)
		before := c.AwaitWhole()
		c.Must("jar", harness.Jar(t, harness.Probes), "probe.Ledger", "fresh", harness.WorkerDir(t), "topology.workers=1")
		harness.Signal(t, before.Container(before.Leader).PID, syscall.SIGKILL)
		if listed := c.Must("list"); !strings.Contains(listed, `"fresh"`) {
			t.Errorf("the new leader does not list it:\n%s", listed)
		}
		if after := c.AwaitWhole(); after.Leader != before.WithRole(state.Standby)[0].ID {
			t.Errorf("the leader is %s, and not the standby", after.Leader)
		}
		c.Must("kill", "fresh", "0")
		c.AwaitEvent(`daemon was restarted in place, because it was killed by SIGKILL`)
		steady.In(t).Undisturbed(before)
	})

	t.Run("scenario 2: the leader is paused past its session", func(t *testing.T) {
		c := shared.In(t)
		before, nimbus := c.AwaitWhole(), c.Nimbus()
		old := before.Container(before.Leader)
		harness.SignalAll(t, old, syscall.SIGSTOP)
		stale := make(chan error)
		go func() { stale <- nimbus.Deactivate(t.Context(), "steady", "") }()
		// The command waits out the failover, and takes effect once.
		c.Must("cluster", "resize", c.Name, "+1", "--dry-run")
		harness.SignalAll(t, old, syscall.SIGCONT)
		if err := <-stale; err == nil || !strings.Contains(rpc.Message(err), "not the leader") {
			t.Errorf("the old leader answered a write with %v", err)
		}
		after := c.AwaitWhole()
		if after.Leader == old.ID || after.Container(old.ID).PID != old.PID || after.Topology("steady").Status != "ACTIVE" {
			t.Errorf("want the same process back as a standby, and nothing changed: %+v", after)
		}
		steady.In(t).Undisturbed(before)
	})

	t.Run("scenario 6: the master is killed five times", func(t *testing.T) {
		c := shared.In(t)
		before := c.AwaitWhole()
		for round := range 5 {
			last := master(c.AwaitWhole())
			// YARN's own SIGTERM must not unregister either.
			harness.SignalAll(t, last, []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM}[round%2])
			killed := time.Now()
			awaitGone(c, last.ID)
			harness.Eventually(t, "the failure window to pass", func() error {
				return harness.Expect(time.Since(killed) > 3*time.Second, "it has not")
			})
		}
		after := c.Await("the standby to be apart from the master", func(s harness.Status) error {
			return cmp.Or(s.Whole(), harness.Expect(s.WithRole(state.Standby)[0].Host != master(s).Host, "both are on %s", master(s).Host))
		})
		for _, supervisor := range before.WithRole(state.Supervisor) {
			if after.Container(supervisor.ID).PID != supervisor.PID {
				t.Errorf("%s was not adopted: %+v", supervisor.ID, after.Containers)
			}
		}
		awaitHeld(c, len(after.Containers))
		c.AwaitEvent(`a new application master on .* has adopted \d containers`)
		steady.In(t).Undisturbed(before)
	})

	t.Run("the master's daemon is restarted within its attempt", func(t *testing.T) {
		c := shared.In(t)
		before := c.AwaitWhole()
		for range 3 {
			harness.Signal(t, master(c.AwaitWhole()).PID, syscall.SIGKILL)
			c.Must("cluster", "resize", c.Name, "+1")
		}
		if after := c.AwaitWhole(); master(after).ID != master(before).ID || after.Supervisors.Running != 5 {
			t.Errorf("want the same attempt with 5 supervisors: %+v", after.Containers)
		}
		c.Must("cluster", "resize", c.Name, "2")
		steady.In(t).Undisturbed(before)
	})

	t.Run("a repeated request takes effect once, across a failover", func(t *testing.T) {
		c := shared.In(t)
		before := c.AwaitWhole()
		const grow = `{"request": "same", "step": 1}`
		_, err := c.Nimbus().Admin(t.Context(), "resize", grow)
		harness.Check(t, err)
		harness.Signal(t, before.Container(before.Leader).PID, syscall.SIGKILL)
		awaitNewLeader(c, before)
		for request, want := range []string{grow, `{"request": "other", "step": 1}`} {
			_, err = c.Nimbus().Admin(t.Context(), "resize", want)
			if got := c.Status().Supervisors.Wanted; err != nil || got != 3+request {
				t.Errorf("after %s, %d supervisors are wanted: %v", want, got, err)
			}
		}
	})

	t.Run("stop and start, and a kill through YARN", func(t *testing.T) {
		c := shared.In(t)
		c.Must("jar", harness.Jar(t, harness.Probes), "probe.Ledger", "paused", harness.WorkerDir(t), "topology.workers=1")
		c.Must("deactivate", "paused")
		for _, end := range []func(app string){
			func(string) { c.Must("cluster", "stop", c.Name) },
			func(app string) {
				_, err := harness.Hadoop(t).Hadoop(testenv.ApplicationCLI, "application", "-kill", app)
				harness.Check(t, err)
			},
		} {
			before := c.AwaitWhole()
			end(before.ApplicationID)
			harness.AwaitNoProcess(t, before.ApplicationID)
			c.Must("cluster", "start", c.Name)
			after := c.AwaitWhole()
			if after.Topology("steady").Status != "ACTIVE" || after.Topology("paused").Status != "INACTIVE" || after.Supervisors != before.Supervisors {
				t.Errorf("it came back as %+v", after)
			}
			steady.In(t).AwaitAcks()
		}
		steady.In(t).Settle()
	})
}

// awaitHeld waits until YARN, and not only our own account, has that many containers.
func awaitHeld(c *harness.Cluster, want int) {
	c.T.Helper()
	site := c.Open().Site
	harness.Eventually(c.T, "YARN to hold the same containers", func() error {
		nodes, err := site.YARN.Nodes(c.T.Context())
		held := 0
		for _, node := range nodes {
			if node.State == yarnclient.NodeRunning {
				held += node.Containers
			}
		}
		return cmp.Or(err, harness.Expect(held == want, "it holds %d, not %d", held, want))
	})
}

func TestScenario3DeadlinesOutliveTheLeader(t *testing.T) {
	c := harness.OnYARN(t, idle(t))
	harness.Check(t, cmp.Or(submitIdle(c, "doomed", 1), submitIdle(c, "grown", 1)))
	c.Must("kill", "doomed", "20")
	c.Must("rebalance", "grown", "20", "-c", "topology.workers=3")
	before := c.Status()
	harness.Signal(t, before.Container(before.Leader).PID, syscall.SIGKILL)
	after := awaitNewLeader(c, before)
	for _, name := range []string{"doomed", "grown"} {
		if !after.Topology(name).Deadline.Equal(before.Topology(name).Deadline) {
			t.Errorf("the deadline of %s moved from %v to %v", name, before.Topology(name).Deadline, after.Topology(name).Deadline)
		}
	}
	c.Await("both to finish", func(s harness.Status) error {
		return harness.Expect(s.Topology("doomed").ID == "" && len(s.Topology("grown").Workers) == 3, "%+v", s.Topologies)
	})
	c.AwaitEvent(`grown: placed on 3 workers`)
	events, err := c.Open().Events(t.Context())
	harness.Check(t, err)
	finished := map[string]int{}
	for _, e := range events {
		if e.Message == "removed" || strings.HasPrefix(e.Message, "placed on") {
			if finished[e.Subject]++; e.Time.Before(before.Topology(e.Subject).Deadline) {
				t.Errorf("%s finished before its deadline", e.Subject)
			}
		}
	}
	if finished["doomed"] != 1 || finished["grown"] != 1 {
		t.Errorf("want each to finish once: %v", finished)
	}
}

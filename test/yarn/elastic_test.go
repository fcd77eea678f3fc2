//go:build services

package yarn_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/jstorm-yarn/jstorm-yarn/internal/admin"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/status"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

func awaitSupervisors(c *harness.Cluster, count int) harness.Status {
	c.T.Helper()
	return c.Await(fmt.Sprint(count, " supervisors"), func(s harness.Status) error {
		return cmp.Or(harness.Expect(s.Supervisors.Wanted == count, "%d are wanted", s.Supervisors.Wanted), s.Whole())
	})
}

func TestResizeLosesNoInput(t *testing.T) {
	c := harness.OnYARN(t, "")
	ledger := c.Ledger("ledger")
	before := c.AwaitWhole()
	c.Must("cluster", "resize", c.Name, "5")
	ledger.Undisturbed(before)

	var plan admin.ResizePlan
	harness.Check(t, json.Unmarshal([]byte(c.Must("cluster", "resize", c.Name, "-3", "--dry-run", "--json")), &plan))
	if len(plan.Remove) != 3 || slices.ContainsFunc(plan.Remove, func(r admin.Removal) bool { return r.Workers > 0 }) || c.Status().Supervisors.Wanted != 5 {
		t.Errorf("want a plan for the three empty ones, and no change: %+v", plan)
	}
	c.Must("cluster", "resize", c.Name, "1")
	// The command has returned, so the workers already run on the one that is left.
	if s := c.Status(); s.Whole() != nil || s.Supervisors.Running != 1 {
		t.Errorf("after the shrink: %v: %+v", s.Whole(), s)
	}
	c.Refused(`would strand workers of topology "ledger".*2 of 2 workers do not fit`, "cluster", "resize", c.Name, "0")
	ledger.AwaitAcks()
	ledger.Settle()
}

func TestResizeByHostShapeAndStandbys(t *testing.T) {
	c := harness.OnYARN(t, idle(t)+"supervisors: {count: 0, memory: 4GiB}")
	on := func(host string) int {
		return len(slices.DeleteFunc(c.Status().WithRole(state.Supervisor), func(s status.Container) bool { return s.Host != host }))
	}
	c.Refused(`no running host "127.0.0.9"`, "cluster", "resize", c.Name, "+1", "--host", "127.0.0.9")
	c.Must("cluster", "resize", c.Name, "+3", "--host", "127.0.0.3")
	if on("127.0.0.3") != 3 {
		t.Fatalf("want all on the named host: %+v", c.Status().Containers)
	}
	c.Must("cluster", "resize", c.Name, "+2", "--rack", "default-rack")
	c.Must("cluster", "resize", c.Name, "-3", "--host", "127.0.0.3")
	if on("127.0.0.2") != 1 || on("127.0.0.3") != 1 {
		t.Fatalf("want one on each host: %+v", c.Status().Containers)
	}
	harness.Check(t, submitIdle(c, "t", 4))
	c.Refused(`would strand workers of topology "t"`, "cluster", "resize", c.Name, "--vcores", "1")
	c.Must("cluster", "resize", c.Name, "--memory", "6g", "--vcores", "2", "--standbys", "2")
	s := c.AwaitWhole()
	if s.Standbys.Running != 2 || s.Supervisors.Running != 2 ||
		slices.ContainsFunc(s.WithRole(state.Supervisor), func(c status.Container) bool { return c.MemoryMiB != 6144 || c.VCores != 2 }) {
		t.Errorf("after the change of shape: %+v", s.Containers)
	}
	c.Must("cluster", "resize", c.Name, "--standbys", "0")
	awaitHeld(c, 3)
}

func TestFollowsDemandFromZeroAndBack(t *testing.T) {
	c := harness.OnYARN(t, "supervisors: {min: 0, max: 3, memory: 2GiB, vcores: 1, cooldown: 2s}")
	if s := c.Status(); s.Supervisors.Running != 0 {
		t.Fatalf("it starts with %d supervisors", s.Supervisors.Running)
	}
	ledger := c.Ledger("ledger")
	c.AwaitEvent(`ledger: submitted as \S+ waiting for YARN to grant more supervisors: 2 of 2 workers do not fit`)
	c.AwaitEvent(`resized from 0 to 2 supervisors, because topology "ledger" needs the room`)
	if err := submitIdle(c, "huge", 2); err == nil {
		t.Error("a topology that cannot fit within the maximum was accepted")
	}
	c.Must("rebalance", "ledger", "0", "-c", "topology.workers=3")
	c.Await("the rebalance to end", func(s harness.Status) error {
		return harness.Expect(s.Topology("ledger").Status == "ACTIVE" && len(s.PIDs("ledger")) == 3, "%+v", s.Topologies)
	})
	ledger.AwaitAcks()
	ledger.Settle()
	if resizes := c.Matching("resized from"); len(resizes) != 2 {
		t.Errorf("it flapped: %q", resizes)
	}
	c.Must("kill", "ledger", "0")
	awaitSupervisors(c, 0)
	awaitHeld(c, 2)
}

func TestThinSupervisorsMergeOnlyOnRequest(t *testing.T) {
	const spec = "standbys: 0\nsupervisors: {min: 1, max: 3, cooldown: 1s, merge: %t}\n"
	for merge, want := range map[bool]int{false: 2, true: 1} {
		c := harness.OnYARN(t, idle(t)+fmt.Sprintf(spec, merge), "--supervisors", "3")
		harness.Check(t, submitIdle(c, "thin", 2))
		c.Must("cluster", "resize", c.Name, "--min", "1", "--max", "3")
		c.AwaitEvent("they have been idle for 1s")
		since := time.Now()
		c.Await("several cool-downs to pass", func(harness.Status) error { return harness.Expect(time.Since(since) > 3*time.Second, "they have not") })
		awaitSupervisors(c, want)
		if moves := c.Matching("moved the worker"); len(moves) != 2-want {
			t.Errorf("with merge %t, the moves were %q", merge, moves)
		}
	}
}

func TestScheduleFiresAcrossAFailoverAndAStop(t *testing.T) {
	harness.Hadoop(t)
	zone, err := time.LoadLocation("Asia/Kolkata")
	harness.Check(t, err)
	entry := func(at time.Time, count int) string {
		return fmt.Sprintf("  - {cron: %q, timezone: %s, count: %d}\n", at.In(zone).Format("5 4 15 2 1 *"), zone, count)
	}
	now := time.Now().Truncate(time.Second)
	grow, shrink := now.Add(12*time.Second), now.Add(25*time.Second)
	c := harness.OnYARN(t, impatient+"supervisors: {count: 4}\nschedule:\n"+entry(now.Add(-time.Hour), 1)+entry(grow, 3)+entry(shrink, 2))
	before := c.Status()
	if before.Supervisors.Running != 1 || !before.Size.Next.Time.Equal(grow) || !strings.Contains(c.Must("cluster", "status"), "set by the schedule entry") {
		t.Fatalf("want the entry in force applied, and the next one shown: %+v", before.Size)
	}
	passed := func(at time.Time) {
		harness.Eventually(t, "an entry's time", func() error { return harness.Expect(time.Now().After(at), "not yet") })
	}
	// There is no leader at the moment that it fires.
	passed(grow.Add(-time.Second))
	harness.SignalAll(t, before.Container(before.Leader), syscall.SIGSTOP)
	awaitNewLeader(c, before)
	harness.SignalAll(t, before.Container(before.Leader), syscall.SIGCONT)
	awaitSupervisors(c, 3)
	if fired := c.Matching("sets the size to 3"); len(fired) != 1 {
		t.Errorf("want it to fire once: %q", fired)
	}
	c.Must("cluster", "resize", c.Name, "5")
	c.Must("cluster", "stop", c.Name)
	passed(shrink)
	c.Must("cluster", "start", c.Name)
	if s := c.Status(); s.Supervisors.Running != 2 {
		t.Errorf("want the entry that fired during the stop to override the resize: %+v", s.Size)
	}
}

func TestIdleClusterWritesNothingToZooKeeper(t *testing.T) {
	c := harness.OnYARN(t, "supervisors: {min: 1, max: 3}\nschedule: [{cron: '0 0 1 1 *', min: 2, max: 3}]")
	ledger := c.Ledger("ledger")
	zxid := func() int64 {
		// A write of our own shows how many others have come since the last.
		conn := zooKeeper(t)
		node, err := conn.Create("/probe", nil, zk.FlagEphemeral|zk.FlagSequence, zk.WorldACL(zk.PermAll))
		_, stat, statErr := conn.Exists(node)
		harness.Check(t, cmp.Or(err, statErr))
		return stat.Czxid
	}
	start := zxid()
	for range 20 {
		ledger.AwaitAcks()
	}
	// Each probe is a session and a node.
	if writes := zxid() - start - 2; writes != 0 {
		t.Errorf("%d writes in a quiet cluster", writes)
	}
}

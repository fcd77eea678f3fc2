//go:build services && chaos

package yarn_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/container/worker"
	"github.com/jstorm-yarn/jstorm-yarn/internal/procs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/status"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

var (
	faultSeed  = flag.Uint64("faults.seed", 1, "the seed of the random faults")
	faultCount = flag.Int("faults.count", 100, "how many random faults to cause")
)

// saboteur causes one fault after another, each as soon as the processes that
// the last one cost are back. Tuples may still be being replayed.
type saboteur struct {
	*harness.Cluster
	random         *rand.Rand
	sandbox        *testenv.Sandbox
	lastMasterKill time.Time
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func (b *saboteur) pause(signal func(syscall.Signal)) {
	signal(syscall.SIGSTOP)
	// Some pauses outlast a session, and some do not.
	<-time.After(time.Duration(b.random.IntN(5000)) * time.Millisecond)
	signal(syscall.SIGCONT)
}

func (b *saboteur) endContainer(c status.Container, signal syscall.Signal) {
	if c.Role == state.Master {
		// Two failures within the window end the application, as YARN means them to.
		<-time.After(time.Until(b.lastMasterKill.Add(4 * time.Second)))
		b.lastMasterKill = time.Now()
	}
	harness.SignalAll(b.T, c, signal)
	awaitGone(b.Cluster, c.ID)
}

func (b *saboteur) kill(pid int) {
	harness.Signal(b.T, pid, syscall.SIGKILL)
	harness.Eventually(b.T, "it to die", func() error { return harness.Expect(!procs.Alive(pid), "it lives") })
}

func (b *saboteur) restart(service string) {
	harness.Check(b.T, cmp.Or(b.sandbox.Stop(service), b.sandbox.Start(service)))
}

type fault struct {
	name   string
	weight int
	cause  func(harness.Status)
}

func (b *saboteur) faults() []fault {
	container := func(s harness.Status) status.Container { return pick(b.random, s.Containers) }
	return []fault{
		{"kill a worker", 4, func(s harness.Status) { b.kill(pick(b.random, s.PIDs("ledger"))) }},
		{"kill the leader", 4, func(s harness.Status) { b.kill(s.Container(s.Leader).PID) }},
		{"kill a daemon", 5, func(s harness.Status) { b.kill(container(s).PID) }},
		{"kill a container", 5, func(s harness.Status) { b.endContainer(container(s), syscall.SIGKILL) }},
		{"terminate a container", 2, func(s harness.Status) { b.endContainer(container(s), syscall.SIGTERM) }},
		{"pause a container", 2, func(s harness.Status) {
			c := container(s)
			b.pause(func(signal syscall.Signal) { harness.SignalAll(b.T, c, signal) })
		}},
		{"resize", 4, func(harness.Status) { b.Must("cluster", "resize", b.Name, fmt.Sprint(1+b.random.IntN(4))) }},
		{"pause a service", 2, func(harness.Status) {
			service := pick(b.random, []string{testenv.ZooKeeperService, testenv.ResourceManager, testenv.NameNode})
			b.pause(func(signal syscall.Signal) { harness.Signal(b.T, b.sandbox.PID(service), signal) })
		}},
		{"restart ZooKeeper", 1, func(harness.Status) { b.restart(testenv.ZooKeeperService) }},
		{"restart the ResourceManager", 1, func(harness.Status) { b.restart(testenv.ResourceManager) }},
	}
}

func TestChaosRandomFaults(t *testing.T) {
	sandbox := harness.OwnHadoop(t, testenv.Options{Conf: map[string]string{"yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms": "1000"}})
	c := harness.OnYARN(t, "timeouts: {session: 4s, failure_window: 2s}\nsupervisors: {count: 3, memory: 4GiB}")
	ledger := c.Ledger("ledger")
	b := &saboteur{Cluster: c, random: rand.New(rand.NewPCG(*faultSeed, 0)), sandbox: sandbox}
	var weighted []fault
	for _, f := range b.faults() {
		weighted = append(weighted, slices.Repeat([]fault{f}, f.weight)...)
	}
	for i := range *faultCount {
		f := pick(b.random, weighted)
		t.Logf("%s fault %d: %s", time.Now().Format(time.TimeOnly), i+1, f.name)
		f.cause(c.AwaitWhole())
		if i%10 == 9 {
			ledger.AwaitAcks()
		}
	}
	ledger.Settle()

	s := c.AwaitWhole()
	awaitHeld(c, len(s.Containers))
	harness.Eventually(t, "nothing to be left over", func() error {
		for _, p := range harness.Processes(s.ApplicationID) {
			if s.Container(p.Container).ID == "" || procs.HasArgument(p.PID, worker.EntryClass) && !slices.Contains(s.PIDs("ledger"), p.PID) {
				return fmt.Errorf("process %d of %s", p.PID, p.Container)
			}
		}
		blobs, err := c.Open().Site.Files.List("clusters/" + c.Name + "/blobs")
		work := strings.Fields(c.Must("zktool", "list", "/yarn/work"))
		return cmp.Or(err, harness.Expect(len(blobs) == 2 && len(work) == s.Supervisors.Running, "%d blobs, and work for %v", len(blobs), work))
	})
}

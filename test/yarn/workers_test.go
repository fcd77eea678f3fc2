//go:build services

package yarn_test

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jstorm-yarn/jstorm-yarn/container"
	"github.com/jstorm-yarn/jstorm-yarn/internal/procs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/status"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

func TestSupervisorsAndWorkers(t *testing.T) {
	shared := harness.OnYARN(t, impatient+"storm: {supervisor.worker.timeout.secs: 8}")
	ledger := shared.Ledger("ledger")
	step := func(name string, run func(t *testing.T, c *harness.Cluster, before harness.Status)) {
		t.Run(name, func(t *testing.T) { run(t, shared.In(t), shared.In(t).AwaitWhole()) })
	}

	step("scenario 14: a killed worker is relaunched from the cache", func(t *testing.T, c *harness.Cluster, before harness.Status) {
		// With its blobs out of reach, a second fetch would fail.
		files, blobs := c.Open().Site.Files, "clusters/"+c.Name+"/blobs"
		harness.Check(t, files.Rename(blobs, blobs+"-away"))
		defer func() { harness.Check(t, files.Rename(blobs+"-away", blobs)) }()
		victim, other := masterWorker(before, "ledger")
		harness.Signal(t, victim.PID, syscall.SIGKILL)
		if after := awaitRelaunch(c, "ledger", victim); !slices.Contains(after.PIDs("ledger"), other.PID) {
			t.Error("the other worker was disturbed")
		}
		c.AwaitEvent(`relaunching the worker on port \d+ of \S+ at once: it was killed by SIGKILL`)
		ledger.In(t).AwaitAcks()
	})

	step("scenario 15: a hung and then a dead daemon take their workers back", func(t *testing.T, c *harness.Cluster, before harness.Status) {
		id := before.Topology("ledger").Workers[0].Container
		for signal, cause := range map[syscall.Signal]string{syscall.SIGSTOP: "wrote no heartbeat for 4s", syscall.SIGKILL: "was killed by SIGKILL"} {
			old := c.AwaitWhole().Container(id)
			harness.Signal(t, old.PID, signal)
			c.AwaitEvent(id + ": the supervisor daemon was restarted in place, because it " + cause)
			ledger.In(t).Undisturbed(before)
		}
		// The exit of a worker that is no longer the daemon's child is still explained.
		adopted := c.AwaitWhole().Topology("ledger").Workers[0]
		harness.Signal(t, adopted.PID, syscall.SIGUSR1)
		awaitRelaunch(c, "ledger", adopted)
		c.AwaitEvent(`relaunching the worker .* it was killed by SIGUSR1`)
		ledger.In(t).AwaitAcks()
	})

	step("stray files and a pause of the whole container kill nothing", func(t *testing.T, c *harness.Cluster, before harness.Status) {
		paused := before.Container(before.Topology("ledger").Workers[0].Container)
		dir := workDir(t, paused)
		harness.SignalAll(t, paused, syscall.SIGSTOP)
		for _, beats := range []string{container.KeeperBeats, container.DaemonBeats} {
			for _, stray := range []string{"zzz", "99999999999"} {
				harness.Check(t, os.WriteFile(filepath.Join(dir, beats, stray), nil, 0o600))
			}
		}
		// Past the keeper's, the worker's and the session's timeouts.
		began := time.Now()
		c.Await("the pause to outlast the timeouts", func(s harness.Status) error {
			return harness.Expect(s.Container(paused.ID).State == status.Silent && time.Since(began) > 9*time.Second, "it is %s", s.Container(paused.ID).State)
		})
		harness.SignalAll(t, paused, syscall.SIGCONT)
		ledger.In(t).Undisturbed(before)
		if after := c.AwaitWhole(); after.Container(paused.ID).PID != paused.PID {
			t.Error("the daemon was restarted")
		}
	})

	step("damage to local state is repaired", func(t *testing.T, c *harness.Cluster, before harness.Status) {
		victim := before.Topology("ledger").Workers[0]
		dir := filepath.Join(workDir(t, before.Container(victim.Container)), "jstorm")
		cached, _ := filepath.Glob(dir + "/cache/*")
		derived, _ := filepath.Glob(dir + "/local/supervisor/stormdist/*/*.ser")
		for _, path := range slices.Concat(cached, derived) {
			harness.Check(t, os.WriteFile(path, []byte("damaged"), 0o600))
		}
		harness.Check(t, cmp.Or(os.RemoveAll(dir+"/conf"), harness.Expect(len(cached) == 2 && len(derived) == 2, "%v %v", cached, derived)))
		harness.Signal(t, victim.PID, syscall.SIGKILL)
		awaitRelaunch(c, "ledger", victim)
		ledger.In(t).AwaitAcks()
	})

	step("scenario 16: workers are relaunched while no Nimbus runs", func(t *testing.T, c *harness.Cluster, before harness.Status) {
		nimbuses := append(before.WithRole(state.Standby), master(before))
		for _, nimbus := range nimbuses {
			harness.SignalAll(t, nimbus, syscall.SIGSTOP)
		}
		c.Await("the leader to be gone", func(s harness.Status) error { return harness.Expect(s.State == status.Leaderless, "it is %s", s.State) })
		_, victim := masterWorker(before, "ledger")
		harness.Signal(t, victim.PID, syscall.SIGKILL)
		relaunched := awaitRelaunch(c, "ledger", victim)
		for _, nimbus := range nimbuses {
			harness.SignalAll(t, nimbus, syscall.SIGCONT)
		}
		c.AwaitWhole()
		ledger.In(t).Undisturbed(relaunched)
	})

	step("scenario 18: a paused topology master costs only its worker", func(t *testing.T, c *harness.Cluster, before harness.Status) {
		paused, other := masterWorker(before, "ledger")
		harness.Signal(t, paused.PID, syscall.SIGSTOP)
		awaitRelaunch(c, "ledger", paused)
		c.AwaitEvent(`it was killed because it wrote no heartbeat for 8s`)
		ledger.In(t).AwaitAcks()
		if !slices.Contains(c.AwaitWhole().PIDs("ledger"), other.PID) {
			t.Error("the other worker was disturbed")
		}
		noEvent(c, "moved the worker")
	})

	step("scenario 17: the topology master's container is lost", func(t *testing.T, c *harness.Cluster, before harness.Status) {
		lost, other := masterWorker(before, "ledger")
		harness.SignalAll(t, before.Container(lost.Container), syscall.SIGKILL)
		after := awaitGone(c, lost.Container)
		if len(after.PIDs("ledger")) != 2 || !slices.Contains(after.PIDs("ledger"), other.PID) {
			t.Errorf("want two workers, one of them untouched: %+v", after.Topology("ledger").Workers)
		}
		c.AwaitEvent(`moved the worker on port \d+ of ` + lost.Container + ` .* because its container ended: killed by SIGKILL`)
		ledger.In(t).AwaitAcks()
	})

	step("a silent supervisor's workers are moved, and stopped when it returns", func(t *testing.T, c *harness.Cluster, before harness.Status) {
		frozen := before.Topology("ledger").Workers[0]
		harness.SignalAll(t, before.Container(frozen.Container), syscall.SIGSTOP)
		c.AwaitEvent(`moved the worker on port \d+ of ` + frozen.Container + ` .* has had no ZooKeeper session`)
		harness.SignalAll(t, before.Container(frozen.Container), syscall.SIGCONT)
		harness.Eventually(t, "the old worker to stop", func() error { return harness.Expect(!procs.Alive(frozen.PID), "it runs") })
		c.AwaitWhole()
		ledger.In(t).AwaitAcks()
	})
	ledger.Settle()
}

func misbehave(c *harness.Cluster, name, mode string, conf ...string) {
	c.T.Helper()
	c.Must(append([]string{"jar", harness.Jar(c.T, harness.Probes), "probe.Misbehave", name, mode}, conf...)...)
}

func TestScenarios14And21CrashingWorker(t *testing.T) {
	c := harness.OnYARN(t, "standbys: 0")
	misbehave(c, "crasher", "crash")
	c.AwaitEvent(`relaunching the worker on port \d+ of \S+ in 2s: it exited with code 42; its last errors: .*probe: crashing on purpose`)
	s := c.Status()
	crasher := s.Topology("crasher").Workers[0]
	if !strings.Contains(c.Must("cluster", "status"), "probe: crashing on purpose") || len(s.Avoided) > 0 || s.Container(crasher.Container).State != status.Running {
		t.Errorf("want the cause shown and no host blamed: %+v", s)
	}
	noEvent(c, "moved the worker")

	c.Must("cluster", "resize", c.Name, "--container", crasher.Container)
	harness.AwaitNoProcess(t, crasher.Container)
	port := strconv.Itoa(crasher.Port)
	if output := c.Must("logs", "crasher", "--port", port, "--output"); !strings.Contains(output, "probe: crashing on purpose") {
		t.Errorf("the output of the removed worker is %q", output)
	}
	if log := c.Must("logs", "crasher", "--port", port, "--bytes", "0"); !strings.Contains(log, "Begin to run worker") {
		t.Errorf("the log of the removed worker is %.500q", log)
	}
	c.Refused("is not the name of a log", "logs", "--container", crasher.Container, "--file", "../../container_tokens")
}

func TestScenario19SupervisorThatCannotWrite(t *testing.T) {
	c := harness.OnYARN(t, impatient+idle(t))
	impaired := c.Status().WithRole(state.Supervisor)[0]
	dir := workDir(t, impaired)
	harness.Check(t, syscall.Mount(dir, dir, "", syscall.MS_BIND, ""))
	unmount := sync.OnceValue(func() error { return syscall.Unmount(dir, syscall.MNT_DETACH) })
	defer unmount() //nolint:errcheck // checked below, unless the test has failed already
	harness.Check(t, unix.MountSetattr(unix.AT_FDCWD, dir, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
	began := time.Now()
	c.Await("it to be impaired for longer than its keeper's patience", func(s harness.Status) error {
		seen := s.Container(impaired.ID)
		return harness.Expect(seen.State == status.Impaired && strings.Contains(seen.Reason, "read-only") && time.Since(began) > 7*time.Second, "%+v", seen)
	})
	harness.Check(t, submitIdle(c, "first", 2))
	if s := c.Status(); s.Container(impaired.ID).Workers > 0 {
		t.Errorf("it was given work: %+v", s.Topologies)
	}
	harness.Check(t, unmount())
	c.AwaitEvent("can write again")
	harness.Check(t, submitIdle(c, "second", 2))
	if s := c.AwaitWhole(); s.Container(impaired.ID).Workers == 0 || s.Container(impaired.ID).PID != impaired.PID {
		t.Errorf("want the same daemon, with work: %+v", s.Containers)
	}
}

func TestScenario20ChildOverItsWorkersShare(t *testing.T) {
	c := harness.OnYARN(t, "standbys: 0\nsupervisors: {count: 1, memory: 3GiB}")
	misbehave(c, "neighbour", "child")
	before := c.AwaitWhole()
	misbehave(c, "hog", "hog")
	c.AwaitEvent(`hog: .* killed because it used \d+ MiB of memory, with its children, and its share is 640 MiB; raise worker.memory.overhead`)
	c.Must("kill", "hog", "0")
	if after := c.AwaitWhole(); !slices.Equal(after.PIDs("neighbour"), before.PIDs("neighbour")) {
		t.Errorf("the neighbour was disturbed: %+v", after.Topologies)
	}
}

func TestNoProcessOutlivesItsContainer(t *testing.T) {
	c := harness.OnYARN(t, "standbys: 0\nsupervisors: {count: 1}")
	misbehave(c, "parent", "child")
	for name, end := range map[string]func(status.Container){
		"keeper killed":     func(victim status.Container) { harness.Signal(t, victim.KeeperPID, syscall.SIGKILL) },
		"keeper terminated": func(victim status.Container) { harness.Signal(t, victim.KeeperPID, syscall.SIGTERM) },
		"group terminated":  func(victim status.Container) { harness.SignalAll(t, victim, syscall.SIGTERM) },
		"group killed":      func(victim status.Container) { harness.SignalAll(t, victim, syscall.SIGKILL) },
	} {
		t.Log(name)
		victim := c.AwaitWhole().WithRole(state.Supervisor)[0]
		harness.Eventually(t, "a child that has left the process group", func() error {
			return harness.Expect(slices.ContainsFunc(harness.Processes(victim.ID), func(p procs.Process) bool { return procs.HasArgument(p.PID, "3602") }), "there is none")
		})
		end(victim)
		harness.AwaitNoProcess(t, victim.ID)
		awaitGone(c, victim.ID)
	}
}

//go:build services && bench

// Package alone_test measures what stock JStorm has no counterpart of, and the
// time of every command and endpoint. Workers are shell stand-ins.
package alone_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/rpc"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/status"
	"github.com/jstorm-yarn/jstorm-yarn/test/bench/figures"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func standIns(b *testing.B) string {
	return "java: " + harness.IdleJava(b) + "\nstorm: {nimbus.task.launch.secs: 3600, supervisor.worker.start.timeout.secs: 3600}\n"
}

func submit(b *testing.B, nimbus *rpc.Client, name string, workers, tasks int32) (id string) {
	conf := fmt.Sprintf(`{"topology.workers": %d, "worker.memory.size": 268435456}`, workers)
	id, err := harness.Submit(b.Context(), nimbus, name, conf, harness.Graph(tasks), harness.Zip(nil))
	harness.Check(b, err)
	return id
}

// repeat times what each run returns.
func repeat(once func() time.Duration) string {
	return figures.Repeat(func(int) float64 { return once().Seconds() }).Format(figures.Seconds)
}

func timed(do func()) time.Duration {
	start := time.Now()
	do()
	return time.Since(start)
}

// watcher returns a wait on the shared state that is exact to the millisecond.
func watcher(c *harness.Cluster) func(done func(state.Observed) bool) {
	store, err := c.Open().Store(c.T.Context())
	harness.Check(c.T, err)
	return func(done func(state.Observed) bool) {
		for tick, deadline := time.Tick(time.Millisecond), time.Now().Add(harness.Patience); ; <-tick {
			if observed, err := store.Observe(); err == nil && done(observed) {
				return
			} else if time.Now().After(deadline) {
				c.T.Fatalf("still waiting, at %+v", observed)
			}
		}
	}
}

func runsAnotherWorker(old status.Worker) func(state.Observed) bool {
	return func(o state.Observed) bool {
		for _, d := range o.Daemons {
			if slices.ContainsFunc(d.Workers, func(w state.WorkerReport) bool { return w.PID != 0 && w.PID != old.PID }) {
				return true
			}
		}
		return false
	}
}

// BenchmarkLeader times the faults that leave its container standing.
func BenchmarkLeader(b *testing.B) {
	for _, fault := range []string{"daemon is killed", "container hangs"} {
		b.Run(fault, func(b *testing.B) {
			c := harness.OnYARN(b, standIns(b)+"timeouts: {failure_window: 1s}")
			submit(b, c.Nimbus(), "t", 1, 1)
			client := c.Open()
			figures.Line("The leader's "+fault, "The next accepted write", repeat(func() time.Duration {
				// Each fault meets a settled cluster, outside the failure window.
				time.Sleep(1500 * time.Millisecond)
				s := c.AwaitWhole()
				if leader := s.Container(s.Leader); fault == "daemon is killed" {
					harness.Signal(b, leader.PID, syscall.SIGKILL)
				} else {
					harness.SignalAll(b, leader, syscall.SIGSTOP)
					defer harness.SignalAll(b, leader, syscall.SIGCONT)
				}
				return timed(func() {
					harness.Check(b, client.Call(b.Context(), func(nimbus *rpc.Client) error { return nimbus.Activate(b.Context(), "t", "") }))
				})
			}))
		})
	}
}

// BenchmarkRelaunch is our share of a recovery: all but the JVM's start.
func BenchmarkRelaunch(b *testing.B) {
	for _, lost := range []string{"worker", "container"} {
		b.Run(lost, func(b *testing.B) {
			c := harness.OnYARN(b, standIns(b))
			await := watcher(c)
			figures.Line("A "+lost+" is killed", "The next worker's process is reported", repeat(func() time.Duration {
				// A new topology each time, since one that keeps dying is backed off.
				submit(b, c.Nimbus(), "t", 1, 1)
				s := c.AwaitWhole()
				old := s.Topology("t").Workers[0]
				defer await(func(o state.Observed) bool { return !runsAnotherWorker(status.Worker{})(o) })
				defer c.Must("kill", "t", "0")
				if lost == "worker" {
					harness.Signal(b, old.PID, syscall.SIGKILL)
				} else {
					harness.SignalAll(b, s.Container(old.Container), syscall.SIGKILL)
				}
				return timed(func() { await(runsAnotherWorker(old)) })
			}))
		})
	}
}

// BenchmarkGrow includes the NodeManager's launch, so our share is less.
func BenchmarkGrow(b *testing.B) {
	c := harness.OnYARN(b, "")
	await, client := watcher(c), c.Open()
	figures.Line("YARN grants a container", "Its supervisor takes work", repeat(func() time.Duration {
		c.Must("cluster", "resize", c.Name, "2")
		await(func(o state.Observed) bool { return len(o.Daemons) == 4 })
		_, err := c.Nimbus().Admin(b.Context(), "resize", `{"step": 1}`)
		harness.Check(b, err)
		await(func(o state.Observed) bool { return len(o.Daemons) == 5 })
		ready := time.Now()
		events, err := client.Events(b.Context())
		harness.Check(b, err)
		events = slices.DeleteFunc(events, func(e state.Event) bool { return !strings.HasPrefix(e.Message, "granted") })
		return ready.Sub(events[len(events)-1].Time)
	}))
}

// cpuTime sums the time that the threads of some processes have run.
func cpuTime(pids ...int) (total time.Duration) {
	for _, pid := range pids {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
		for _, path := range threads {
			stat, _ := os.ReadFile(path)
			ran, _, _ := strings.Cut(string(stat), " ")
			nanoseconds, _ := strconv.ParseInt(ran, 10, 64)
			total += time.Duration(nanoseconds)
		}
	}
	return total
}

// BenchmarkRest reports what each role's keeper and daemon cost, with a worker
// on each supervisor and nothing happening.
func BenchmarkRest(b *testing.B) {
	const settling, window = 3 * time.Second, 2 * time.Second
	c := harness.OnYARN(b, standIns(b))
	submit(b, c.Nimbus(), "t", 2, 2)
	containers, shares := c.AwaitWhole().Containers, map[state.Role]figures.Samples{}
	time.Sleep(settling)
	for range figures.Runs() {
		before := map[string]time.Duration{}
		for _, container := range containers {
			before[container.ID] = cpuTime(container.PID, container.KeeperPID)
		}
		time.Sleep(window)
		for _, container := range containers {
			used := cpuTime(container.PID, container.KeeperPID) - before[container.ID]
			shares[container.Role] = append(shares[container.Role], 100*used.Seconds()/window.Seconds())
		}
	}
	for _, role := range []state.Role{state.Master, state.Standby, state.Supervisor} {
		figures.Line("A "+string(role)+" at rest", shares[role].Format("% of a core"))
	}
}

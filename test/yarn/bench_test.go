//go:build services

package yarn_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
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
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

// measure reports the median and the worst of what once returns, in ms.
func measure(b *testing.B, once func() time.Duration) {
	var took []time.Duration
	for b.Loop() {
		took = append(took, once())
	}
	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "ms-median")
	b.ReportMetric(took[len(took)-1].Seconds()*1000, "ms-worst")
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

// BenchmarkFailover times a fault of the leader up to the next accepted write.
func BenchmarkFailover(b *testing.B) {
	for _, fault := range []string{"daemon killed", "container killed", "hung"} {
		b.Run(fault, func(b *testing.B) {
			c := harness.OnYARN(b, idle(b)+"timeouts: {failure_window: 1s}")
			harness.Check(b, submitIdle(c, "t", 1))
			client := c.Open()
			measure(b, func() time.Duration {
				// Each fault meets a settled cluster, outside the failure window.
				<-time.After(3 * time.Second)
				s := c.AwaitWhole()
				leader := s.Container(s.Leader)
				switch fault {
				case "daemon killed":
					harness.Signal(b, leader.PID, syscall.SIGKILL)
				case "container killed":
					harness.SignalAll(b, leader, syscall.SIGKILL)
				default:
					harness.SignalAll(b, leader, syscall.SIGSTOP)
					defer harness.SignalAll(b, leader, syscall.SIGCONT)
				}
				return timed(func() {
					harness.Check(b, client.Call(b.Context(), func(nimbus *rpc.Client) error { return nimbus.Activate(b.Context(), "t", "") }))
				})
			})
		})
	}
}

// BenchmarkRelaunch times a loss up to the report of the next worker's process.
func BenchmarkRelaunch(b *testing.B) {
	for _, lost := range []string{"worker", "container"} {
		b.Run(lost, func(b *testing.B) {
			c := harness.OnYARN(b, idle(b))
			await := watcher(c)
			measure(b, func() time.Duration {
				// A new topology each time, since one that keeps dying is backed off.
				harness.Check(b, submitIdle(c, "t", 1))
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
			})
		})
	}
}

// BenchmarkGrow times YARN's grant up to the new supervisor's registration. That
// includes the NodeManager's launch, so our share is less.
func BenchmarkGrow(b *testing.B) {
	c := harness.OnYARN(b, "")
	await, client := watcher(c), c.Open()
	measure(b, func() time.Duration {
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
	})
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

// BenchmarkIdle reports what each role's keeper and daemon cost, with a worker
// on each supervisor and nothing happening.
func BenchmarkIdle(b *testing.B) {
	c := harness.OnYARN(b, idle(b))
	harness.Check(b, submitIdle(c, "t", 2))
	containers, before := c.AwaitWhole().Containers, map[string]time.Duration{}
	<-time.After(10 * time.Second)
	for _, container := range containers {
		before[container.ID] = cpuTime(container.PID, container.KeeperPID)
	}
	for b.Loop() {
		<-time.After(2 * time.Second)
	}
	b.ReportMetric(0, "ns/op")
	for _, container := range containers {
		used := cpuTime(container.PID, container.KeeperPID) - before[container.ID]
		b.ReportMetric(100*used.Seconds()/b.Elapsed().Seconds(), "%core-"+string(container.Role))
	}
}

// BenchmarkCalls times each interface, on a small and on a large cluster.
func BenchmarkCalls(b *testing.B) {
	for _, topologies := range []int{1, 300} {
		b.Run(fmt.Sprint("topologies=", topologies), func(b *testing.B) {
			c := harness.LocalWith(b, harness.Program(), idle(b)+"supervisors: {count: 3, memory: 128GiB, vcores: 128}")
			nimbus, ctx := c.Nimbus(), context.Background()
			for i := range topologies {
				_, err := harness.Submit(ctx, nimbus, fmt.Sprint("t", i), `{"worker.memory.size": 268435456, "supervisor.worker.start.timeout.secs": 3600}`, harness.Graph(4), harness.Zip(nil))
				harness.Check(b, err)
			}
			url, token := master(c.AwaitWhole()).URL+"api/v1/status", strings.TrimSpace(c.Must("cluster", "token"))
			for _, call := range []struct {
				name string
				do   func() error
			}{
				{"CLI list", func() error { c.Must("list"); return nil }},
				{"CLI activate", func() error { c.Must("activate", "t0"); return nil }},
				{"CLI status", func() error { c.Must("cluster", "status"); return nil }},
				{"Thrift getClusterInfo", func() error { _, err := nimbus.GetClusterInfo(ctx); return err }},
				{"Thrift getTopologyInfo", func() error { _, err := nimbus.GetTopologyInfoByName(ctx, "t0"); return err }},
				{"HTTP status", func() error { return get(url, token) }},
			} {
				b.Run(call.name, func(b *testing.B) {
					measure(b, func() time.Duration { return timed(func() { harness.Check(b, call.do()) }) })
				})
			}
		})
	}
}

func get(url, token string) error {
	request, _ := http.NewRequest(http.MethodGet, url, nil)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return cmp.Or(err, harness.Expect(response.StatusCode == http.StatusOK, "%s", response.Status))
}

// BenchmarkStart times the whole command, for a stopped cluster of four
// supervisors and a standby.
func BenchmarkStart(b *testing.B) {
	c := harness.OnYARN(b, "supervisors: {count: 4}")
	measure(b, func() time.Duration {
		c.Must("cluster", "stop", c.Name)
		return timed(func() { c.Must("cluster", "start", c.Name) })
	})
}

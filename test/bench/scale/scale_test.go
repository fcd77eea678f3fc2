//go:build services && bench

// Package scale measures a cluster of 2,000 supervisors, 20,000 workers and
// 1,000 topologies, and one of a tenth of that.
package scale

import (
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/jstorm-yarn/jstorm-yarn/internal/admin"
	"github.com/jstorm-yarn/jstorm-yarn/internal/rpc"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
	"github.com/jstorm-yarn/jstorm-yarn/internal/wake"
	"github.com/jstorm-yarn/jstorm-yarn/internal/web"
	"github.com/jstorm-yarn/jstorm-yarn/test/bench/figures"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	workersPerTopology = 20
	tasksPerWorker     = 2
)

// results are the samples of one size.
type results struct {
	failover, metrics, memory, cpu figures.Samples
	submit, kill, killBesideSubmit figures.Samples
	writeBesideSubmit              figures.Samples
	grow, shrink                   figures.Samples
	statusCommand, statusAPI       figures.Samples
	overview, summary              figures.Samples
}

func BenchmarkScale(b *testing.B) {
	// Each ZooKeeper session reserves 3 MiB that it hardly touches. Garbage must
	// not pile up in proportion.
	defer debug.SetGCPercent(debug.SetGCPercent(10))
	var tenth, full results
	b.Run("supervisors=200", func(b *testing.B) { measure(b, 200, &tenth) })
	b.Run("supervisors=2000", func(b *testing.B) { measure(b, 2000, &full) })
	for _, row := range []struct {
		measure     string
		unit        figures.Unit
		full, tenth figures.Samples
		limit       float64
	}{
		{"a submit of 100 workers, placed and stored", figures.Seconds, full.submit, tenth.submit, 0.05},
		{"a kill", figures.Seconds, full.kill, tenth.kill, 0},
		{"the slowest kill during such a submit", figures.Seconds, full.killBesideSubmit, tenth.killBesideSubmit, 0},
		{"the slowest bare ZooKeeper write during such a submit", figures.Seconds, full.writeBesideSubmit, tenth.writeBesideSubmit, 0},
		{"leader killed to first accepted write", figures.Seconds, full.failover, tenth.failover, 2},
		{"Nimbus's peak resident memory", figures.MiB, full.memory, tenth.memory, 512},
		{"Nimbus's CPU time in a second of heartbeats", figures.Seconds, full.cpu, tenth.cpu, 0},
		{"every topology uploads its metrics at once", figures.Seconds, full.metrics, tenth.metrics, 0},
		{"adding 5% more supervisors", figures.Seconds, full.grow, tenth.grow, 0},
		{"removing as many busy ones, their workers moved", figures.Seconds, full.shrink, tenth.shrink, 0},
		{"`cluster status`", figures.Seconds, full.statusCommand, tenth.statusCommand, 0},
		{"`/api/v1/status`", figures.Seconds, full.statusAPI, tenth.statusAPI, 0},
		{"`/api/v1/overview`", figures.Seconds, full.overview, tenth.overview, 0},
		{"`getClusterInfo`", figures.Seconds, full.summary, tenth.summary, 0},
	} {
		name := "2,000 supervisors: " + row.measure
		if row.limit > 0 {
			figures.Row{Measure: name, Unit: row.unit, Ours: row.full, Against: "the limit", Theirs: figures.Samples{row.limit}, Target: 1}.Print()
		}
		// Cost that grows linearly gives a ratio of a tenth.
		figures.Row{Measure: name, Unit: row.unit, Ours: row.full, Against: "200 supervisors", Theirs: row.tenth, Target: 0.1}.Print()
	}
}

// trial is a loaded cluster, and the samples taken of it.
type trial struct {
	*world
	*results
	masters          []*master
	size, topologies int
}

// measure gives each run a leader that has only just been started.
func measure(b *testing.B, supervisors int, r *results) {
	t := &trial{world: newWorld(b, supervisors/2), results: r, size: supervisors, topologies: supervisors / 2}
	t.populate()
	for range figures.Runs() {
		t.failOver()
		leader := t.leader()
		process, err := procfs.NewProc(leader.PID)
		harness.Check(b, err)
		t.uploadMetrics()
		t.idle(process)
		t.submitAndKill()
		t.read(leader)
		t.resize()
		status, err := process.NewStatus()
		harness.Check(b, err)
		r.memory = append(r.memory, float64(status.VmHWM)/(1<<20))
		if t.leader().PID != leader.PID {
			b.Fatal("the leader changed by itself")
		}
	}
}

func (t *trial) call(do func(*rpc.Client) error) {
	t.b.Helper()
	harness.Check(t.b, t.client.Call(t.b.Context(), do))
}

func (t *trial) step(by int, victims ...string) {
	_, err := t.client.Resize(t.b.Context(), admin.Resize{Step: &by, Containers: victims}, nil)
	harness.Check(t.b, err)
}

func (t *trial) awaitUsualSize() { t.awaitSize(t.size, t.topologies*workersPerTopology) }

func (t *trial) populate() {
	t.step(t.size)
	t.awaitSize(t.size, 0)
	var ids []string
	t.call(func(nimbus *rpc.Client) error {
		for i := len(ids); i < t.topologies; i++ {
			id, err := t.submitOne(nimbus, fmt.Sprint("topology-", i), workersPerTopology)
			if err != nil {
				return err
			}
			ids = append(ids, id)
		}
		return nil
	})
	t.awaitUsualSize()
	for _, id := range ids {
		m := &master{topology: id, minute: wake.New()}
		t.masters = append(t.masters, m)
		t.background.Go(func() { m.run(t.b.Context(), t.world) })
	}
	t.awaitHeartbeats()
}

func (t *trial) awaitHeartbeats() {
	leader := t.leader().Address
	t.await("every master to reach the leader", func() bool {
		return !slices.ContainsFunc(t.masters, func(m *master) bool { return m.heardBy.Load() != leader })
	})
}

var jar = harness.Zip(map[string]string{"readme": "no worker runs this"})

// submitOne counts the topology master's own worker among the workers, and it,
// the acker and the spout among the tasks.
func (t *trial) submitOne(nimbus *rpc.Client, name string, workers int) (id string, err error) {
	conf := fmt.Sprintf(`{"topology.workers": %d, "topology.acker.executors": 1}`, workers-1)
	return harness.Submit(t.b.Context(), nimbus, name, conf, harness.Graph(int32(tasksPerWorker*workers-3)), jar)
}

func (t *trial) failOver() {
	old := t.leader()
	t.failover.Time(func() {
		harness.Signal(t.b, old.PID, syscall.SIGKILL)
		t.call(func(nimbus *rpc.Client) error { return nimbus.Activate(t.b.Context(), "topology-0", "") })
	})
	t.await("the old leader to stand by", func() bool {
		now, registered := t.observe().Daemons[old.Container]
		return registered && now.PID != old.PID
	})
	t.awaitHeartbeats()
}

func (t *trial) uploadMetrics() {
	before := t.masters[0].uploads.Load()
	t.metrics.Time(func() {
		for _, m := range t.masters {
			m.minute.Send()
		}
		t.await("the metrics", func() bool {
			return !slices.ContainsFunc(t.masters, func(m *master) bool { return m.uploads.Load() == before })
		})
	})
	// Memory must not be saved by dropping what overview pages show.
	t.call(func(nimbus *rpc.Client) error {
		for some := range slices.Chunk(t.masters, 20) {
			info, err := nimbus.GetTopologyInfo(t.b.Context(), some[0].topology)
			if err != nil {
				return err
			}
			if kept := len(info.Metrics.WorkerMetric.Metrics); kept != metricsEach*workersPerTopology {
				t.b.Errorf("Nimbus has kept %d worker metrics of %s", kept, some[0].topology)
			}
		}
		return nil
	})
}

func (t *trial) idle(leader procfs.Proc) {
	const span = 2 * time.Second
	used := func() float64 {
		stat, err := leader.Stat()
		harness.Check(t.b, err)
		return stat.CPUTime()
	}
	before := used()
	time.Sleep(span)
	t.cpu = append(t.cpu, (used()-before)/span.Seconds())
}

// submitAndKill repeats a kill with a long wait, which is stored each time.
func (t *trial) submitAndKill() {
	submitter, killer := t.Nimbus(), t.Nimbus()
	kill := func(name string, wait int32) {
		harness.Check(t.b, killer.KillTopologyWithOpts(t.b.Context(), name, &stormthrift.KillOptions{WaitSecs: &wait}, ""))
	}
	submit := func(name string) error {
		_, err := t.submitOne(submitter, name, 100)
		return err
	}
	awaitMore := func(workers int) { t.awaitSize(t.size, t.topologies*workersPerTopology+workers) }

	t.submit.Time(func() { harness.Check(t.b, submit("first")) })
	awaitMore(100)
	t.kill.Time(func() { kill("first", 3600) })

	slowestBeside := func(name string, do func()) float64 {
		var calls figures.Samples
		submitted := make(chan error, 1)
		go func() { submitted <- submit(name) }()
		for len(calls) == 0 || len(submitted) == 0 {
			calls.Time(do)
		}
		harness.Check(t.b, <-submitted)
		awaitMore(200)
		kill(name, 0)
		awaitMore(100)
		return slices.Max(calls)
	}
	t.killBesideSubmit = append(t.killBesideSubmit, slowestBeside("second", func() { kill("first", 3600) }))
	// The floor: a write that does not pass through Nimbus.
	t.writeBesideSubmit = append(t.writeBesideSubmit, slowestBeside("third", func() {
		harness.Check(t.b, t.store.Append(state.Event{Time: time.Now(), Message: "a bare write"}))
	}))
	kill("first", 0)
	t.awaitUsualSize()
}

func (t *trial) read(leader state.Daemon) {
	t.statusCommand.Time(func() { t.Must("cluster", "status") })
	timeMedian(&t.statusAPI, func() { t.get(leader.URL + "api/v1/status") })
	timeMedian(&t.overview, func() { t.get(leader.URL + "api/v1/overview") })
	t.call(func(nimbus *rpc.Client) error {
		timeMedian(&t.summary, func() {
			summary, err := nimbus.GetClusterInfo(t.b.Context())
			harness.Check(t.b, err)
			if len(summary.Supervisors) != t.size || len(summary.Topologies) != t.topologies {
				t.b.Fatalf("Nimbus has %d supervisors and %d topologies", len(summary.Supervisors), len(summary.Topologies))
			}
		})
		return nil
	})
}

// timeMedian adds one sample for a call that clients make again and again.
func timeMedian(samples *figures.Samples, do func()) {
	var calls figures.Samples
	for range 5 {
		calls.Time(do)
	}
	*samples = append(*samples, calls.Median())
}

func (t *trial) get(url string) {
	request, err := http.NewRequestWithContext(t.b.Context(), http.MethodGet, url, nil)
	harness.Check(t.b, err)
	request.Header.Set("Authorization", "Bearer "+web.Token(t.client.Record.Secret))
	// No connection is kept, since the leader will be killed.
	request.Close = true
	reply, err := http.DefaultClient.Do(request)
	harness.Check(t.b, err)
	defer reply.Body.Close()
	_, err = io.Copy(io.Discard, reply.Body)
	harness.Check(t.b, err)
	harness.Check(t.b, harness.Expect(reply.StatusCode == http.StatusOK, "%s: %s", url, reply.Status))
}

// resize replaces the oldest supervisors, which all have workers.
func (t *trial) resize() {
	count := t.size / 20
	var oldest []string
	for _, c := range t.observe().Fleet.Containers {
		if c.Role == state.Supervisor && len(oldest) < count {
			oldest = append(oldest, c.ID)
		}
	}
	t.grow.Time(func() {
		t.step(count)
		t.awaitSize(t.size+count, t.topologies*workersPerTopology)
	})
	t.shrink.Time(func() {
		t.step(-count, oldest...)
		t.awaitUsualSize()
	})
}

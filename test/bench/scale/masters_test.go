//go:build services && bench

package scale

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/rpc"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
	"github.com/jstorm-yarn/jstorm-yarn/internal/wake"
)

// master is a topology master, with its connection to the leader.
type master struct {
	topology string
	// minute has it upload its metrics, which stock masters all do in the same second.
	minute  wake.Signal
	uploads atomic.Int64
	// heardBy is the address of the Nimbus that took its last heartbeat.
	heardBy atomic.Value
}

// run passes on every task's heartbeat once a second, as our default conf has it.
func (m *master) run(ctx context.Context, w *world) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(rand.N(time.Second)):
			_ = m.converse(ctx, w) // as in a stock master, a failure costs only the connection
		}
	}
}

func (m *master) converse(ctx context.Context, w *world) error {
	seat, _ := w.store.Seat() // the dial fails without one
	nimbus, err := rpc.Dial(ctx, seat.Holder.Address, w.client.Record.Secret)
	if err != nil {
		return err
	}
	defer nimbus.Close()
	const tasks = tasksPerWorker * workersPerTopology
	beats := &stormthrift.TopologyTaskHbInfo{TopologyId: m.topology, TaskHbs: map[int32]*stormthrift.TaskHeartbeat{}}
	for task := range int32(tasks) {
		beats.TaskHbs[task+1] = &stormthrift.TaskHeartbeat{Uptime: 1}
	}
	for second := time.Tick(time.Second); ; {
		if err := nimbus.UpdateTaskHeartbeat(ctx, beats); err != nil {
			return err
		}
		m.heardBy.Store(seat.Holder.Address)
		select {
		case <-ctx.Done():
		case <-second:
		case <-m.minute:
			if err := nimbus.UploadTopologyMetrics(ctx, m.topology, metricsOf(m.topology, workersPerTopology, tasks)); err != nil {
				m.minute.Send()
				return err
			}
			m.uploads.Add(1)
		}
	}
}

// kinds are a counter, a gauge, a meter and a histogram, by the letter in their names.
var kinds = func() map[string]map[int32]*stormthrift.MetricSnapshot {
	f, n := new(1.5), new(int64(1))
	return map[string]map[int32]*stormthrift.MetricSnapshot{
		"C": {60: {MetricType: 1, LongValue: n}},
		"G": {60: {MetricType: 2, DoubleValue: f}},
		"M": {60: {MetricType: 3, M1: f, M5: f, M15: f, Mean: f}},
		"H": {60: {MetricType: 4, Min: n, Max: n, Mean: f, P50: f, P75: f, P95: f, P98: f, P99: f, P999: f, Stddev: f}},
	}
}()

// metricsEach is how many the topology has, and each component, worker and task.
const metricsEach = 16

func metricsOf(topology string, workers, tasks int) *stormthrift.TopologyMetric {
	level := func(letter string, count int, subject string) *stormthrift.MetricInfo {
		info := &stormthrift.MetricInfo{Metrics: make(map[string]map[int32]*stormthrift.MetricSnapshot, metricsEach*count)}
		for i := range count {
			owner := "@" + topology + "@" + fmt.Sprintf(subject, i) + "@sys@"
			for kind, metric := range kinds {
				for _, name := range []string{"Received", "Emitted", "ProcessLatency", "ExecuteQueue"} {
					info.Metrics[letter+kind+owner+name] = metric
				}
			}
		}
		return info
	}
	return &stormthrift.TopologyMetric{
		TopologyMetric: level("P", 1, "@%d"), ComponentMetric: level("C", 4, "component-%d@0@"),
		WorkerMetric: level("W", workers, "192.0.2.1@%d"), TaskMetric: level("T", tasks, "bolt@%d@"),
		StreamMetric: &stormthrift.MetricInfo{}, NettyMetric: &stormthrift.MetricInfo{},
	}
}

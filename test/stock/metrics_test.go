//go:build services

package stock_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/status"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

// The numbers of JStorm's MetaType.
const (
	componentLevel = 2
	streamLevel    = 3
	topologyLevel  = 5
)

func TestARunningTopologysMetricsAndErrorsShow(t *testing.T) {
	c := harness.Local(t, "", "--supervisors", "1", "--standbys", "0")
	c.Must("jar", harness.Jar(t, javaSources), "compat.Busy", "busy")
	ctx, nimbus := t.Context(), c.Nimbus()
	var info *stormthrift.TopologyInfo
	await := func(what string, ready func() bool) {
		t.Helper()
		// A worker's first whole minute can end after two, and is uploaded within the next.
		testenv.Eventually(t, 2*time.Minute+harness.Patience, what, func() (err error) {
			info, err = nimbus.GetTopologyInfoByName(ctx, "busy")
			return harness.Expect(err == nil && ready(), "%v: %.2000v", err, info)
		})
	}
	reported := func() (inComponents, inTasks []*stormthrift.ErrorInfo) {
		for _, component := range info.Components {
			inComponents = append(inComponents, component.Errors...)
		}
		for _, task := range info.Tasks {
			inTasks = append(inTasks, task.Errors...)
		}
		other := func(e *stormthrift.ErrorInfo) bool { return e.Error != "a passing trouble" }
		return slices.DeleteFunc(inComponents, other), slices.DeleteFunc(inTasks, other)
	}

	await("the task's error", func() bool { _, inTasks := reported(); return len(inTasks) > 0 })
	if inComponents, inTasks := reported(); len(inComponents) != 1 || inTasks[0].ErrorLevel != "warn" || inTasks[0].ErrorCode != 700 || info.Topology.GetErrorInfo() != "Y" {
		t.Errorf("the error shows as %v, %v and %q", inComponents, inTasks, info.Topology.GetErrorInfo())
	}

	// No setting shortens the minute, so the other tests run meanwhile.
	t.Parallel()
	nimbus = c.Nimbus()
	await("the error to age out", func() bool {
		inComponents, inTasks := reported()
		return len(inComponents)+len(inTasks) == 0 && info.Topology.GetErrorInfo() == ""
	})
	await("metrics", func() bool { return counted(info.Metrics.ComponentMetric, "CC@", "@source@", "@Emitted") })

	// A worker's moving averages are zero for five seconds, and its first upload may fall within them.
	api, err := c.Open().API(ctx)
	harness.Check(t, err)
	var detail status.Detail
	await("a rate of emitted tuples", func() bool {
		harness.Check(t, api.Get(ctx, "topologies/busy", &detail))
		return detail.Rates != nil && detail.Rates.Emitted > 0
	})
	// The spout emits ten tuples a second, or fewer in a first minute or on a busy machine.
	if rates, usage := detail.Rates, detail.Workers[0].Usage; rates.Emitted > 15 || rates.Acked <= 0 || rates.Acked > 15 || usage == nil || usage.HeapBytes == 0 {
		t.Errorf("the API gives %+v and %+v", rates, usage)
	}

	id, host := info.Topology.ID, info.Tasks[0].Host
	newest := func(id string, level int32) *stormthrift.MetricInfo {
		list, err := nimbus.GetMetrics(ctx, id, level)
		if err != nil || len(list) == 0 {
			t.Fatalf("getMetrics(%s, %d): %v, %v", id, level, list, err)
		}
		return list[len(list)-1]
	}
	ofTasks, err := nimbus.GetTaskMetrics(ctx, id, "sink")
	harness.Check(t, err)
	workers, err := nimbus.GetSupervisorWorkers(ctx, host)
	harness.Check(t, err)
	ofWorker := workers.WorkerMetric[fmt.Sprintf("%s:%d", host, info.Tasks[0].Port)]
	for what, shown := range map[string]bool{
		"getTopologyInfo, topology": counted(info.Metrics.TopologyMetric, "PC@"+id, "@Emitted"),
		"getTopologyInfo, worker":   counted(info.Metrics.WorkerMetric, "WG@"+id, "@MemoryUsed"),
		"getMetrics, topology":      counted(newest(id, topologyLevel), "PC@"+id, "@Acked"),
		"getMetrics, component":     counted(newest(id, componentLevel), "CC@"+id+"@source@", "@Acked"),
		"getMetrics, cluster":       counted(newest("__CLUSTER__", topologyLevel), "PC@__CLUSTER__", "@Emitted"),
		"getTaskMetrics":            counted(ofTasks, "TC@"+id+"@sink@", "@Acked") && !counted(ofTasks, "@source@"),
		"getSupervisorWorkers":      ofWorker != nil && counted(ofWorker, "WG@"+id+"@"+host+"@", "@HeapMemory"),
	} {
		if !shown {
			t.Errorf("%s lacks the expected metric", what)
		}
	}

	// The counter sums the minutes, so it holds at least the last.
	acked := newest(id, componentLevel).Metrics["CC@"+id+"@source@0@@sys@Acked"][60]
	_, scrape := harness.Get(t, c.Status().Containers[0].URL+"metrics", strings.TrimSpace(c.Must("prometheus", "token")))
	_, series, _ := strings.Cut(scrape, `jstorm_topology_tuples_acked_total{topology="busy"}`)
	var total int64
	if _, err := fmt.Sscan(series, &total); err != nil || acked == nil || total < acked.GetLongValue() {
		t.Errorf("/metrics counts %d acks, and Thrift %v in the last minute: %v", total, acked, err)
	}

	// As in JStorm, stream metrics are kept only if the cluster's conf asks for them.
	none := &stormthrift.MetricInfo{}
	harness.Check(t, nimbus.UploadTopologyMetrics(ctx, id, &stormthrift.TopologyMetric{
		TopologyMetric: none, ComponentMetric: none, WorkerMetric: none, TaskMetric: none, NettyMetric: none,
		StreamMetric: &stormthrift.MetricInfo{Metrics: map[string]map[int32]*stormthrift.MetricSnapshot{"SC@" + id + "@source@4@default@sys@Emitted": {60: {}}}},
	}))
	streams, err := nimbus.GetMetrics(ctx, id, streamLevel)
	harness.Check(t, err)
	expect(t, "stream metrics", len(streams), 0)
}

// counted reports whether a metric with all the parts in its name is above zero over a minute.
func counted(info *stormthrift.MetricInfo, parts ...string) bool {
	for name, windows := range info.Metrics {
		minute := windows[60]
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(name, part) }) &&
			minute != nil && (minute.GetLongValue() > 0 || minute.GetDoubleValue() > 0) {
			return true
		}
	}
	return false
}

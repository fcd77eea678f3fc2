package metrics

import (
	"maps"
	"slices"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
)

const (
	historyLength = 30
	// maxAge outlasts a few missed uploads, which come once a minute.
	maxAge = 5 * time.Minute
)

// topology is what is kept under one id.
type topology struct {
	budget budget
	// history holds the uploads at topology level, oldest first, and unmerged is
	// the newest if the cluster's history has yet to include it.
	history  []metricSet
	unmerged metricSet
	// latest holds the last value of each metric at the other levels.
	latest [nettyLevel + 1]map[string]entry
	// summary is built when it changes, as it is read far more often.
	summary stormthrift.TopologyMetric
}

type entry struct {
	metric   windows
	cost     int
	uploaded time.Time
}

func newTopology(b budget) *topology {
	none := infoOf(nil)
	return &topology{budget: b, summary: stormthrift.TopologyMetric{
		TopologyMetric: none, ComponentMetric: none, WorkerMetric: none,
		TaskMetric: none, StreamMetric: none, NettyMetric: none,
	}}
}

// put tells how many of the metrics found room.
func (t *topology) put(l level, set metricSet, now time.Time) (kept int) {
	switch l {
	case topologyLevel:
		if kept = t.record(set); kept > 0 {
			t.unmerged = t.history[len(t.history)-1]
		}
		return kept
	case componentLevel:
		// This level is never split over calls, so each upload is the whole of it.
		t.remove(l, func(entry) bool { return true })
	}
	if t.latest[l] == nil {
		t.latest[l] = map[string]entry{}
	}
	for name, metric := range set {
		if cost := costOf(name, metric); t.budget.take(cost-t.latest[l][name].cost, l) {
			t.latest[l][name] = entry{metric, cost, now}
			kept++
		}
	}
	t.summarise(l)
	return kept
}

// record adds to the history, and tells how many of the metrics found room.
func (t *topology) record(set metricSet) int {
	if len(t.history) == historyLength {
		for name, metric := range t.history[0] {
			t.budget.release(costOf(name, metric))
		}
		t.history = slices.Delete(t.history, 0, 1)
	}
	kept := metricSet{}
	for name, metric := range set {
		if t.budget.take(costOf(name, metric), topologyLevel) {
			kept[name] = metric
		}
	}
	if len(kept) > 0 {
		t.history = append(t.history, kept)
		t.summary.TopologyMetric = infoOf(kept)
	}
	return len(kept)
}

// expire forgets the metrics of dead workers and removed tasks.
func (t *topology) expire(now time.Time) {
	for _, l := range levelsByWorth {
		if t.remove(l, func(e entry) bool { return now.Sub(e.uploaded) > maxAge }) {
			t.summarise(l)
		}
	}
}

// remove reports whether it removed anything.
func (t *topology) remove(l level, unwanted func(entry) bool) bool {
	before := len(t.latest[l])
	for name, e := range t.latest[l] {
		if unwanted(e) {
			t.budget.release(e.cost)
			delete(t.latest[l], name)
		}
	}
	if len(t.latest[l]) == before {
		return false
	}
	// A map keeps the memory of deleted entries, and so does its clone.
	t.latest[l] = maps.Collect(maps.All(t.latest[l]))
	return true
}

func (t *topology) summarise(l level) {
	switch l {
	case componentLevel:
		t.summary.ComponentMetric = infoOf(t.matching(l, anyName))
	case workerLevel:
		t.summary.WorkerMetric = infoOf(t.matching(l, anyName))
	}
}

func anyName(string) bool { return true }

func (t *topology) matching(l level, wanted func(name string) bool) metricSet {
	set := metricSet{}
	for name, e := range t.latest[l] {
		if wanted(name) {
			set[name] = e.metric
		}
	}
	return set
}

package topology

import (
	"maps"
	"reflect"
	"slices"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
)

// Merge lays a change over a topology's conf. The parallelism maps merge by
// component, so that scaling one does not undo the scaling of another.
func Merge(conf, change stock.Conf) stock.Conf {
	merged := stock.Overlay(conf, change)
	for _, key := range []string{BoltParallelismKey, SpoutParallelismKey} {
		old, hadOld := conf[key].(map[string]any)
		if changed, ok := change[key].(map[string]any); ok && hadOld {
			both := maps.Clone(old)
			maps.Copy(both, changed)
			merged[key] = both
		}
	}
	return merged
}

// placementKeys only decide which tasks exist and where they run.
var placementKeys = []string{
	"topology.workers", AckersKey, BoltParallelismKey, SpoutParallelismKey, maxParallelismKey,
	"isolation.scheduler.machines", "use.userdefine.assignment", "use.old.assignment",
	"topology.master.single.worker", "topology.scheduler.strategy",
}

// NeedsRelaunch reports whether workers that are told to reload their tasks
// would miss part of the change. They do not read their conf again, and they
// decide once whether there is any acking.
func NeedsRelaunch(before, after stock.Conf) bool {
	acks := func(conf stock.Conf) bool { n, _ := conf.Int(AckersKey); return n > 0 }
	for key := range stock.Overlay(before, after) {
		if !slices.Contains(placementKeys, key) && !reflect.DeepEqual(before[key], after[key]) {
			return true
		}
	}
	return acks(before) != acks(after)
}

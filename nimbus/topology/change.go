package topology

import (
	"maps"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
)

// Merge lays a change over a topology's conf. The parallelism maps merge by
// component, so that scaling one does not undo the scaling of another. Kryo
// settings add up, since the conf holds those of the components too.
func Merge(conf, change stock.Conf) stock.Conf {
	kryo := kryoOf(conf, change)
	merged := stock.Overlay(conf, change, kryo.conf())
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

package topology

import (
	"maps"
	"reflect"
	"slices"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
)

const (
	kryoRegisterKey   = "topology.kryo.register"
	kryoDecoratorsKey = "topology.kryo.decorators"
)

// kryoSettings are the same in every worker, or their Kryo ids would differ.
type kryoSettings struct {
	serializers map[string]any
	decorators  []any
}

func kryoOf(confs ...stock.Conf) kryoSettings {
	k := kryoSettings{serializers: map[string]any{}, decorators: []any{}}
	for _, conf := range confs {
		k.add(conf)
	}
	return k
}

// SameKryo reports whether workers with the two confs can read each other's tuples.
func SameKryo(a, b stock.Conf) bool { return reflect.DeepEqual(kryoOf(a), kryoOf(b)) }

func (k *kryoSettings) conf() stock.Conf {
	return stock.Conf{kryoRegisterKey: k.serializers, kryoDecoratorsKey: k.decorators}
}

func (k *kryoSettings) add(conf stock.Conf) {
	for _, entry := range asList(conf[kryoRegisterKey]) {
		switch entry := entry.(type) {
		case map[string]any:
			maps.Copy(k.serializers, entry)
		case string:
			// A bare class must not undo the serializer that another source names.
			if _, known := k.serializers[entry]; !known {
				k.serializers[entry] = nil
			}
		}
	}
	for _, entry := range asList(conf[kryoDecoratorsKey]) {
		if class, ok := entry.(string); ok && !slices.Contains(k.decorators, any(class)) {
			k.decorators = append(k.decorators, class)
		}
	}
}

func asList(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

package topology

import (
	"fmt"
	"maps"
	"slices"

	"github.com/jstorm-yarn/jstorm-yarn/internal/definition"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormconf"
	"github.com/jstorm-yarn/jstorm-yarn/internal/suggest"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/scheduler"
)

const (
	AckersKey           = "topology.acker.executors"
	BoltParallelismKey  = "topology.bolt.parallelism"
	SpoutParallelismKey = "topology.spout.parallelism"
	LibNamesKey         = "topology.lib.name"
	maxParallelismKey   = "topology.max.task.parallelism"
)

// Prepare validates a definition and completes it, in place, as the stock
// worker expects. It returns what the definition asks for, less its files.
//
// Cluster is the conf below the topology's own. Previous are the components of
// a running topology, whose tasks keep their ids.
func Prepare(id string, def *definition.Definition, cluster stock.Conf, previous []state.Component) (state.Plan, error) {
	if err := validate(def.Topology); err != nil {
		return state.Plan{}, err
	}
	own := stock.Overlay(def.Conf)
	maps.DeleteFunc(own, func(key string, _ any) bool { return stormconf.Owned(key) })
	conf := stock.Overlay(cluster, own)

	ackers, err := count(conf, AckersKey, 1)
	if err != nil {
		return state.Plan{}, err
	}
	sized, kryo, err := sizeComponents(nodes(def.Topology), conf)
	if err != nil {
		return state.Plan{}, err
	}
	limit, _ := count(conf, maxParallelismKey, MaxTasks) // sizeComponents has checked it
	sized = slices.Insert(sized, 0,
		sizedComponent{state.Component{Name: state.AckerComponent}, min(ackers, limit)},
		sizedComponent{state.Component{Name: state.MasterComponent}, 1})
	plan := state.Plan{Timeouts: timeouts(conf)}
	if plan.Components, err = numberTasks(sized, previous); err != nil {
		return plan, err
	}
	if plan.Rules, err = scheduler.RulesFrom(conf, plan.Components); err != nil {
		return plan, &InvalidError{err.Error()}
	}
	def.Conf = stock.Overlay(own, kryo.conf(), stock.Conf{
		"topology.id": id, "topology.name": NameOf(id), "storm.cluster.mode": "distributed",
		AckersKey: int64(ackers), maxParallelismKey: conf[maxParallelismKey],
	})
	return plan, nil
}

// count reads a setting that must be a whole number, zero or more, if it is set.
func count(conf stock.Conf, key string, unset int) (int, error) {
	if conf[key] == nil {
		return unset, nil
	}
	n, ok := conf.Int(key)
	if !ok || n < 0 || n > MaxTasks {
		return 0, Invalid("%s is %.50s; give a whole number from 0 to %d", key, fmt.Sprint(conf[key]), MaxTasks)
	}
	return int(n), nil
}

type sizedComponent struct {
	state.Component
	tasks int
}

// sizeComponents settles each component's parallelism, and writes it where the
// worker reads it. It also gathers the components' Kryo settings.
func sizeComponents(all []node, conf stock.Conf) ([]sizedComponent, kryoSettings, error) {
	kryo := kryoOf(conf)
	var sized []sizedComponent
	for _, n := range all {
		own := stock.Conf{}
		if text := n.common.GetJSONConf(); text != "" {
			var err error
			if own, err = stock.ParseConf([]byte(text)); err != nil {
				return nil, kryo, Invalid("the conf of component %q is not a JSON object: %v", n.name, err)
			}
		}
		// Left here, they would hide the topology's from this component's tasks.
		kryo.add(own)
		delete(own, kryoRegisterKey)
		delete(own, kryoDecoratorsKey)
		tasks, err := parallelism(n, stock.Overlay(stock.Conf{maxParallelismKey: conf[maxParallelismKey]}, own), conf)
		if err != nil {
			return nil, kryo, err
		}
		own["topology.tasks"] = int64(tasks)
		n.common.ParallelismHint, n.common.JSONConf = new(int32(tasks)), new(string(own.JSON()))

		c := state.Component{Name: n.name, Spout: n.spout}
		c.Apart, _ = own.Bool("task.on.differ.node")
		for stream := range n.common.Inputs {
			c.Inputs = append(c.Inputs, stream.ComponentId)
		}
		slices.Sort(c.Inputs)
		c.Inputs = slices.Compact(c.Inputs)
		sized = append(sized, sizedComponent{c, tasks})
	}
	return sized, kryo, nil
}

func parallelismKey(spout bool) string {
	if spout {
		return SpoutParallelismKey
	}
	return BoltParallelismKey
}

func parallelism(n node, own, conf stock.Conf) (int, error) {
	hint := int(n.common.GetParallelismHint())
	if hint < 0 {
		return 0, Invalid("component %q has a parallelism of %d; give 0 or more", n.name, hint)
	}
	overrides, _ := conf[parallelismKey(n.spout)].(map[string]any)
	tasks, err := count(overrides, n.name, hint)
	if err != nil {
		return 0, Invalid("%s: %v", parallelismKey(n.spout), err)
	}
	limit, err := count(own, maxParallelismKey, MaxTasks+1)
	return min(tasks, limit), err
}

// CheckParallelism refuses a change that names a component the topology lacks,
// which would otherwise succeed and do nothing.
func CheckParallelism(change stock.Conf, components []state.Component) error {
	for kind, spout := range map[string]bool{"spouts": true, "bolts": false} {
		var known []string
		for _, c := range components {
			if c.Spout == spout && c.Name != state.AckerComponent && c.Name != state.MasterComponent {
				known = append(known, c.Name)
			}
		}
		key := parallelismKey(spout)
		overrides, isMap := change[key].(map[string]any)
		if !isMap && change[key] != nil {
			return Invalid("%s is not a mapping; write it as {component: count}", key)
		}
		for _, name := range slices.Sorted(maps.Keys(overrides)) {
			if !slices.Contains(known, name) {
				return Invalid("%s names %q, which is not one of the %s; %s", key, name, kind, suggest.Among(name, kind, known))
			}
		}
	}
	return nil
}

// numberTasks keeps a component's lowest ids, and gives new tasks the ids above
// the highest in use.
func numberTasks(sized []sizedComponent, previous []state.Component) ([]state.Component, error) {
	last, total, had := 0, 0, map[string][]int{}
	for _, c := range previous {
		had[c.Name] = c.Tasks
		last = max(last, slices.Max(append([]int{0}, c.Tasks...)))
	}
	var components []state.Component
	for _, c := range sized {
		if total += c.tasks; total > MaxTasks {
			return nil, Invalid("the topology has over %d tasks; lower its parallelism", MaxTasks)
		}
		c.Tasks = slices.Clone(had[c.Name][:min(c.tasks, len(had[c.Name]))])
		for len(c.Tasks) < c.tasks {
			last++
			c.Tasks = append(c.Tasks, last)
		}
		components = append(components, c.Component)
	}
	return components, nil
}

func timeouts(conf stock.Conf) state.Timeouts {
	seconds := func(key string, unset int64) int {
		if n, ok := conf.Int(key); ok && n >= 0 {
			unset = n
		}
		return int(min(unset, 1<<31-1))
	}
	// A task that is told to beat seldom is not late for it.
	floor := 4 * seconds("task.heartbeat.frequency.secs", 10)
	return state.Timeouts{
		Message:    seconds("topology.message.timeout.secs", 30),
		Task:       max(floor, seconds("nimbus.task.timeout.secs", 240)),
		TaskLaunch: max(floor, seconds("nimbus.task.launch.secs", 240)),
	}
}

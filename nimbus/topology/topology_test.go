package topology

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/jstorm-yarn/jstorm-yarn/internal/definition"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
)

func TestTheStatusTable(t *testing.T) {
	// From active, inactive, rebalancing and killed.
	for action, row := range map[Action]string{
		Activate:   "active      active      -      -",
		Deactivate: "inactive    inactive    -      -",
		Update:     "active      inactive    -      -",
		Rebalance:  "rebalancing rebalancing -      -",
		Restart:    "rebalancing rebalancing -      -",
		Kill:       "killed      killed      killed killed",
		HotDeploy:  "killed      killed      killed killed",
	} {
		for i, from := range []state.Status{active, inactive, rebalancing, killed} {
			got, err := Next(&state.Topology{Name: "t", Status: from}, action)
			if err != nil && strings.Contains(err.Error(), "while it is "+string(from)) {
				got = "-"
			}
			if want := strings.Fields(row)[i]; string(got) != want {
				t.Errorf("%s from %s gives %q, %v; want %s", action, from, got, err, want)
			}
		}
	}
}

func TestNames(t *testing.T) {
	for _, name := range []string{"", "12", "NULL", "a b", "a/b", "é", "a\n", strings.Repeat("a", MaxNameLength+1)} {
		wantInvalid(t, CheckName(name), "cannot name a topology")
	}
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[\w.-]{0,20}[A-K.-][\w.-]{0,20}`).Draw(t, "name")
		if err, got := CheckName(name), NameOf(name+"-7-1700000000"); err != nil || got != name {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func wantInvalid(t *testing.T, err error, want string) {
	t.Helper()
	if invalid, ok := errors.AsType[*InvalidError](err); !ok || !strings.Contains(invalid.Reason, want) {
		t.Errorf("got %v, want an InvalidError with %q", err, want)
	}
}

func wantEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func conf(t testing.TB, text string) stock.Conf {
	parsed, err := stock.ParseConf([]byte("{" + text + "}"))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// sample has a spout "words" of two tasks, and a bolt "count" of three.
type sample struct {
	definition.Definition
	words, count node
}

func newSample(settings stock.Conf) sample {
	words := node{name: "words", common: &stormthrift.ComponentCommon{ParallelismHint: new(int32(2)), Streams: map[string]*stormthrift.StreamInfo{}}}
	graph := &stormthrift.StormTopology{Bolts: map[string]*stormthrift.Bolt{}, Spouts: map[string]*stormthrift.SpoutSpec{"words": {Common: words.common}}}
	words.declare("default", false, "word")
	count := addBolt(graph, "count", 3)
	count.subscribe(words, "default", &stormthrift.Grouping{Fields: []string{"word"}})
	return sample{definition.Definition{Conf: settings, Topology: graph}, words, count}
}

func (s *sample) prepare(t *testing.T, cluster stock.Conf) state.Plan {
	t.Helper()
	plan, err := Prepare("my-job-1-1700000000", &s.Definition, cluster, nil)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestPrepareCompletesTheDefinition(t *testing.T) {
	s := newSample(conf(t, `"topology.workers": 3, "storm.local.dir": "/client", "topology.kryo.register": ["A", {"B": "BS"}], "topology.kryo.decorators": ["D"]`))
	s.count.common.JSONConf = new(`{"task.on.differ.node": true, "topology.kryo.register": ["B", "C"], "topology.kryo.decorators": ["D", "E"]}`)
	s.count.subscribe(node{name: "__system"}, "__tick", &stormthrift.Grouping{})
	plan := s.prepare(t, conf(t, `"cluster.only": 1, "topology.message.timeout.secs": 7, "nimbus.task.timeout.secs": 5`))

	wantEqual(t, []state.Component{
		{Name: state.AckerComponent, Tasks: []int{1}},
		{Name: state.MasterComponent, Tasks: []int{2}},
		{Name: "count", Tasks: []int{3, 4, 5}, Inputs: []string{"__system", "words"}, Apart: true},
		{Name: "words", Tasks: []int{6, 7}, Spout: true},
	}, plan.Components)
	wantEqual(t, state.Timeouts{Message: 7, Task: 40, TaskLaunch: 240}, plan.Timeouts)
	wantEqual(t, conf(t, `"topology.workers": 3, "topology.id": "my-job-1-1700000000", "topology.name": "my-job", "storm.cluster.mode": "distributed",
		"topology.acker.executors": 1, "topology.max.task.parallelism": null,
		"topology.kryo.register": {"A": null, "B": "BS", "C": null}, "topology.kryo.decorators": ["D", "E"]`), s.Conf)
	wantEqual(t, `{"topology.tasks":2}`, s.words.common.GetJSONConf())
	wantEqual(t, `{"task.on.differ.node":true,"topology.tasks":3}`, s.count.common.GetJSONConf())

	// A rebalance or an update prepares what was stored, and must find no change.
	first := s.Conf
	wantEqual(t, plan.Components, s.prepare(t, nil).Components)
	wantEqual(t, first, s.Conf)
}

func TestParallelism(t *testing.T) {
	for _, c := range []struct {
		topology, bolt       string
		ackers, count, words int
	}{
		{`"topology.acker.executors": 0`, "", 0, 3, 2},
		{`"topology.bolt.parallelism": {"count": 8}, "topology.spout.parallelism": {"words": 0}`, "", 1, 8, 0},
		{`"topology.max.task.parallelism": 1, "topology.acker.executors": 4`, "", 1, 1, 1},
		{`"topology.max.task.parallelism": 1`, `{"topology.max.task.parallelism": 2}`, 1, 2, 1},
	} {
		s := newSample(conf(t, c.topology))
		s.count.common.JSONConf = &c.bolt
		plan := s.prepare(t, nil)
		wantEqual(t, []int{c.ackers, c.count, c.count, c.words},
			[]int{len(plan.Tasks(state.AckerComponent)), len(plan.Tasks("count")), int(s.count.common.GetParallelismHint()), len(plan.Tasks("words"))})
	}
}

func TestRefusals(t *testing.T) {
	shuffle := &stormthrift.Grouping{Shuffle: &stormthrift.NullStruct{}}
	for want, spoil := range map[string]func(*sample){
		"no spouts and no bolts":           func(s *sample) { s.Topology = &stormthrift.StormTopology{} },
		`two components are named "words"`: func(s *sample) { addBolt(s.Topology, "words", 1) },
		`"__mine" cannot name`:             func(s *sample) { addBolt(s.Topology, "__mine", 1) },
		`"a b" cannot name`:                func(s *sample) { s.words.declare("a b", false) },
		`spout "words" subscribes`:         func(s *sample) { s.words.common.Inputs = s.count.common.Inputs },
		`"wrods", which does not exist`:    func(s *sample) { s.count.subscribe(node{name: "wrods"}, "default", shuffle) },
		`which "words" does not declare`:   func(s *sample) { s.count.subscribe(s.words, "other", shuffle) },
		`groups by field "line"`: func(s *sample) {
			s.count.subscribe(s.words, "default", &stormthrift.Grouping{Fields: []string{"line"}})
		},
		`component "count" is not a JSON`:       func(s *sample) { s.count.common.JSONConf = new("[]") },
		"parallelism of -1":                     func(s *sample) { s.count.common.ParallelismHint = new(int32(-1)) },
		"over 100000 tasks":                     func(s *sample) { s.count.common.ParallelismHint = new(int32(1<<31 - 1)) },
		"topology.acker.executors is -1":        func(s *sample) { s.Conf = conf(t, `"topology.acker.executors": -1`) },
		"topology.workers is":                   func(s *sample) { s.Conf = conf(t, `"topology.workers": 0`) },
		"topology.max.task.parallelism is lots": func(s *sample) { s.Conf = conf(t, `"topology.max.task.parallelism": "lots"`) },
		"parallelism: count is lots":            func(s *sample) { s.Conf = conf(t, `"topology.bolt.parallelism": {"count": "lots"}`) },
	} {
		s := newSample(nil)
		spoil(&s)
		_, err := Prepare("t-1-1", &s.Definition, nil, nil)
		wantInvalid(t, err, want)
	}
}

func TestAChangeMustNameComponentsOfItsKind(t *testing.T) {
	s := newSample(nil)
	components := s.prepare(t, nil).Components
	wantEqual(t, nil, CheckParallelism(conf(t, `"topology.bolt.parallelism": {"count": 1}`), components))
	wantInvalid(t, CheckParallelism(conf(t, `"topology.spout.parallelism": {"count": 1}`), components), "not one of the spouts")
	wantInvalid(t, CheckParallelism(conf(t, `"topology.bolt.parallelism": {"__acker": 1}`), components), "not one of the bolts")
	wantInvalid(t, CheckParallelism(conf(t, `"topology.bolt.parallelism": 4`), components), "not a mapping")
}

func TestMergeKeepsEarlierScalingAndRegistrations(t *testing.T) {
	const earlier = `"x": {"a": 1}, "topology.bolt.parallelism": {"a": 1, "b": 1}, "topology.kryo.register": {"A": "AS"}`
	before := conf(t, earlier)
	wantEqual(t, conf(t, `"x": {"b": 2}, "topology.bolt.parallelism": {"a": 1, "b": 2}, "topology.kryo.register": {"A": "AS", "B": null}, "topology.kryo.decorators": []`),
		Merge(before, conf(t, `"x": {"b": 2}, "topology.bolt.parallelism": {"b": 2}, "topology.kryo.register": ["B"]`)))
	wantEqual(t, conf(t, earlier), before)
}

func TestRenumberingKeepsTasksAndGivesNoIdToAnotherComponent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var previous []state.Component
		for range 4 {
			var sized []sizedComponent
			for _, name := range []string{"a", "b", "c"} {
				sized = append(sized, sizedComponent{state.Component{Name: name}, rapid.IntRange(0, 6).Draw(t, name)})
			}
			next, err := numberTasks(sized, previous)
			if err != nil {
				t.Fatal(err)
			}
			owners := map[int]string{}
			for _, c := range slices.Concat(previous, next) {
				for _, task := range c.Tasks {
					if owner, taken := owners[task]; task < 1 || taken && owner != c.Name {
						t.Fatalf("task %d of %s was %s's", task, c.Name, owner)
					}
					owners[task] = c.Name
				}
			}
			for i, c := range next {
				had := state.Plan{Components: previous}.Tasks(c.Name)
				kept := min(len(had), len(c.Tasks))
				if len(slices.Compact(slices.Clone(c.Tasks))) != sized[i].tasks || !slices.IsSorted(c.Tasks) || !slices.Equal(c.Tasks[:kept], had[:kept]) {
					t.Fatalf("%s had %v, wants %d, and has %v", c.Name, had, sized[i].tasks, c.Tasks)
				}
			}
			previous = next
		}
	})
}

package scheduler

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

// roster is the workers that a topology's rules call for.
type roster struct {
	strategy   strategy
	components []*component
	workers    []*worker
	// widest is the largest component that must stay apart, if there is one.
	widest *component
	// sharing lists the workers among which loose tasks are shared.
	sharing []*worker
}

type component struct {
	state.Component
	index int
	// loose are the tasks that no rule ties to a worker, in ascending order. The
	// list may be the caller's, and so is never written to.
	loose []int
	// linked are the components that it reads from or writes to.
	linked   []*component
	holdings []*holding
	// before lists, for each worker, the loose tasks that were in its slot.
	before map[*worker][]int
}

type worker struct {
	size state.WorkerSize
	pin  *state.PinnedWorker
	// fixed counts the tasks that the rules tie to it. A plain worker has none.
	fixed map[*component]int
	// alone marks the topology master's own worker, which takes no other task.
	alone bool
	// apart lists its components that allow one task on a supervisor.
	apart []*component

	node *node
	port int
	// order is its index among the previous workers; new ones come after those.
	order int

	// holdings are in the order of the components.
	holdings []*holding
	load     int
	tally
	tasks []int
}

// unpinned is the pin of a worker that may go anywhere.
var unpinned = &state.PinnedWorker{}

func (w *worker) plain() bool { return len(w.fixed) == 0 }

func (w *worker) slot() state.Slot { return state.Slot{Supervisor: w.node.Supervisor, Port: w.port} }

// newRoster fails if the rules contradict themselves or the components.
func newRoster(components []state.Component, rules state.Rules) (*roster, error) {
	chosen, err := strategyNamed(rules.Strategy)
	if err != nil {
		return nil, err
	}
	total := workerCount(components, rules.Workers)
	team := &roster{strategy: chosen, workers: make([]*worker, 0, total+1)}
	byName := make(map[string]*component, len(components))
	team.addComponents(components, byName)
	for i, pin := range rules.Pinned {
		if err := team.addPinned(pin, byName, rules); err != nil {
			return nil, fmt.Errorf("%s: worker %d %w", keyPinned, i+1, err)
		}
	}
	pinned := len(team.workers)

	if master := byName[state.MasterComponent]; rules.OwnMaster != nil && master != nil {
		total++
		if len(master.loose) > 0 {
			w := &worker{size: *rules.OwnMaster, pin: unpinned, alone: true}
			w.fix(master, len(master.loose))
			team.workers = append(team.workers, w)
		}
	}
	total = max(total, 1)
	if excess := len(team.workers) - total; excess > 0 {
		return nil, fmt.Errorf("%s defines %d workers and the topology may have %d; raise %s or define fewer",
			keyPinned, pinned, pinned-excess, keyWorkers)
	}

	loose := 0
	for _, c := range team.components {
		loose += len(c.loose)
	}
	plain := make([]worker, min(total-len(team.workers), loose))
	for i := range plain {
		plain[i].size, plain[i].pin = rules.Size, unpinned
		team.workers = append(team.workers, &plain[i])
	}
	team.sharing = slices.DeleteFunc(slices.Clone(team.workers), func(w *worker) bool { return w.alone })
	if sharing := len(team.sharing); team.width() > sharing {
		return nil, fmt.Errorf("component %q sets %s, so its %d tasks need a worker each, and the topology has %d; raise %s or lower the component's parallelism",
			team.widest.Name, keyApart, team.width(), sharing, keyWorkers)
	}
	return team, nil
}

// workerCount leaves out a worker that the topology master has to itself.
func workerCount(components []state.Component, wanted int) int {
	tasks := 0
	for _, c := range components {
		if c.Name != state.MasterComponent {
			tasks += len(c.Tasks)
		}
	}
	return min(max(wanted, 1), tasks)
}

func (t *roster) addComponents(components []state.Component, byName map[string]*component) {
	made := make([]component, len(components))
	t.components = make([]*component, len(components))
	for i, given := range components {
		c := &made[i]
		c.Component, c.index, c.loose = given, i, given.Tasks
		if !slices.IsSorted(c.loose) {
			c.loose = slices.Sorted(slices.Values(c.loose))
		}
		// A single task is apart wherever it runs.
		c.Apart = c.Apart && len(c.Tasks) > 1
		if c.Apart && len(c.Tasks) > t.width() {
			t.widest = c
		}
		byName[c.Name], t.components[i] = c, c
	}
	for _, c := range t.components {
		for _, name := range c.Inputs {
			if input := byName[name]; input != nil && !input.system() && !c.system() {
				c.linked, input.linked = append(c.linked, input), append(input.linked, c)
			}
		}
	}
}

func (c *component) system() bool { return strings.HasPrefix(c.Name, "__") }

// addPinned gives a pinned worker each component's lowest tasks, as stock does.
// One that finds none left, as after scaling in, is no longer a worker.
func (t *roster) addPinned(pin state.PinnedWorker, byName map[string]*component, rules state.Rules) error {
	isPinnedHost := func(host string) bool { return hostKey(host) == hostKey(pin.Host) }
	if pin.Host != "" && len(rules.Hosts) > 0 && !slices.ContainsFunc(rules.Hosts, isPinnedHost) {
		return fmt.Errorf("names host %q, which %s rules out; list it there or name another", pin.Host, keyHosts)
	}
	w := &worker{size: pin.Size, pin: &pin}
	for _, name := range slices.Sorted(maps.Keys(pin.Tasks)) {
		c := byName[name]
		if c == nil {
			return fmt.Errorf("names component %q, which the topology does not have; use the id given to setSpout or setBolt", name)
		}
		count := min(pin.Tasks[name], len(c.loose))
		if c.Apart && count > 1 {
			return fmt.Errorf("takes %d tasks of component %q, which sets %s; give it one", count, name, keyApart)
		}
		if count > 0 {
			w.fix(c, count)
		}
	}
	if !w.plain() {
		w.alone = rules.OwnMaster != nil && len(w.fixed) == 1 && w.fixed[byName[state.MasterComponent]] > 0
		t.workers = append(t.workers, w)
	}
	return nil
}

func (w *worker) fix(c *component, count int) {
	if w.fixed == nil {
		w.fixed = map[*component]int{}
	}
	w.fixed[c] = count
	w.tasks, c.loose = append(w.tasks, c.loose[:count]...), c.loose[count:]
	if c.Apart {
		w.apart = append(w.apart, c)
	}
}

// width is the least number of supervisors that the topology must span.
func (t *roster) width() int {
	if t.widest == nil {
		return 0
	}
	return len(t.widest.Tasks)
}

package scheduler

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

const masterTask = 1

var standard = state.WorkerSize{HeapBytes: 2 << 30, VCores: 1}

// request is a chain of components c0, c1 and so on, with one acker.
func request(workers int, tasks ...int) Request {
	r := Request{Rules: state.Rules{Workers: workers, Size: standard}}
	next := 3
	for i, count := range tasks {
		c := state.Component{Name: fmt.Sprint("c", i), Tasks: series(next, count)}
		if i > 0 {
			c.Inputs = []string{fmt.Sprint("c", i-1)}
		}
		r.Components, next = append(r.Components, c), next+count
	}
	r.Components = append(r.Components,
		state.Component{Name: state.AckerComponent, Tasks: []int{2}},
		state.Component{Name: state.MasterComponent, Tasks: []int{masterTask}})
	return r
}

func series(first, count int) (run []int) {
	for i := range count {
		run = append(run, first+i)
	}
	return run
}

// fleet has supervisor sN on host hN, with room for some standard workers.
func fleet(supervisors, seats int) (offers []Offer) {
	for i := range supervisors {
		offers = append(offers, Offer{
			Supervisor: fmt.Sprint("s", i), Host: fmt.Sprint("h", i),
			Free: footprint.Container(int64(seats)*2432+640, 16, 0), Ports: series(7000, 16),
		})
	}
	return offers
}

func remaining(offers []Offer, workers []state.Worker) []Offer {
	offers = slices.Clone(offers)
	for i := range offers {
		for _, w := range workers {
			if o := &offers[i]; o.Supervisor == w.Supervisor {
				o.Free = o.Free.Minus(w.Size.Share())
				o.Ports = slices.DeleteFunc(slices.Clone(o.Ports), func(p int) bool { return p == w.Port })
			}
		}
	}
	return offers
}

func common[T comparable](a, b []T) int {
	return len(slices.DeleteFunc(slices.Clone(a), func(v T) bool { return !slices.Contains(b, v) }))
}

func perSupervisor(workers []state.Worker, tasks []int) map[string]int {
	counts := map[string]int{}
	for _, w := range workers {
		if count := common(w.Tasks, tasks); count > 0 {
			counts[w.Supervisor] += count
		}
	}
	return counts
}

func slots(workers []state.Worker) (names []string) {
	for _, w := range workers {
		names = append(names, fmt.Sprintf("%s:%d", w.Supervisor, w.Port))
	}
	return names
}

func mustPlace(t testing.TB, r Request, offers []Offer) []state.Worker {
	t.Helper()
	workers, err := Place(r, offers)
	if err != nil {
		t.Fatal(err)
	}
	return workers
}

func wantSlots(t *testing.T, workers []state.Worker, want string) {
	t.Helper()
	if got := strings.Join(slots(workers), " "); got != want {
		t.Errorf("slots are %s, want %s", got, want)
	}
}

func TestSpreadTakesHostsThenSupervisorsThenMemory(t *testing.T) {
	offers := fleet(3, 4)
	offers[1].Host = "H0"
	offers[1].Free.MemoryMiB *= 4
	wantSlots(t, mustPlace(t, request(4, 8), offers), "s1:7000 s2:7000 s0:7000 s2:7001")
}

func TestPackFillsTheFullestSupervisorThatFits(t *testing.T) {
	offers := fleet(4, 4)
	offers[0].Free.MemoryMiB, offers[2].Free.MemoryMiB = 1000, 5000
	r := request(4, 8)
	r.Rules.Strategy = "pack"
	wantSlots(t, mustPlace(t, r, offers), "s2:7000 s2:7001 s1:7000 s1:7001")

	r.Components = request(4, 3, 8).Components
	r.Components[0].Apart = true
	wantSlots(t, mustPlace(t, r, offers), "s2:7000 s2:7001 s1:7000 s3:7000")
}

func TestStayingApartComesBeforeBalance(t *testing.T) {
	r, offers := request(4, 2, 2, 2), fleet(2, 3)
	offers[1].Ports = offers[1].Ports[:1]
	for i := range 3 {
		r.Components[i].Apart = true
	}
	workers := mustPlace(t, r, offers)
	wantSlots(t, workers, "s0:7000 s1:7000 s0:7001 s0:7002")
	checkRules(t, r, workers)
}

func TestConnectedTasksShareAWorkerWhenAllElseIsEqual(t *testing.T) {
	r := request(2, 1, 1, 1)
	holder := holders(mustPlace(t, r, fleet(2, 1)))
	if holder[5] != holder[4] {
		t.Errorf("c2 is not with c1, which it reads: %v", holder)
	}
}

func TestPinnedSlotIsUsedOrFallsBack(t *testing.T) {
	for want, pin := range map[string]state.PinnedWorker{
		"s1:7005": {Host: "H1", Port: 7005},
		"s1:7000": {Host: "h1", Port: 6900},
		"s2:7003": {Supervisor: "s2", Port: 7003},
		"s0:7000": {Supervisor: "gone"},
	} {
		r := request(2, 2, 8)
		pin.Size, pin.Tasks = standard, map[string]int{"c0": 2}
		r.Rules.Pinned = []state.PinnedWorker{pin}
		workers := mustPlace(t, r, fleet(3, 2))
		wantSlots(t, workers[:1], want)
		if tasks := workers[0].Tasks; len(tasks) != 6 || common(tasks, []int{3, 4}) != 2 {
			t.Errorf("the pinned worker has %v, want c0 topped up to six tasks", tasks)
		}
	}
}

func TestRescalingMovesOnlyTheTasksThatItMust(t *testing.T) {
	for _, c := range []struct {
		name  string
		next  Request
		moved int
	}{
		{"more workers", request(6, 12, 10), 8},
		{"fewer workers", request(3, 12, 10), 6},
		{"more tasks", request(4, 12, 15), 0},
	} {
		offers := fleet(6, 2)
		c.next.Previous = mustPlace(t, request(4, 12, 10), offers)
		workers := mustPlace(t, c.next, offers)
		holder, moved := holders(workers), 0
		for task, i := range holders(c.next.Previous) {
			if workers[holder[task]].Slot != c.next.Previous[i].Slot {
				moved++
			}
		}
		if moved != c.moved {
			t.Errorf("%s: %d tasks moved, want %d", c.name, moved, c.moved)
		}
	}
}

func TestShortfallNamesTheConstraintAndTheRemedy(t *testing.T) {
	for _, c := range []struct {
		constraint Constraint
		unplaced   int
		change     func(*Request, *Offer)
		text       string
	}{
		{Memory, 2, func(*Request, *Offer) {},
			"2 of 5 workers do not fit: each needs 2432 MiB (2048 heap + 384 overhead) and the most that a supervisor has free is 640 MiB; " +
				"add supervisors with `jstorm-yarn cluster resize`, or lower topology.workers or worker.memory.size"},
		{VirtualMemory, 4, func(_ *Request, o *Offer) { o.Free.VirtualMiB = 4000 }, "is 868 MiB; add supervisors with `jstorm-yarn cluster resize`, or raise yarn.nodemanager.vmem-pmem-ratio"},
		{VCores, 3, func(_ *Request, o *Offer) { o.Free.VCores = 2 }, "worker.cpu.slot.num"},
		{Ports, 4, func(_ *Request, o *Offer) { o.Ports = o.Ports[:1] }, "needs a port"},
		{Hosts, 5, func(r *Request, _ *Offer) { r.Rules.Hosts = []string{"x"} }, `no supervisor on hosts ["x"]`},
		{Hosts, 1, func(r *Request, _ *Offer) {
			r.Rules.Workers, r.Rules.Pinned = 2, []state.PinnedWorker{{Host: "x", Size: standard, Tasks: map[string]int{"c0": 1}}}
		}, `1 of 2 workers does not fit: no supervisor on host "x"`},
		{Apart, 1, func(r *Request, _ *Offer) { r.Rules.Workers, r.Components[0].Apart = 3, true }, `"c0" sets task.on.differ.node, so its 2 tasks`},
		{Contradiction, 0, func(r *Request, _ *Offer) { r.Components[1].Apart = true }, "raise topology.workers"},
	} {
		r, offers := request(5, 2, 8), fleet(1, 3)
		c.change(&r, &offers[0])
		_, err := Place(r, offers)
		short, ok := errors.AsType[*Shortfall](err)
		if !ok || short.Constraint != c.constraint || len(short.Unplaced) != c.unplaced || !strings.Contains(err.Error(), c.text) {
			t.Errorf("want %s for %d workers, saying %q; got %#v", c.constraint, c.unplaced, c.text, err)
		}
	}
}

func TestMovePrefersAnotherSupervisorAndMovesWhatFits(t *testing.T) {
	r, offers := request(3, 6), fleet(3, 1)
	r.Previous = mustPlace(t, r, offers)
	offers[0].Free.MemoryMiB += 2432
	free := remaining(offers, r.Previous)

	workers, stuck := Move(r, []int{0, 1}, free)
	wantSlots(t, workers, "s0:7001 s1:7000 s2:7000")
	if stuck == nil || !strings.HasPrefix(stuck.Error(), "1 of 2 workers does not fit: it needs 2432 MiB") {
		t.Errorf("stuck is %v", stuck)
	}

	free[0].Free.MemoryMiB, free[2].Free.MemoryMiB = 9000, 2432
	workers, _ = Move(r, []int{0}, free)
	wantSlots(t, workers, "s2:7001 s1:7000 s2:7000")

	if _, stuck = Move(r, []int{3}, free); stuck == nil {
		t.Error("moved a worker that does not exist")
	}
}

func BenchmarkPlace(b *testing.B) {
	offers := fleet(2000, 8)
	for _, c := range []struct {
		name, strategy              string
		workers, components, before int
	}{
		{"100 workers", "spread", 100, 10, 0},
		{"1000 workers", "spread", 1000, 10, 0},
		{"1000 workers packed", "pack", 1000, 10, 0},
		{"1000 workers 200 components", "spread", 1000, 200, 0},
		{"1000 workers from 500", "spread", 1000, 10, 500},
		{"1000 workers unchanged", "spread", 1000, 10, 1000},
	} {
		b.Run(c.name, func(b *testing.B) {
			tasks := slices.Repeat([]int{10 * c.workers / c.components}, c.components)
			r := request(c.workers, tasks...)
			r.Rules.Strategy = c.strategy
			if c.before > 0 {
				r.Previous = mustPlace(b, request(c.before, tasks...), offers)
			}
			for b.Loop() {
				mustPlace(b, r, offers)
			}
		})
	}
}

func BenchmarkMove10Of1000(b *testing.B) {
	r, offers := request(1000, 5000, 5000), fleet(2000, 8)
	r.Previous = mustPlace(b, r, offers)
	offers = remaining(offers, r.Previous)
	for b.Loop() {
		if _, stuck := Move(r, series(0, 10), offers); stuck != nil {
			b.Fatal(stuck)
		}
	}
}

package scheduler

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

func drawOffers(t *rapid.T) []Offer {
	var offers []Offer
	for i := range rapid.IntRange(0, 9).Draw(t, "supervisors") {
		offers = append(offers, Offer{
			Supervisor: fmt.Sprint("s", i),
			Host:       rapid.SampledFrom([]string{"a", "A", "b", "c", "d"}).Draw(t, "host"),
			Free: footprint.Container(rapid.Int64Range(1, 16).Draw(t, "GiB")*1024,
				rapid.IntRange(1, 8).Draw(t, "vcores"), rapid.SampledFrom([]float64{0, 1.1, 2.1}).Draw(t, "ratio")),
			Ports: series(7000+10*i, rapid.SampledFrom([]int{8, 4, 2, 1, 0}).Draw(t, "ports")),
		})
	}
	return offers
}

func drawSize(t *rapid.T) state.WorkerSize {
	return state.WorkerSize{HeapBytes: rapid.Int64Range(1, 6).Draw(t, "heap") << 29, VCores: rapid.IntRange(1, 2).Draw(t, "cpu")}
}

// drawRequest adds pins, hosts and components that stay apart only if fussy.
func drawRequest(t *rapid.T, fussy bool) Request {
	r := request(rapid.IntRange(1, 9).Draw(t, "workers"), rapid.SliceOfN(rapid.IntRange(0, 12), 1, 5).Draw(t, "tasks")...)
	r.Rules.Size = drawSize(t)
	r.Rules.Strategy = rapid.SampledFrom([]string{"spread", "pack"}).Draw(t, "strategy")
	if rapid.Bool().Draw(t, "own master") {
		r.Rules.OwnMaster = new(drawSize(t))
	}
	if !fussy {
		return r
	}
	r.Rules.Hosts = rapid.SampledFrom([][]string{nil, nil, {"a", "B", "c"}}).Draw(t, "hosts")
	for i, c := range r.Components {
		r.Components[i].Apart = len(c.Tasks) <= min(4, r.Rules.Workers) && rapid.Bool().Draw(t, "apart")
	}
	for range rapid.IntRange(0, min(2, r.Rules.Workers)).Draw(t, "pins") {
		r.Rules.Pinned = append(r.Rules.Pinned, state.PinnedWorker{
			Host:       rapid.SampledFrom([]string{"", "a", "B"}).Draw(t, "pinned host"),
			Supervisor: rapid.SampledFrom([]string{"", "s1", "gone"}).Draw(t, "pinned supervisor"),
			Port:       rapid.SampledFrom([]int{0, 7000, 7011}).Draw(t, "pinned port"),
			Size:       drawSize(t),
			Tasks:      map[string]int{rapid.SampledFrom(r.Components).Draw(t, "pinned").Name: rapid.SampledFrom([]int{1, 1, 5}).Draw(t, "count")},
		})
	}
	return r
}

// tryPlace gives nil for a shortfall, and checks any placement.
func tryPlace(t *rapid.T, r Request, offers []Offer) []state.Worker {
	before := state.Encode([]any{r, offers})
	workers, err := Place(r, offers)
	if !slices.Equal(before, state.Encode([]any{r, offers})) {
		t.Fatal("Place changed its inputs")
	}
	if err != nil {
		short, ok := errors.AsType[*Shortfall](err)
		if !ok || workers != nil || (len(short.Unplaced) == 0) != (short.Constraint == Contradiction) {
			t.Fatalf("got %v with error %#v", workers, err)
		}
		return nil
	}
	checkRoom(t, workers, offers)
	checkRules(t, r, workers)
	return workers
}

func checkRoom(t rapid.TB, workers []state.Worker, offers []Offer) {
	for _, o := range remaining(offers, workers) {
		if !o.Free.Holds(footprint.Resources{}) {
			t.Fatalf("%s is over-committed: %+v", o.Supervisor, o.Free)
		}
	}
	taken := map[state.Slot]bool{}
	for _, w := range workers {
		offered := slices.ContainsFunc(offers, func(o Offer) bool {
			return o.Supervisor == w.Supervisor && o.Host == w.Host && slices.Contains(o.Ports, w.Port)
		})
		if !offered || taken[w.Slot] {
			t.Fatalf("slot %v is not free", w.Slot)
		}
		taken[w.Slot] = true
	}
}

func checkRules(t rapid.TB, r Request, workers []state.Worker) {
	var want, got []int
	for _, w := range workers {
		got = append(got, w.Tasks...)
		allowed := slices.ContainsFunc(r.Rules.Hosts, func(h string) bool { return strings.EqualFold(h, w.Host) })
		if len(w.Tasks) == 0 || len(r.Rules.Hosts) > 0 && !allowed {
			t.Fatalf("%+v is empty or on the wrong host", w)
		}
	}
	holder := holders(workers)
	for _, c := range r.Components {
		want = append(want, c.Tasks...)
		if on := perSupervisor(workers, c.Tasks); c.Apart && len(on) != len(c.Tasks) {
			t.Fatalf("%s is not apart: %v", c.Name, on)
		}
		left := c.Tasks
		for _, pin := range r.Rules.Pinned {
			count := min(pin.Tasks[c.Name], len(left))
			for _, task := range left[:count] {
				w := workers[holder[task]]
				if holder[task] != holder[left[0]] || w.Size != pin.Size || pin.Host != "" && !strings.EqualFold(pin.Host, w.Host) {
					t.Fatalf("task %d is in %+v against %+v", task, w, pin)
				}
			}
			left = left[count:]
		}
		if c.Name == state.MasterComponent && r.Rules.OwnMaster != nil && len(left) > 0 {
			if w := workers[holder[left[0]]]; len(w.Tasks) != 1 || w.Size != *r.Rules.OwnMaster {
				t.Fatalf("the topology master is in %+v", w)
			}
		}
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Fatalf("placed tasks %v, want %v", got, want)
	}
}

// checkEven is for requests with no pins and no components that stay apart.
func checkEven(t rapid.TB, r Request, workers []state.Worker) {
	if r.Rules.OwnMaster != nil {
		workers = slices.DeleteFunc(slices.Clone(workers), func(w state.Worker) bool { return w.Tasks[0] == masterTask })
	}
	all := []int{}
	for _, c := range r.Components {
		all = append(all, c.Tasks...)
	}
	if want := min(r.Rules.Workers, len(all)-1); len(workers) != want {
		t.Fatalf("%d workers share the tasks, want %d", len(workers), want)
	}
	for _, c := range append(slices.Clone(r.Components), state.Component{Name: "the whole", Tasks: all}) {
		var counts []int
		for _, w := range workers {
			counts = append(counts, common(w.Tasks, c.Tasks))
		}
		if slices.Max(counts)-slices.Min(counts) > 1 {
			t.Fatalf("%s is uneven: %v", c.Name, counts)
		}
	}
}

func TestPlacementsObeyTheRulesAndAreStable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var previous []state.Worker
		for range 3 {
			r, offers := drawRequest(t, true), drawOffers(t)
			r.Previous = previous
			workers := tryPlace(t, r, offers)
			if shuffled := tryPlace(t, r, rapid.Permutation(offers).Draw(t, "order")); !reflect.DeepEqual(shuffled, workers) {
				t.Fatalf("the order of offers changed %v to %v", workers, shuffled)
			}
			if workers == nil {
				continue
			}
			previous, r.Previous = workers, workers
			if team, _ := newRoster(r.Components, r.Rules); len(workers) < len(team.workers) && team.widest != nil {
				continue // Staying apart left a worker idle; another slot may suit it.
			}
			if again := tryPlace(t, r, offers); !reflect.DeepEqual(again, workers) {
				t.Fatalf("placing again changed %v to %v", workers, again)
			}
		}
	})
}

func TestTasksStayEvenThroughAnyChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var previous []state.Worker
		for range 3 {
			r := drawRequest(t, false)
			r.Previous = previous
			if workers := tryPlace(t, r, drawOffers(t)); workers != nil {
				checkEven(t, r, workers)
				previous = workers
			}
		}
	})
}

func TestPlaceFailsOnlyWhenNothingFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, offers := drawRequest(t, false), drawOffers(t)
		holdsPlain := func(offers []Offer) bool {
			seats := 0
			for _, o := range offers {
				for range o.Ports {
					if o.Free = o.Free.Minus(r.Rules.Size.Share()); o.Free.Holds(footprint.Resources{}) {
						seats++
					}
				}
			}
			return seats >= workerCount(r.Components, r.Rules.Workers)
		}
		possible := holdsPlain(offers)
		if size := r.Rules.OwnMaster; size != nil {
			possible = slices.ContainsFunc(offers, func(o Offer) bool {
				return len(o.Ports) > 0 && o.Free.Holds(size.Share()) &&
					holdsPlain(remaining(offers, []state.Worker{{Slot: state.Slot{Supervisor: o.Supervisor, Port: o.Ports[0]}, Size: *size}}))
			})
		}
		if placed := tryPlace(t, r, offers) != nil; placed != possible {
			t.Fatalf("placed is %v, possible is %v", placed, possible)
		}
	})
}

func TestAComponentIsEvenOverEqualSupervisors(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		supervisors, each := rapid.IntRange(1, 5).Draw(t, "supervisors"), rapid.IntRange(1, 4).Draw(t, "each")
		r := request(supervisors*each, rapid.SliceOfN(rapid.IntRange(5, 30), 4, 6).Draw(t, "tasks")...)
		workers := tryPlace(t, r, fleet(supervisors, 4))
		for _, c := range r.Components {
			for supervisor, count := range perSupervisor(workers, c.Tasks) {
				if even := len(c.Tasks) / supervisors; count != even && count != even+1 {
					t.Fatalf("%s has %d of the %d tasks of %s", supervisor, count, len(c.Tasks), c.Name)
				}
			}
		}
	})
}

func TestResizingKeepsEverySlotThatItCan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, offers := drawRequest(t, false), drawOffers(t)
		r.Previous = tryPlace(t, r, offers)
		r.Rules.Workers = rapid.IntRange(1, 9).Draw(t, "new workers")
		workers := tryPlace(t, r, offers)
		if r.Rules.OwnMaster != nil && len(workers) > len(r.Previous) {
			return // Growing may need the room that the topology master has.
		}
		if kept := common(slots(workers), slots(r.Previous)); kept != min(len(workers), len(r.Previous)) {
			t.Fatalf("kept %d slots from %v to %v", kept, r.Previous, workers)
		}
	})
}

func TestMoveChangesOnlyTheSlotsAskedFor(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, offers := drawRequest(t, true), drawOffers(t)
		if r.Previous = tryPlace(t, r, offers); r.Previous == nil {
			return
		}
		move := rapid.SliceOf(rapid.IntRange(0, len(r.Previous)-1)).Draw(t, "move")
		offers = remaining(offers, r.Previous)
		before := state.Encode([]any{r, move, offers})
		workers, stuck := Move(r, move, offers)
		if !slices.Equal(before, state.Encode([]any{r, move, offers})) {
			t.Fatal("Move changed its inputs")
		}
		checkRules(t, r, workers)

		var moved []state.Worker
		stayed := 0
		for i, w := range workers {
			old, asked := r.Previous[i], slices.Contains(move, i)
			switch {
			case w.Size != old.Size || !slices.Equal(w.Tasks, old.Tasks) || !asked && w.Slot != old.Slot:
				t.Fatalf("worker %d went from %+v to %+v", i, old, w)
			case w.Slot != old.Slot:
				moved = append(moved, w)
			case asked:
				stayed++
			}
		}
		checkRoom(t, moved, offers)
		if short, ok := errors.AsType[*Shortfall](stuck); (stuck != nil) != (stayed > 0) || ok && len(short.Unplaced) != stayed {
			t.Fatalf("%d stayed, and stuck is %#v", stayed, stuck)
		}
	})
}

package leader_test

import (
	"slices"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/test/simulation"
)

func TestTaskLiveness(t *testing.T) {
	const master, other, another = 0, 1, 2
	silent := func(w *simulation.Worker) { w.Silent = true }
	for _, c := range []struct {
		name          string
		fault         func(*simulation.Worker)
		struck, moved []int
	}{
		{"a silent task moves only its worker", silent, []int{other}, []int{other}},
		{"a silent topology master moves nothing", silent, []int{master}, nil},
		{"a topology master that hears nobody is moved itself", silent, []int{other, another}, []int{master}},
		{"a crash loop moves nothing", func(w *simulation.Worker) { w.Crashing = true }, []int{other}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := simulation.New(t, sized(3, 3))
			workers := slices.Clone(run(t, w, "a", 3))
			masterTask := w.Topology("a").Tasks(state.MasterComponent)[0]
			i := slices.IndexFunc(workers, func(w state.Worker) bool { return slices.Contains(w.Tasks, masterTask) })
			workers[master], workers[i] = workers[i], workers[master]
			moved := func() (moved []int) {
				for i, old := range workers {
					if !slices.ContainsFunc(w.Topology("a").Workers, func(w state.Worker) bool { return w.Slot == old.Slot }) {
						moved = append(moved, i)
					}
				}
				return moved
			}

			for _, i := range c.struck {
				c.fault(w.Worker(workers[i].Slot))
			}
			start := w.Now()
			w.Await("a move, or long enough", 11*simulation.TaskTimeout, func() bool {
				return moved() != nil || w.Now().Sub(start) > 10*simulation.TaskTimeout
			})
			if !slices.Equal(moved(), c.moved) {
				t.Errorf("moved workers %v, want %v\n%s", moved(), c.moved, w.Trace())
			}
		})
	}
}

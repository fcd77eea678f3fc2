package leader_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/admin"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/test/simulation"
)

// upgrade rolls out a release, and lists the roles in the order that they took it.
func upgrade(t *testing.T, w *simulation.World, release string) (order []state.Role) {
	t.Helper()
	must(t, w.Leader().Upgrade(admin.Upgrade{Release: simulation.Release(release)}))
	took := map[string]bool{}
	w.Await("the rollout's end", time.Minute, func() bool {
		for _, c := range w.Containers(state.Master, state.Standby, state.Supervisor) {
			if c.Release == release && !took[c.ID] {
				took[c.ID], order = true, append(order, c.Role)
			}
		}
		return !w.Observed().Wanted.Rollout.Rolling
	})
	w.Settle()
	return order
}

func TestARolloutTakesAStandbyFirstAndTheLeaderLast(t *testing.T) {
	// The master is the first to run, so it leads.
	w := simulation.New(t, sized(2, 2))
	slot := run(t, w, "a", 1)[0].Slot
	worker := w.Worker(slot)
	if got, want := upgrade(t, w, "new"), []state.Role{state.Standby, state.Supervisor, state.Supervisor, state.Master}; !slices.Equal(got, want) {
		t.Errorf("the order was %v, want %v", got, want)
	}
	if w.Worker(slot) != worker {
		t.Error("the upgrade replaced a worker")
	}
}

func TestARolloutTurnsBackAtTheFirstFailure(t *testing.T) {
	w := simulation.New(t, sized(2, 2))
	w.BreakRelease("new", state.Supervisor)
	if got := upgrade(t, w, "new"); !slices.Equal(got, []state.Role{state.Standby}) {
		t.Errorf("the release reached %v", got)
	}
	if r := w.Observed().Wanted.Rollout; r.Release.ID() != simulation.FirstRelease || !strings.Contains(r.Failure, "it cannot start") {
		t.Errorf("the rollout ended as %+v", r)
	}
}

func TestASecondUpgradeIsRefusedDuringARollout(t *testing.T) {
	l := simulation.New(t, sized(1, 1)).Leader()
	must(t, l.Upgrade(admin.Upgrade{Release: simulation.Release("new")}))
	if err := l.Upgrade(admin.Upgrade{Release: simulation.Release("newer")}); err == nil || !strings.Contains(err.Error(), "under way") {
		t.Errorf("got %v", err)
	}
}

package leader

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/scheduler"
)

// growthPatience is how long a rebalance keeps a topology paused while it waits
// for supervisors.
const growthPatience = 5 * time.Minute

// phantoms stand for supervisors that do not exist yet.
func (l *Leader) phantoms(count int, shape state.Shape) (offers []scheduler.Offer) {
	free := footprint.Container(shape.MemoryMiB, shape.VCores, l.config.VirtualRatio).Minus(footprint.Control)
	for i := range count {
		offer := scheduler.Offer{Supervisor: fmt.Sprint("new-", i), Host: fmt.Sprint("new-", i), Free: free}
		for port := range shape.VCores {
			offer.Ports = append(offer.Ports, port+1)
		}
		offers = append(offers, offer)
	}
	return offers
}

// wanting lists, oldest first, the topologies that have asked for room and not
// yet been given it.
func (l *Leader) wanting() []*state.Topology {
	var wanting []*state.Topology
	for _, t := range l.View().Topologies {
		if t.Status != state.Killed && (t.Waiting != "" || t.Rebalance != nil && t.Rebalance.Applied.IsZero()) {
			wanting = append(wanting, t)
		}
	}
	slices.SortFunc(wanting, state.OldestFirst)
	return wanting
}

// present counts the serving supervisors that have registered.
func (l *Leader) present() (count int) {
	for _, c := range l.serving() {
		if _, registered := l.View().Daemons[c.ID]; registered {
			count++
		}
	}
	return count
}

// satisfied rehearses, with some more supervisors, what each topology wants,
// and returns those that get it.
func (l *Leader) satisfied(wanting []*state.Topology, more int) (satisfied []*state.Topology) {
	view := l.View()
	offers := append(l.offers(nil, false), l.phantoms(more, view.Wanted.Size.Shape)...)
	evicted := l.evictions(l.config.Now())
	for _, t := range wanting {
		var err error
		switch {
		case t.Rebalance != nil && t.Rebalance.Applied.IsZero():
			err = rehearsePlace(t.Rebalance.Plan, t.Workers, offers)
		case len(t.Workers) == 0:
			err = rehearsePlace(t.Plan, nil, offers)
		default:
			err = rehearseMove(t, func(supervisor string) bool { return evicted[supervisor].why != "" }, offers)
		}
		if err == nil {
			satisfied = append(satisfied, t)
		}
	}
	return satisfied
}

// rehearsePlace takes from offers the room for a plan, in place of some workers.
func rehearsePlace(plan state.Plan, replaced []state.Worker, offers []scheduler.Offer) error {
	take(offers, replaced, footprint.Resources.Plus)
	workers, err := scheduler.Place(scheduler.Request{Components: plan.Components, Rules: plan.Rules}, offers)
	if err != nil {
		workers = replaced
	}
	take(offers, workers, footprint.Resources.Minus)
	return err
}

// headroom is how many supervisors may yet be added to those that are present.
func (l *Leader) headroom() int { return max(0, l.View().Wanted.Size.Max-l.present()) }

// growthWouldPlace reports whether a new or a rebalancing topology will fit,
// after those that came before it, once the cluster has grown as far as it may.
func (l *Leader) growthWouldPlace(t *state.Topology) bool {
	before := slices.DeleteFunc(l.wanting(), func(other *state.Topology) bool { return other.ID == t.ID })
	return l.headroom() > 0 && slices.Contains(l.satisfied(append(before, t), l.headroom()), t)
}

// demand is the fewest supervisors that give every topology what can be given,
// or zero if none wants anything.
func (l *Leader) demand() (count int, first *state.Topology) {
	wanting := l.wanting()
	if len(wanting) == 0 || l.headroom() == 0 {
		return 0, nil
	}
	if wanting = l.satisfied(wanting, l.headroom()); len(wanting) == 0 {
		return 0, nil
	}
	more := sort.Search(l.headroom(), func(more int) bool { return len(l.satisfied(wanting, more)) == len(wanting) })
	return l.present() + more, wanting[0]
}

func waitingForGrowth(shortfall error) string {
	reason, _, _ := strings.Cut(shortfall.Error(), "; ") // the remedy that follows is ours to apply
	return "waiting for YARN to grant more supervisors: " + reason
}

func (l *Leader) noteWaiting(t *state.Topology, shortfall error) error {
	next := *t
	if next.Waiting = waitingForGrowth(shortfall); t.Waiting != "" {
		return nil
	}
	return l.store(t, &next, "%s", next.Waiting)
}

// placeWaiting gives a topology that waited for supervisors its first workers.
func (l *Leader) placeWaiting(t *state.Topology) error {
	if len(t.Workers) > 0 || t.Status == state.Killed || t.Rebalance != nil {
		return nil
	}
	workers, err := scheduler.Place(scheduler.Request{Components: t.Components, Rules: t.Rules}, l.offers(nil, false))
	if err != nil {
		return l.noteWaiting(t, err)
	}
	next := t.Placed(workers)
	next.Waiting = ""
	err = l.store(t, next, "placed on %d workers, after waiting %s", len(workers), l.config.Now().Sub(t.Submitted).Round(time.Millisecond))
	if _, tooLarge := errors.AsType[*zkstate.TooLargeError](err); tooLarge {
		return l.store(t, nil, "removed, because it cannot be placed: %v", err)
	}
	return err
}

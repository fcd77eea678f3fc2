package scheduler

import (
	"cmp"
	"slices"

	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

// seating finds a slot for each worker of a roster.
type seating struct {
	*pool
	team     *roster
	previous []state.Worker
	// order gives the index of each previous slot.
	order       map[state.Slot]int
	pinnedPorts map[int]bool
	plainShare  footprint.Resources

	// spanned counts the supervisors of the workers that share tasks, and
	// standing those workers that have no slot yet.
	spanned, standing int
}

// seatRoster seats the pinned workers and the topology master's, then the plain
// ones. If thrifty, the former go where they leave most room for the latter.
func seatRoster(r Request, offers []Offer, thrifty bool) (*roster, *Shortfall) {
	team, err := newRoster(r.Components, r.Rules)
	if err != nil {
		return nil, contradiction(err)
	}
	s := newSeating(team, r, offers)
	var special []*worker
	plain := make([]*worker, 0, len(team.workers))
	for _, w := range team.workers {
		if w.plain() {
			plain = append(plain, w)
		} else {
			special = append(special, w)
		}
	}
	slices.SortStableFunc(special, fussiestFirst)
	holder := holders(r.Previous)
	for _, w := range special {
		var home state.Slot
		if i, ok := holder[w.tasks[0]]; ok && (!w.alone || len(r.Previous[i].Tasks) == 1) {
			home = r.Previous[i].Slot
		}
		s.seatSpecial(w, home, thrifty)
	}
	s.seatPlain(s.keepSlots(plain))

	unplaced := slices.DeleteFunc(append(special, plain...), func(w *worker) bool { return w.node != nil })
	if len(unplaced) > 0 {
		return nil, s.shortfall(unplaced, len(team.workers), team.widest)
	}
	return team, nil
}

func newSeating(team *roster, r Request, offers []Offer) *seating {
	s := &seating{
		pool:        newPool(offers, r.Rules.Hosts, team.strategy),
		team:        team,
		previous:    r.Previous,
		order:       map[state.Slot]int{},
		pinnedPorts: map[int]bool{},
		plainShare:  r.Rules.Size.Share(),
		standing:    len(team.sharing),
	}
	for i, old := range r.Previous {
		s.order[old.Slot] = i
		if n := s.find(old.Supervisor); n != nil {
			n.occupied = n.occupied.Plus(old.Size.Share())
		}
	}
	for _, pin := range r.Rules.Pinned {
		s.pinnedPorts[pin.Port] = true
	}
	return s
}

// seatSpecial treats a pinned supervisor and port as wishes, since neither
// outlives a container.
func (s *seating) seatSpecial(w *worker, home state.Slot, thrifty bool) {
	share := w.size.Share()
	n := s.choose(w, func(n *node) (rank, bool) {
		displaced := 0
		if thrifty {
			displaced = s.plainSeats(n.Free, len(n.Ports)) - s.plainSeats(n.Free.Minus(share), len(n.Ports)-1)
		}
		return rank{
			unless(n.Supervisor == w.pin.Supervisor),
			unless(n.offers(w.pin.Port)),
			displaced,
			unless(n.Supervisor == home.Supervisor),
			unless(n.Free.Minus(n.occupied).Holds(share) && !s.spokenFor(n, s.sparePort(n))),
		}, w.alone || !s.tooNarrow(n)
	})
	switch {
	case n == nil:
	case n.offers(w.pin.Port):
		s.seat(w, n, w.pin.Port)
	case n.Supervisor == home.Supervisor && n.offers(home.Port):
		s.seat(w, n, home.Port)
	default:
		s.seat(w, n, s.sparePort(n))
	}
}

// plainSeats counts the plain workers that fit in some room.
func (s *seating) plainSeats(free footprint.Resources, ports int) int {
	each := s.plainShare
	return min(ports, int(free.MemoryMiB/each.MemoryMiB), int(free.VirtualMiB/each.VirtualMiB), free.VCores/max(each.VCores, 1))
}

// keepSlots seats plain workers in previous slots, those with most tasks
// first, and returns the workers that are left.
func (s *seating) keepSlots(plain []*worker) []*worker {
	mostTasks := func(a, b state.Worker) int { return cmp.Compare(len(b.Tasks), len(a.Tasks)) }
	previous := slices.Clone(s.previous)
	slices.SortStableFunc(previous, mostTasks)
	for _, old := range previous {
		if n := s.find(old.Supervisor); len(plain) > 0 && n != nil && n.offers(old.Port) && s.takesPlain(n) {
			s.seat(plain[0], n, old.Port)
			plain = plain[1:]
		}
	}
	return plain
}

func (s *seating) seatPlain(plain []*worker) {
	nodes := newQueue(s.nodes).ordered(func(n *node) (rank, bool) { return s.strategy.rank(n), s.takesPlain(n) })
	for _, w := range plain {
		if n, ok := nodes.best(); ok {
			s.seat(w, n, s.sparePort(n))
		}
	}
}

func (s *seating) takesPlain(n *node) bool { return n.fits(s.plainShare) && !s.tooNarrow(n) }

// tooNarrow reports whether one more worker on n would leave the topology
// spanning too few supervisors for the tasks that must stay apart.
func (s *seating) tooNarrow(n *node) bool {
	return s.spanned+s.standing <= s.team.width() && len(n.sharing) > 0
}

// sparePort avoids, if it can, the ports that other workers may yet ask for.
func (s *seating) sparePort(n *node) int {
	return n.Ports[max(0, slices.IndexFunc(n.Ports, func(port int) bool { return !s.spokenFor(n, port) }))]
}

func (s *seating) spokenFor(n *node, port int) bool {
	_, previous := s.order[state.Slot{Supervisor: n.Supervisor, Port: port}]
	return previous || s.pinnedPorts[port]
}

func (s *seating) seat(w *worker, n *node, port int) {
	n.seat(w, port)
	if !w.alone {
		if n.sharing = append(n.sharing, w); len(n.sharing) == 1 {
			s.spanned++
		}
		s.standing--
	}
	var kept bool
	if w.order, kept = s.order[w.slot()]; !kept {
		w.order = len(s.previous)
	}
}

package scheduler

import (
	"fmt"
	"slices"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

// Move gives the previous workers at the indexes in move new slots, with the
// same tasks and size, and returns all the workers in their order. The offers
// must count every previous worker's share and port as used. Workers that fit
// nowhere stay as they are, and stuck is then a *Shortfall.
func Move(r Request, move []int, offers []Offer) (workers []state.Worker, stuck error) {
	workers = slices.Clone(r.Previous)
	team, err := newRoster(r.Components, r.Rules)
	if err != nil {
		return workers, contradiction(err)
	}
	p := newPool(offers, r.Rules.Hosts, team.strategy)
	running := team.running(r.Previous, p)

	var waiting []*worker
	for _, i := range slices.Compact(slices.Sorted(slices.Values(move))) {
		if i < 0 || i >= len(running) {
			return workers, contradiction(fmt.Errorf("there is no worker %d to move: the topology has %d", i, len(running)))
		}
		waiting = append(waiting, running[i])
	}
	asked := len(waiting)
	slices.SortStableFunc(waiting, fussiestFirst)
	p.countStaying(r.Previous, move)

	// A worker that leaves may open its supervisor to one that had to stay apart.
	for before := 0; before != len(waiting); {
		before = len(waiting)
		waiting = slices.DeleteFunc(waiting, func(w *worker) bool {
			moved := p.reseat(w)
			if moved {
				workers[w.order].Slot, workers[w.order].Host = w.slot(), w.node.Host
			}
			return moved
		})
	}
	if len(waiting) > 0 {
		return workers, p.shortfall(waiting, asked, nil)
	}
	return workers, nil
}

// running describes the previous workers, and marks in p what must stay apart
// from them. A worker whose supervisor is not in p has no node.
func (t *roster) running(previous []state.Worker, p *pool) []*worker {
	running := make([]*worker, len(previous))
	for i, old := range previous {
		running[i] = &worker{size: old.Size, pin: unpinned, order: i, node: p.find(old.Supervisor)}
	}
	holder := holders(previous)
	for _, w := range t.workers {
		if w.pin.Host == "" {
			continue
		}
		if i, ok := holder[w.tasks[0]]; ok {
			running[i].pin = &state.PinnedWorker{Host: w.pin.Host}
		}
	}
	for _, c := range t.components {
		for _, task := range c.Tasks {
			if i, ok := holder[task]; ok && c.Apart {
				running[i].apart = append(running[i].apart, c)
				if n := running[i].node; n != nil {
					n.markApart(c, true)
				}
			}
		}
	}
	return running
}

// countStaying lets the strategy see the workers that do not move.
func (p *pool) countStaying(previous []state.Worker, move []int) {
	moves := make([]bool, len(previous))
	for _, i := range move {
		moves[i] = true
	}
	for i, old := range previous {
		if moves[i] {
			continue
		}
		if n := p.find(old.Supervisor); n != nil {
			n.workers++
		}
		if h := p.hosts[hostKey(old.Host)]; h != nil {
			h.workers++
		}
	}
}

// reseat does not free the worker's old share, as its process may still run.
func (p *pool) reseat(w *worker) bool {
	n := p.choose(w, func(n *node) (rank, bool) { return rank{unless(n != w.node)}, true })
	if n == nil {
		return false
	}
	if w.node != nil {
		for _, c := range w.apart {
			w.node.markApart(c, false)
		}
	}
	n.seat(w, n.Ports[0])
	return true
}

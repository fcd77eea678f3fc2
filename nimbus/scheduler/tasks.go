package scheduler

import (
	"cmp"
	"slices"
	"sort"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

// holding is the part of one component that one worker has. A component's
// tasks are alike, so balancing moves counts and the ids are settled last.
type holding struct {
	worker    *worker
	component *component
	// count includes the tasks that the rules tie to the worker.
	count int
}

func (h *holding) loose() int {
	if h.worker.plain() {
		return h.count
	}
	return h.count - h.worker.fixed[h.component]
}

// balancer shares the loose tasks among seated workers.
type balancer struct {
	workers []*worker
	tasks   int
	// spare is room for holdings, made in one piece.
	spare []holding
	// queue is ordered anew for each deal.
	queue queue[*worker]
}

// newBalancer makes room for an even share in a few large pieces, since allocating
// is most of the cost of a small placement.
func newBalancer(t *roster) *balancer {
	b, holdings := &balancer{workers: t.sharing, queue: newQueue(t.sharing)}, 0
	for _, c := range t.components {
		b.tasks += len(c.Tasks)
		holdings += min(len(c.Tasks), len(b.workers))
	}
	b.spare = make([]holding, holdings)
	lists := make([]*holding, 2*holdings+len(b.workers))
	for _, c := range t.components {
		c.holdings = carve(&lists, min(len(c.Tasks), len(b.workers)))
	}
	for _, w := range b.workers {
		w.holdings = carve(&lists, 1+holdings/len(b.workers))
	}
	return b
}

// carve takes, from the front of room, an empty list that can grow to size.
func carve[T any](room *[]T, size int) (list []T) {
	list, *room = (*room)[:0:size], (*room)[size:]
	return list
}

// shareTasks completes each worker's tasks. Unless pins or components that stay
// apart prevent it, any two workers end within one task of each other, both in
// all and for each component.
func (t *roster) shareTasks(previous []state.Worker) {
	b := newBalancer(t)
	for _, w := range t.workers {
		if w.alone {
			w.node.load += len(w.tasks)
			continue
		}
		for c, count := range w.fixed {
			b.add(w, c, count)
		}
	}
	b.restore(t.components, previous)
	// Where the rules make evenness impossible, trying again would only shuffle tasks.
	constrained := t.widest != nil || slices.ContainsFunc(b.workers, func(w *worker) bool { return !w.plain() })
	if !constrained || !t.intact(previous) {
		ordered := slices.Clone(t.components)
		slices.SortStableFunc(ordered, func(a, b *component) int {
			return cmp.Or(unless(a.Apart)-unless(b.Apart), unless(!a.system())-unless(!b.system()))
		})
		for _, c := range ordered {
			b.trim(c)
		}
		for _, c := range ordered {
			b.deal(c)
		}
	}
	b.level()
	room := make([]int, b.tasks)
	for _, w := range b.workers {
		w.tasks = append(carve(&room, w.load), w.tasks...)
	}
	for _, c := range t.components {
		c.settleTasks()
	}
}

func (b *balancer) add(w *worker, c *component, count int) *holding {
	i, held := w.find(c)
	if !held {
		if len(b.spare) == 0 {
			b.spare = make([]holding, len(b.workers))
		}
		h := &b.spare[0]
		h.worker, h.component, b.spare = w, c, b.spare[1:]
		w.holdings, c.holdings = slices.Insert(w.holdings, i, h), append(c.holdings, h)
	}
	w.holdings[i].count += count
	w.load += count
	w.node.load += count
	return w.holdings[i]
}

// find gives the place of a component among the worker's holdings.
func (w *worker) find(c *component) (index int, held bool) {
	// Components are mostly dealt in their order.
	if last := len(w.holdings) - 1; last < 0 || w.holdings[last].component.index < c.index {
		return last + 1, false
	} else if w.holdings[last].component == c {
		return last, true
	}
	return slices.BinarySearchFunc(w.holdings, c.index, func(h *holding, index int) int { return h.component.index - index })
}

func (w *worker) count(c *component) int {
	if i, held := w.find(c); held {
		return w.holdings[i].count
	}
	return 0
}

func (n *node) count(c *component) (count int) {
	for _, w := range n.sharing {
		count += w.count(c)
	}
	return count
}

// homeless counts the tasks that no worker holds yet.
func (c *component) homeless() int {
	left := len(c.loose)
	for _, h := range c.holdings {
		left -= h.loose()
	}
	return left
}

func (n *node) admits(c *component) bool { return !c.Apart || n.count(c) == 0 }

// restore puts back the tasks whose slots were kept.
func (b *balancer) restore(components []*component, previous []state.Worker) {
	if len(previous) == 0 {
		return
	}
	heirs := map[int]*worker{}
	for _, w := range b.workers {
		heirs[w.order] = w
	}
	holder := holders(previous)
	for _, c := range components {
		c.before = map[*worker][]int{}
		for _, task := range c.loose {
			i, held := holder[task]
			if w := heirs[i]; held && w != nil && w.node.admits(c) {
				b.add(w, c, 1)
				c.before[w] = append(c.before[w], task)
			}
		}
	}
}

// intact reports whether no task and no worker has come or gone.
func (t *roster) intact(previous []state.Worker) bool {
	gone := 0
	for _, old := range previous {
		gone += len(old.Tasks)
	}
	for _, c := range t.components {
		if c.homeless() > 0 {
			return false
		}
		gone -= len(c.Tasks)
	}
	return gone == 0 && len(t.workers) == len(previous)
}

// trim takes from each worker what it holds beyond an even part of c. Where the
// tasks do not divide evenly, the least loaded workers keep the odd ones.
func (b *balancer) trim(c *component) {
	if len(c.loose) == 0 {
		return
	}
	even, odd := len(c.Tasks)/len(b.workers), len(c.Tasks)%len(b.workers)
	slices.SortStableFunc(c.holdings, func(a, b *holding) int { return a.worker.load - b.worker.load })
	for _, h := range c.holdings {
		excess := h.count - even
		if excess > 0 && odd > 0 {
			excess, odd = excess-1, odd-1
		}
		if excess > 0 {
			b.add(h.worker, c, -min(excess, h.loose()))
		}
	}
}

// deal hands out the homeless tasks of c.
func (b *balancer) deal(c *component) {
	homeless := c.homeless()
	if homeless > 0 && homeless >= len(b.workers) && len(c.holdings) == 0 && !c.Apart {
		// Whatever its order, a whole round gives each worker one.
		for _, w := range b.workers {
			b.add(w, c, homeless/len(b.workers))
		}
		homeless %= len(b.workers)
	}
	if homeless > 0 {
		b.dealSingly(c, homeless)
	}
}

func (b *balancer) dealSingly(c *component, homeless int) {
	b.tally(c)
	workers := b.queue.ordered(func(w *worker) (rank, bool) {
		return rank{w.same, w.load, w.node.same, w.node.load, -w.linked, -w.node.linked}, !c.Apart || w.node.same == 0
	})
	for range homeless {
		// Seating spanned enough supervisors, so some worker is always left.
		w, _ := workers.best()
		b.add(w, c, 1)
		w.same++
		w.node.same++
	}
}

// tally counts, on a worker or a supervisor, the tasks of the component being
// dealt and of those that it is linked to.
type tally struct{ same, linked int }

func (b *balancer) tally(c *component) {
	for _, w := range b.workers {
		w.tally, w.node.tally = tally{}, tally{}
	}
	for _, h := range c.holdings {
		h.worker.same += h.count
		h.worker.node.same += h.count
	}
	for _, other := range c.linked {
		for _, h := range other.holdings {
			h.worker.linked += h.count
			h.worker.node.linked += h.count
		}
	}
}

// level moves tasks from the most to the least loaded workers while that helps.
func (b *balancer) level() {
	byLoad := slices.Clone(b.workers)
	slices.SortStableFunc(byLoad, func(a, b *worker) int { return a.load - b.load })
	firstWith := func(load int) int {
		return sort.Search(len(byLoad), func(i int) bool { return byLoad[i].load >= load })
	}
	for {
		light, heavy, c := b.nextMove(byLoad)
		if c == nil {
			return
		}
		from, to := byLoad[heavy], byLoad[light]
		// Each goes to the edge of its equals, so the order outlasts the move.
		lightEdge, heavyEdge := firstWith(to.load+1)-1, firstWith(from.load)
		byLoad[light], byLoad[lightEdge] = byLoad[lightEdge], to
		byLoad[heavy], byLoad[heavyEdge] = byLoad[heavyEdge], from
		b.add(from, c, -1)
		b.add(to, c, 1)
	}
}

func (b *balancer) nextMove(byLoad []*worker) (light, heavy int, c *component) {
	for heavy, from := range slices.Backward(byLoad) {
		if onlyFixed := from.load == len(from.tasks); onlyFixed {
			continue
		}
		for light := 0; from.load-byLoad[light].load > 1; light++ {
			if c := b.movable(from, byLoad[light]); c != nil {
				return light, heavy, c
			}
		}
	}
	return 0, 0, nil
}

// movable finds the component that is best moved between two workers, or nil.
func (b *balancer) movable(from, to *worker) *component {
	var best *component
	var bestRank rank
	for _, h := range from.holdings {
		c := h.component
		if h.loose() == 0 || from.node != to.node && !to.node.admits(c) {
			continue
		}
		movesAnyway := h.loose() > len(c.before[from])
		r := rank{to.count(c) - h.count, unless(movesAnyway), to.node.count(c) - from.node.count(c), c.index}
		if best == nil || r.compare(bestRank) < 0 {
			best, bestRank = c, r
		}
	}
	return best
}

// settleTasks turns counts into ids, leaving each task where it was if it can.
func (c *component) settleTasks() {
	moving := c.loose
	if len(c.before) > 0 {
		stays := map[int]bool{}
		for _, h := range c.holdings {
			before := c.before[h.worker]
			c.before[h.worker] = before[:min(len(before), h.loose())]
			for _, task := range c.before[h.worker] {
				stays[task] = true
			}
		}
		moving = slices.DeleteFunc(slices.Clone(moving), func(task int) bool { return stays[task] })
	}
	for _, h := range c.holdings {
		staying := c.before[h.worker]
		arriving := h.loose() - len(staying)
		h.worker.tasks = append(append(h.worker.tasks, staying...), moving[:arriving]...)
		moving = moving[arriving:]
	}
}

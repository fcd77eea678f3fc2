package scheduler

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

// pool is the supervisors that a topology may use, and what is left of them.
type pool struct {
	strategy strategy
	// allowed is the rule that narrowed the offers down to nodes, if any.
	allowed []string
	// nodes are in order of id.
	nodes []*node
	hosts map[string]*host
}

// node is a supervisor. Its counts are of this topology alone.
type node struct {
	Offer
	host *host
	// load counts tasks.
	workers, load int
	tally
	// occupied is what the previous workers take of it.
	occupied footprint.Resources
	// sharing lists its workers among which tasks are shared.
	sharing []*worker
	// apart holds the components that may have no further task here.
	apart map[*component]bool
}

type host struct{ workers int }

func hostKey(name string) string { return strings.ToLower(name) }

func newPool(offers []Offer, allowed []string, chosen strategy) *pool {
	p := &pool{strategy: chosen, allowed: allowed, nodes: make([]*node, 0, len(offers)), hosts: make(map[string]*host, len(offers))}
	for _, name := range allowed {
		p.hosts[hostKey(name)] = &host{}
	}
	// Made in one piece each, since a large cluster has thousands for every move.
	nodes, hosts := make([]node, len(offers)), make([]host, len(offers))
	for i, offer := range offers {
		key := hostKey(offer.Host)
		h := p.hosts[key]
		if h == nil {
			if len(allowed) > 0 {
				continue
			}
			h, p.hosts[key] = &hosts[i], &hosts[i]
		}
		nodes[i] = node{Offer: offer, host: h}
		p.nodes = append(p.nodes, &nodes[i])
	}
	slices.SortFunc(p.nodes, func(a, b *node) int { return strings.Compare(a.Supervisor, b.Supervisor) })
	return p
}

// find gives nil for a supervisor that is not in the pool.
func (p *pool) find(supervisor string) *node {
	if i, found := slices.BinarySearchFunc(p.nodes, supervisor, func(n *node, id string) int { return strings.Compare(n.Supervisor, id) }); found {
		return p.nodes[i]
	}
	return nil
}

// eligible lists the supervisors on the hosts that w may use.
func (p *pool) eligible(w *worker) []*node {
	if w.pin.Host == "" {
		return p.nodes
	}
	pinned := p.hosts[hostKey(w.pin.Host)]
	return slices.DeleteFunc(slices.Clone(p.nodes), func(n *node) bool { return n.host != pinned })
}

// choose finds the best supervisor for w, or nil. The strategy settles what
// prefer leaves tied, and prefer reports false to rule a supervisor out.
func (p *pool) choose(w *worker, prefer func(*node) (rank, bool)) *node {
	var best *node
	var bestRank, bestByStrategy rank
	share := w.size.Share()
	for _, n := range p.eligible(w) {
		if !n.fits(share) || n.clashes(w) {
			continue
		}
		r, ok := prefer(n)
		if !ok {
			continue
		}
		if byStrategy := p.strategy.rank(n); best == nil || cmp.Or(r.compare(bestRank), byStrategy.compare(bestByStrategy)) < 0 {
			best, bestRank, bestByStrategy = n, r, byStrategy
		}
	}
	return best
}

func (n *node) fits(share footprint.Resources) bool { return len(n.Ports) > 0 && n.Free.Holds(share) }

func (n *node) offers(port int) bool { return slices.Contains(n.Ports, port) }

func (n *node) clashes(w *worker) bool {
	return n != w.node && slices.ContainsFunc(w.apart, func(c *component) bool { return n.apart[c] })
}

func (n *node) markApart(c *component, present bool) {
	if n.apart == nil {
		n.apart = map[*component]bool{}
	}
	n.apart[c] = present
}

// seat gives w a port of n, and its share.
func (n *node) seat(w *worker, port int) {
	n.Free = n.Free.Minus(w.size.Share())
	// The offer's own list must not change.
	i := slices.Index(n.Ports, port)
	if i == 0 {
		n.Ports = n.Ports[1:]
	} else {
		n.Ports = slices.Concat(n.Ports[:i], n.Ports[i+1:])
	}
	n.workers++
	n.host.workers++
	for _, c := range w.apart {
		n.markApart(c, true)
	}
	w.node, w.port = n, port
}

// fussiestFirst orders workers so that those with the least choice choose first.
func fussiestFirst(a, b *worker) int {
	fuss := func(w *worker) rank {
		return rank{unless(w.pin.Host != ""), unless(w.pin.Supervisor != ""), unless(w.pin.Port != 0), -int(w.size.Share().MemoryMiB)}
	}
	return fuss(a).compare(fuss(b))
}

// holders maps each task to the index of its worker.
func holders(workers []state.Worker) map[int]int {
	index := map[int]int{}
	for i, w := range workers {
		for _, task := range w.Tasks {
			index[task] = i
		}
	}
	return index
}

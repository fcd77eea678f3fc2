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
	nodes   []*node
	byID    map[string]*node
	hosts   map[string]*host
}

// node is a supervisor. Its counts are of this topology alone.
type node struct {
	Offer
	host    *host
	workers int
	// apart holds the components that may have no further task here.
	apart map[*component]bool
}

type host struct {
	nodes   []*node
	workers int
}

func hostKey(name string) string { return strings.ToLower(name) }

func newPool(offers []Offer, allowed []string, chosen strategy) *pool {
	p := &pool{
		strategy: chosen,
		allowed:  allowed,
		byID:     make(map[string]*node, len(offers)),
		hosts:    make(map[string]*host, len(offers)),
	}
	for _, name := range allowed {
		p.hosts[hostKey(name)] = &host{}
	}
	byID := func(a, b Offer) int { return cmp.Compare(a.Supervisor, b.Supervisor) }
	for _, offer := range slices.SortedFunc(slices.Values(offers), byID) {
		h := p.hosts[hostKey(offer.Host)]
		if h == nil {
			if len(allowed) > 0 {
				continue
			}
			h = &host{}
			p.hosts[hostKey(offer.Host)] = h
		}
		n := &node{Offer: offer, host: h}
		p.nodes, h.nodes, p.byID[n.Supervisor] = append(p.nodes, n), append(h.nodes, n), n
	}
	return p
}

// eligible lists the supervisors on the hosts that w may use.
func (p *pool) eligible(w *worker) []*node {
	if w.pin.Host == "" {
		return p.nodes
	}
	if h := p.hosts[hostKey(w.pin.Host)]; h != nil {
		return h.nodes
	}
	return nil
}

// choose finds the best supervisor for w, or nil. The strategy settles what
// prefer leaves tied, and prefer reports false to rule a supervisor out.
func (p *pool) choose(w *worker, prefer func(*node) (rank, bool)) *node {
	var best *node
	var bestRank rank
	share := w.size.Share()
	for _, n := range p.eligible(w) {
		if !n.fits(share) || n.clashes(w) {
			continue
		}
		r, ok := prefer(n)
		if !ok {
			continue
		}
		if best == nil || cmp.Or(r.compare(bestRank), p.strategy.rank(n).compare(p.strategy.rank(best))) < 0 {
			best, bestRank = n, r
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
	n.Ports = slices.DeleteFunc(slices.Clone(n.Ports), func(p int) bool { return p == port })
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

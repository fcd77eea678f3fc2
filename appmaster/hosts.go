package appmaster

import (
	"cmp"
	"maps"
	"slices"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

// hostPicker spreads the asks of one role over YARN's nodes, which a scheduler
// would not do: it takes a host that is merely preferred as a hint.
type hostPicker struct {
	role  state.Role
	size  yarnclient.Resource
	nodes []yarnclient.Node
	// peers counts, by host, the containers that a new one should keep away from.
	peers map[string]int
	pins  map[string]int
	racks map[string]string
}

func (p *planner) hostPicker(role state.Role) *hostPicker {
	picker := &hostPicker{role: role, size: p.sizeOf(role), peers: map[string]int{}, racks: map[string]string{}}
	for _, node := range p.nodes() {
		picker.racks[node.Host] = node.Rack
		// Under a node label most nodes are out of bounds, so YARN chooses.
		if node.State == yarnclient.NodeRunning && !p.Health.avoids(node.Host) && !p.labelled {
			picker.nodes = append(picker.nodes, node)
		}
	}
	for _, h := range p.serving(role) {
		picker.peers[h.Host]++
	}
	for _, a := range p.Asks {
		if a.Role == role {
			picker.peers[a.Host]++
		}
	}
	if role == state.Standby {
		picker.peers[p.self.Host]++
	} else {
		picker.pins = p.wanted.Pins
	}
	return picker
}

func (h *hostPicker) next() ask {
	a := ask{Ask: yarnclient.Ask{Resource: h.size}, Role: h.role}
	for _, host := range slices.Sorted(maps.Keys(h.pins)) {
		if !a.Pinned && h.peers[host] < h.pins[host] {
			a.Host, a.Pinned = host, true
		}
	}
	if !a.Pinned {
		a.Host = h.emptiest()
	}
	h.peers[a.Host]++
	a.Rack, a.Strict = h.racks[a.Host], a.Host != ""
	return a
}

// emptiest takes room on the node with the fewest peers, if any node has room.
func (h *hostPicker) emptiest() (host string) {
	free := func(n yarnclient.Node) int64 { return n.Capacity.MemoryMiB - n.Used.MemoryMiB }
	var best *yarnclient.Node
	for i, n := range h.nodes {
		if free(n) >= h.size.MemoryMiB && (best == nil ||
			cmp.Or(cmp.Compare(h.peers[n.Host], h.peers[best.Host]), cmp.Compare(free(*best), free(n)), cmp.Compare(n.ID, best.ID)) < 0) {
			best = &h.nodes[i]
		}
	}
	if best == nil {
		return ""
	}
	best.Used.MemoryMiB += h.size.MemoryMiB
	return best.Host
}

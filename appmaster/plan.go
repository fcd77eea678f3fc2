package appmaster

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/hbdir"
	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

const (
	// launchPatience covers the download of a large JDK to a busy node.
	launchPatience = 10 * time.Minute
	// spreadPeriod is how often a standby beside the master looks for another node.
	spreadPeriod = 5 * time.Minute
)

// planner brings the ledger into line with the wanted size.
type planner struct {
	*ledger
	self          state.Container
	standbySize   yarnclient.Resource
	nodeHeartbeat time.Duration
	// patience is how long a daemon may be absent before its container is replaced.
	patience time.Duration
	// nodes lists YARN's nodes. It is slow, so it is called only when there is need.
	nodes func() []yarnclient.Node
	// mayHaveWork is false only for a container that the leader has never written to.
	mayHaveWork func(yarnclient.ContainerID) bool

	wanted     state.Wanted
	absent     map[yarnclient.ContainerID]*hbdir.Silence[bool]
	nextSpread time.Time
	// silent holds when each host lost a container to silence.
	silent map[string]time.Time
}

func (p *planner) plan(observed state.Observed, now time.Time) {
	p.wanted = observed.Wanted
	p.inherit(observed.Fleet)
	p.matchDaemons(observed.Daemons, now)
	p.forgetSilence(observed.Daemons, now)
	p.readmit(now)
	removed := slices.Sorted(slices.Values(observed.Wanted.Remove))
	for _, h := range p.Held {
		if _, found := slices.BinarySearch(removed, string(h.ID)); found {
			p.drain(h, "a resize removes it")
		}
	}
	p.spreadStandbys(now)
	p.reshape()
	p.withdrawOutdatedAsks()
	p.openStalledAsks(now)
	p.converge(state.Standby, observed.Wanted.Standbys, observed.Daemons, now)
	p.converge(state.Supervisor, observed.Wanted.Supervisors, observed.Daemons, now)
	p.releaseDrained(observed)
	p.forgetOldExits(observed.Daemons)
}

// inherit carries over what only the previous attempt knew.
func (p *planner) inherit(previous state.Fleet) {
	if p.Inherited {
		return
	}
	p.Inherited = true
	if yarnclient.ContainerID(p.self.ID).Attempt().Number() == 1 {
		return
	}
	p.Ended, p.Health.Avoided = slices.Concat(previous.Ended, p.Ended), slices.Clone(previous.Avoided)
	p.remind()
	// YARN carries the blacklist over without saying what is on it.
	for _, node := range p.nodes() {
		if !p.Health.avoids(node.Host) {
			p.Outbox.Readmit = append(p.Outbox.Readmit, node.Host)
		}
	}
	for _, c := range previous.Containers {
		id := yarnclient.ContainerID(c.ID)
		told := &held{
			Container: yarnclient.Container{ID: id, Host: c.Host, Resource: yarnclient.Resource{MemoryMiB: c.MemoryMiB, VCores: c.VCores}},
			Role:      c.Role, Started: true, Seen: true, Asked: c.Asked, Draining: c.Draining,
		}
		switch h := p.find(id); {
		case h != nil:
			h.Draining, h.Asked, h.Resource = told.Draining, told.Asked, told.Resource
		case c.ID == p.self.ID || p.hasEnded(id):
		case c.Role == state.Master:
			p.release(told, "a new attempt has replaced it", false)
		case c.Seen:
			// YARN may name it late, or never if the reply that did was lost.
			p.Held = append(p.Held, told)
		}
	}
	p.record.Say(state.ClusterEvent, p.self.ID, "a new application master on %s has adopted %d containers", p.self.Host, len(p.Held))
}

// matchDaemons compares the containers with the daemons that have registered.
func (p *planner) matchDaemons(daemons map[string]state.Daemon, now time.Time) {
	strangers, ended := make(map[string]bool, len(daemons)), map[yarnclient.ContainerID]bool{}
	for id := range daemons {
		strangers[id] = true
	}
	delete(strangers, p.self.ID)
	for _, e := range p.Ended {
		ended[yarnclient.ContainerID(e.ID)] = true
	}
	for _, h := range slices.Clone(p.Held) {
		d, present := daemons[string(h.ID)]
		delete(strangers, string(h.ID))
		if present && h.Role == state.Supervisor && h.Asked == (state.Shape{}) {
			p.learnShape(h, d)
		}
		switch {
		case ended[h.ID]:
			p.Held = slices.DeleteFunc(p.Held, func(other *held) bool { return other == h })
			p.Outbox.Release = append(p.Outbox.Release, h.ID)
		case !present:
			p.awaitDaemon(h, now)
		case !h.Seen:
			h.Seen, p.Health.Stillborn = true, 0
			fallthrough
		default:
			delete(p.absent, h.ID)
		}
	}
	// After its own restart, YARN can be slow to name the survivors of an earlier
	// attempt. They must not be replaced meanwhile.
	for _, id := range slices.Sorted(maps.Keys(strangers)) {
		d := daemons[id]
		c := yarnclient.Container{ID: yarnclient.ContainerID(id), Host: d.Host, Resource: p.sizeOf(d.Role)}
		if d.Role != state.Master && !ended[c.ID] {
			p.Held = append(p.Held, &held{Container: c, Role: d.Role, Started: true, Seen: true})
		}
	}
}

// learnShape works out what an earlier attempt asked for and did not publish.
// More memory than is wanted is put down to YARN's rounding.
func (p *planner) learnShape(h *held, d state.Daemon) {
	granted := d.Capacity.Plus(footprint.Control)
	h.Resource = yarnclient.Resource{MemoryMiB: granted.MemoryMiB, VCores: granted.VCores}
	h.Asked = state.Shape{MemoryMiB: min(granted.MemoryMiB, p.wanted.Size.Shape.MemoryMiB), VCores: granted.VCores}
}

// awaitDaemon replaces a container that has been silent for too long. YARN
// would take ten minutes to notice that its node is gone.
func (p *planner) awaitDaemon(h *held, now time.Time) {
	if p.absent[h.ID] == nil {
		p.absent[h.ID] = &hbdir.Silence[bool]{}
	}
	limit := p.patience
	if !h.Seen {
		limit = launchPatience
	}
	if p.absent[h.ID].Observe(true, now) >= limit {
		delete(p.absent, h.ID)
		p.release(h, fmt.Sprintf("its daemon was out of touch with ZooKeeper for %s", limit), true)
		p.silent[h.Host] = now
		p.blame(h, now)
	}
}

// serving lists the containers of a role that are not on their way out.
func (p *planner) serving(role state.Role) (serving []*held) {
	for _, h := range p.Held {
		if h.Role == role && h.Draining == "" {
			serving = append(serving, h)
		}
	}
	return serving
}

func (p *planner) converge(role state.Role, wanted int, daemons map[string]state.Daemon, now time.Time) {
	serving := p.serving(role)
	asks := slices.DeleteFunc(slices.Clone(p.Asks), func(a ask) bool { return a.Role != role })
	surplus := len(serving) + len(asks) - wanted
	if surplus < 0 && !now.Before(p.Health.NotBefore) {
		hosts := p.hostPicker(role)
		for ; surplus < 0; surplus++ {
			a := hosts.next()
			a.Since = now
			p.ask(a)
		}
	}
	for ; surplus > 0 && len(asks) > 0; surplus-- {
		p.cancel(asks[len(asks)-1])
		asks = asks[:len(asks)-1]
	}
	if surplus > 0 {
		slices.SortFunc(serving, func(a, b *held) int { return state.EmptiestFirst(daemons, string(a.ID), string(b.ID)) })
		for _, h := range serving[:surplus] {
			p.drain(h, "the cluster has more than it wants")
		}
	}
}

func (p *planner) sizeOf(role state.Role) yarnclient.Resource {
	if role == state.Supervisor {
		return yarnclient.Resource(p.wanted.Size.Shape)
	}
	return p.standbySize
}

// reshape replaces the supervisors of an earlier shape, one at a time.
func (p *planner) reshape() {
	if slices.ContainsFunc(p.Held, func(h *held) bool { return h.Role == state.Supervisor && (h.Draining != "" || !h.Seen) }) {
		return
	}
	for _, h := range p.serving(state.Supervisor) {
		if h.Asked != p.wanted.Size.Shape && h.Asked != (state.Shape{}) {
			p.drain(h, "supervisors have a new size")
			return
		}
	}
}

// withdrawOutdatedAsks cancels those of an earlier shape.
func (p *planner) withdrawOutdatedAsks() {
	for _, a := range slices.Clone(p.Asks) {
		if a.Resource != p.sizeOf(a.Role) {
			p.cancel(a)
		}
	}
}

// spreadStandbys moves a standby off the master's node, where a new attempt may
// have joined it. The loss of that node would leave nobody to restart the master.
func (p *planner) spreadStandbys(now time.Time) {
	standbys := p.serving(state.Standby)
	if len(standbys) == 0 || now.Before(p.nextSpread) || slices.ContainsFunc(standbys, func(h *held) bool { return h.Host != p.self.Host || !h.Seen }) {
		return
	}
	p.nextSpread = now.Add(spreadPeriod)
	if host := p.hostPicker(state.Standby).next().Host; host != "" && host != p.self.Host {
		p.drain(standbys[0], "it shares a node with the master")
	}
}

func (p *planner) releaseDrained(observed state.Observed) {
	ready := 0
	for _, h := range p.serving(state.Standby) {
		if h.Seen {
			ready++
		}
	}
	for _, h := range slices.Clone(p.Held) {
		done := observed.Daemons[string(h.ID)].Drained
		if h.Role == state.Standby {
			done = ready >= observed.Wanted.Standbys
		}
		// A daemon may have registered only while this master was away, and be restarting now.
		if h.Draining != "" && (done || !h.Seen && !p.mayHaveWork(h.ID)) {
			p.release(h, "released, because "+h.Draining, false)
		}
	}
}

// forgetOldExits keeps those whose daemon is still registered, or it would be
// adopted again.
func (p *planner) forgetOldExits(daemons map[string]state.Daemon) {
	old := len(p.Ended) - keptExits
	p.Ended = slices.DeleteFunc(p.Ended, func(e state.Ended) bool {
		_, registered := daemons[e.ID]
		old--
		return old >= 0 && !registered
	})
}

package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

const (
	nodeCount = 6
	// The first safeNodes always come back, and have room for any cluster.
	safeNodes = 3
	nodeMiB   = 32 << 10
	// expiry is how long YARN takes to give up on a silent node or master.
	expiry = 10 * time.Minute
)

// YARN is a ResourceManager with its NodeManagers, and one application.
type YARN struct {
	// Requests are those with a body that took effect.
	Requests []yarnclient.AllocateRequest
	// Blacklist holds the hosts that the application avoids.
	Blacklist map[string]bool
	// FailsLaunch says where a container cannot be started.
	FailsLaunch func(host string) bool
	// Full stops all grants.
	Full bool

	w         *World
	nodes     []*node
	grants    []*grant
	serial    int
	downUntil time.Time
	// releasing holds releases of containers that no node has reported yet.
	releasing map[yarnclient.ContainerID]bool

	attempt     int
	master      *grant
	masterHeard time.Time
	registered  bool
	responseID  int32
	asks        []yarnclient.Ask
	news, last  yarnclient.AllocateReply
}

type node struct {
	yarnclient.Node
	down        bool
	silentUntil time.Time
	heard       time.Time
}

// grant is a container as YARN knows it.
type grant struct {
	yarnclient.Container
	node    *node
	attempt int
	// running is set once it has been launched.
	running *Container
	// forgotten lasts from a ResourceManager's restart until its node reports it.
	forgotten bool
	// doomed marks one that is over for the ResourceManager, but not yet for its node.
	doomed bool
}

func newYARN(w *World) *YARN {
	y := &YARN{w: w, attempt: 1, Blacklist: map[string]bool{}, releasing: map[yarnclient.ContainerID]bool{}}
	y.FailsLaunch = func(string) bool { return false }
	for i := range nodeCount {
		host := fmt.Sprint("n", i)
		y.nodes = append(y.nodes, &node{heard: w.now, Node: yarnclient.Node{
			ID: host + ":1", Host: host, State: yarnclient.NodeRunning, Capacity: yarnclient.Resource{MemoryMiB: nodeMiB},
		}})
	}
	return y
}

func (y *YARN) up() bool { return !y.w.now.Before(y.downUntil) }

func (y *YARN) tick() {
	if !y.up() {
		return
	}
	now, first := y.w.now, y.w.rand.IntN(nodeCount)
	for i := range nodeCount {
		switch n := y.nodes[(first+i)%nodeCount]; {
		case n.down && n.State == yarnclient.NodeRunning && now.Sub(n.heard) > expiry:
			y.dropNode(n, yarnclient.NodeLost)
		case !n.down && !now.Before(n.silentUntil) && now.Sub(n.heard) >= time.Second:
			y.heartbeat(n)
		}
	}
	if y.master != nil && now.Sub(y.masterHeard) > expiry {
		y.complete(y.master, yarnclient.ExitAborted)
	}
}

func (y *YARN) heartbeat(n *node) {
	n.heard = y.w.now
	for _, g := range y.on(n) {
		if g.forgotten {
			if g.forgotten = false; y.releasing[g.ID] {
				y.complete(g, yarnclient.ExitAborted)
			} else if g.attempt < y.attempt && !g.running.ended {
				y.news.Survivors = append(y.news.Survivors, g.Container)
			}
		}
		if g.running != nil && g.running.ended {
			y.complete(g, g.running.status)
		}
		if g.doomed {
			y.remove(g)
		}
	}
	if n.State != yarnclient.NodeRunning || y.Full {
		return
	}
	if y.master == nil {
		y.master, y.masterHeard = y.grant(n, yarnclient.Ask{Resource: nimbusSize}), y.w.now
		y.master.running = y.w.launch(y.master.Container, state.Master, FirstRelease)
	}
	i := slices.IndexFunc(y.asks, func(a yarnclient.Ask) bool {
		return !y.Blacklist[n.Host] && (!a.Strict || a.Host == n.Host) && y.used(n)+a.Resource.MemoryMiB <= nodeMiB
	})
	if i >= 0 {
		y.news.Granted = append(y.news.Granted, y.grant(n, y.asks[i]).Container)
		y.asks = slices.Delete(y.asks, i, i+1)
	}
}

func (y *YARN) on(n *node) (grants []*grant) {
	for _, g := range y.grants {
		if g.node == n {
			grants = append(grants, g)
		}
	}
	return grants
}

func (y *YARN) used(n *node) (mib int64) {
	for _, g := range y.on(n) {
		mib += g.Resource.MemoryMiB
	}
	return mib
}

func (y *YARN) find(id yarnclient.ContainerID) *grant {
	if i := slices.IndexFunc(y.grants, func(g *grant) bool { return g.ID == id }); i >= 0 {
		return y.grants[i]
	}
	return nil
}

// grant gives one vcore whatever was asked, as the default calculator does.
func (y *YARN) grant(n *node, a yarnclient.Ask) *grant {
	y.serial++
	g := &grant{node: n, attempt: y.attempt, Container: yarnclient.Container{
		ID:   yarnclient.ContainerID(fmt.Sprintf("container_1_0001_%02d_%06d", y.attempt, y.serial)),
		Node: n.ID, Host: n.Host, Priority: a.Priority, AskID: a.ID, Resource: yarnclient.Resource{MemoryMiB: a.Resource.MemoryMiB, VCores: 1},
	}}
	y.grants = append(y.grants, g)
	y.w.note("yarn: grants %s on %s for ask %d", g.ID, n.Host, a.ID)
	return g
}

// GrantNow ends Full, and grants what it can before the master next calls.
func (y *YARN) GrantNow() {
	y.Full = false
	for _, n := range y.nodes {
		y.heartbeat(n)
	}
}

// complete ends a container for the ResourceManager. Its node hears later.
func (y *YARN) complete(g *grant, status int) {
	if g.doomed {
		return
	}
	if g.doomed = true; g == y.master {
		y.nextAttempt()
	} else {
		y.news.Exits = append(y.news.Exits, yarnclient.Exit{ID: g.ID, Status: status})
	}
}

func (y *YARN) remove(g *grant) {
	y.grants = slices.DeleteFunc(y.grants, func(other *grant) bool { return other == g })
	if g.running != nil {
		g.running.End(yarnclient.ExitAborted)
	}
}

// nextAttempt keeps the running containers, and the exits not yet told.
func (y *YARN) nextAttempt() {
	y.attempt++
	y.w.note("yarn: attempt %d begins", y.attempt)
	y.master = nil
	y.forgetMaster()
}

func (y *YARN) forgetMaster() {
	y.registered, y.asks, y.news = false, nil, yarnclient.AllocateReply{Exits: y.news.Exits}
	y.grants = slices.DeleteFunc(y.grants, func(g *grant) bool { return g.running == nil })
}

// failAttempt leaves the old master running.
func (y *YARN) failAttempt(attempt string) {
	if y.up() && y.master != nil && yarnclient.AttemptID(attempt).Number() == y.attempt {
		y.nextAttempt()
	}
}

// Restart loses the asks, the blacklist and what the nodes were yet to be told.
// The nodes report their containers over the following seconds.
func (y *YARN) Restart(outage time.Duration) {
	y.w.note("FAULT the ResourceManager restarts, which takes %s", outage)
	y.downUntil = y.w.now.Add(outage)
	y.masterHeard = y.downUntil
	y.news.Exits = append(y.news.Exits, y.last.Exits...)
	y.news.Exits = slices.DeleteFunc(y.news.Exits, func(e yarnclient.Exit) bool { return y.find(e.ID) != nil })
	y.last = yarnclient.AllocateReply{}
	y.forgetMaster()
	clear(y.Blacklist)
	clear(y.releasing)
	for _, g := range y.grants {
		g.forgotten, g.doomed = true, false
	}
	for _, n := range y.nodes {
		n.silentUntil = y.downUntil.Add(y.w.between(0, 6*time.Second))
	}
}

func (y *YARN) dropNode(n *node, to yarnclient.NodeState) {
	n.State = to
	y.news.Nodes = append(y.news.Nodes, n.Node)
	for _, g := range y.on(n) {
		if !g.forgotten || g == y.master {
			y.complete(g, yarnclient.ExitAborted)
		}
		y.remove(g)
	}
}

func (y *YARN) loseNode(n *node) {
	y.w.note("FAULT node %s is lost", n.Host)
	n.down = true
	for _, g := range y.on(n) {
		if g.running != nil {
			g.running.End(yarnclient.ExitAborted)
		}
	}
}

// rejoin brings a node back with nothing running.
func (y *YARN) rejoin(n *node) {
	y.w.note("node %s is back", n.Host)
	y.dropNode(n, yarnclient.NodeRunning)
	n.down = false
}

func (y *YARN) decommission(n *node, grace time.Duration) {
	y.w.note("FAULT node %s is decommissioned in %s", n.Host, grace)
	n.State = yarnclient.NodeDecommissioning
	y.news.Nodes = append(y.news.Nodes, n.Node)
	y.w.after(grace, func() { y.dropNode(n, yarnclient.NodeDecommissioned) })
}

// Preempt gives notice, and takes the container back when that runs out.
func (y *YARN) Preempt(c *Container) {
	y.w.note("FAULT %s is to be preempted", c.ID)
	id := yarnclient.ContainerID(c.ID)
	y.news.Preempt = append(y.news.Preempt, id)
	y.w.after(15*time.Second, func() {
		if g := y.find(id); g != nil && !g.forgotten {
			y.complete(g, yarnclient.ExitPreempted)
		}
	})
}

func (y *YARN) nodeOf(host string) *node {
	return y.nodes[slices.IndexFunc(y.nodes, func(n *node) bool { return n.Host == host })]
}

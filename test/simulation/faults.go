package simulation

import (
	"slices"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

const killedStatus = 137

// controlPlaneFaults must leave every worker where it is.
var controlPlaneFaults = []func(*World){
	onNimbus("its daemon is killed", func(c *Container) { c.KillDaemon() }),
	onNimbus("its container is killed", func(c *Container) { c.End(killedStatus) }),
	onNimbus("it is paused", pauseAWhile),
	onNimbus("it is cut off from ZooKeeper", cutOff),
	onNimbus("its session expires", func(c *Container) { c.daemon.conn.expire() }),
	onNimbus("its watches lag", func(c *Container) { c.daemon.conn.lag(c.w.between(0, 8*time.Second)) }),
	onNimbus("it takes the leader for dead", func(c *Container) { c.daemon.candidate.Election.HolderDied(c.daemon.lifelineEpoch) }),
	onSupervisor("its daemon is killed", func(c *Container) { c.KillDaemon() }),
	onSupervisor("its session expires", func(c *Container) { c.daemon.conn.expire() }),
	func(w *World) { w.YARN.Restart(w.between(0, 10*time.Second)) },
	func(w *World) { w.flakyZooKeeper = w.now.Add(w.between(0, 12*time.Second)) },
	func(w *World) { w.flakyYARN = w.now.Add(w.between(0, 12*time.Second)) },
	(*World).stopZooKeeper,
	(*World).stopFileStore,
}

var workerFaults = []func(*World){
	onSupervisor("its container is killed", func(c *Container) { c.End(killedStatus) }),
	onSupervisor("it is paused", pauseAWhile),
	onSupervisor("it is cut off from ZooKeeper", cutOff),
	onSupervisor("its watches lag", func(c *Container) { c.daemon.conn.lag(c.w.between(0, 8*time.Second)) }),
	onSupervisor("its workers' tasks fall silent", silenceTasks),
	on("YARN wants it back", func(c *Container) { c.w.YARN.Preempt(c) }, state.Master, state.Standby, state.Supervisor),
	on("its node fails", loseNode, state.Master, state.Standby, state.Supervisor),
	on("its node is retired", decommissionNode, state.Master, state.Standby, state.Supervisor),
	onSupervisor("its workers keep crashing", crashWorkers),
	onSupervisor("its disk is full", fillDisk),
	(*World).failLaunches,
	(*World).failDownloads,
}

// on makes a fault that strikes some container of the given roles.
func on(what string, strike func(*Container), roles ...state.Role) func(*World) {
	return func(w *World) {
		if c := pick(w, w.Containers(roles...)...); c != nil && c.daemon != nil {
			w.note("FAULT %s %s: %s", c.Role, c.ID, what)
			strike(c)
		}
	}
}

func onNimbus(what string, strike func(*Container)) func(*World) {
	return on(what, strike, state.Master, state.Standby)
}

func onSupervisor(what string, strike func(*Container)) func(*World) {
	return on(what, strike, state.Supervisor)
}

// aWhile falls on either side of each timeout.
func (w *World) aWhile() time.Duration {
	return w.between(0, pick(w, 8*time.Second, 20*time.Second, 50*time.Second))
}

func pauseAWhile(c *Container) { c.pause(c.w.aWhile()) }

func cutOff(c *Container) { c.daemon.conn.cutUntil = c.w.now.Add(c.w.aWhile()) }

// raise sets a flag for a while.
func (w *World) raise(flag *bool) {
	*flag = true
	w.after(w.aWhile(), func() { *flag = false })
}

func silenceTasks(c *Container) {
	for _, worker := range c.running() {
		c.w.raise(&worker.Silent)
	}
}

func crashWorkers(c *Container) {
	for _, worker := range c.running() {
		c.w.raise(&worker.Crashing)
	}
}

func fillDisk(c *Container) { c.w.raise(&c.diskFull) }

func (w *World) failDownloads() {
	w.note("FAULT containers cannot download their files")
	w.raise(&w.downloadsFail)
}

func loseNode(c *Container) {
	y := c.w.YARN
	n := y.nodeOf(c.Host)
	if y.loseNode(n); slices.Index(y.nodes, n) < safeNodes || c.w.oneIn(2) {
		c.w.after(c.w.aWhile(), func() { y.rejoin(n) })
	}
}

func decommissionNode(c *Container) {
	y := c.w.YARN
	if n := y.nodeOf(c.Host); slices.Index(y.nodes, n) >= safeNodes && n.State == yarnclient.NodeRunning {
		y.decommission(n, c.w.aWhile())
	}
}

func (w *World) failLaunches() {
	bad, until := pick(w, w.YARN.nodes...).Host, w.now.Add(w.aWhile())
	everywhere := w.oneIn(2)
	w.note("FAULT launches fail on %s (everywhere: %t)", bad, everywhere)
	w.YARN.FailsLaunch = func(host string) bool { return w.now.Before(until) && (everywhere || host == bad) }
}

func (w *World) stopZooKeeper() {
	outage := w.aWhile()
	w.note("FAULT ZooKeeper is down for %s", outage)
	if w.zk.downUntil = w.now.Add(outage); w.oneIn(2) {
		for _, c := range w.zk.conns {
			c.expire()
		}
	}
}

func (w *World) stopFileStore() {
	w.note("FAULT the file store is down")
	w.files.outages++
	w.after(w.between(0, 10*time.Second), func() { w.files.outages-- })
}

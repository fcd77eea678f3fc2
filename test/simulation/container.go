package simulation

import (
	"slices"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

// FirstRelease is the one that a cluster starts with.
const FirstRelease = "r0"

// Release is the staged release with an id.
func Release(id string) state.Release {
	return state.Release{Manifest: yarnclient.LocalResource{URL: id + "/manifest"}}
}

// Container is a keeper, with what outlasts its daemons.
type Container struct {
	ID, Host string
	Role     state.Role
	Release  string

	w       *World
	size    yarnclient.Resource
	journal []byte
	// workers are a supervisor's, by port.
	workers [maxPorts + 1]*Worker
	// daemon is nil until startAt.
	daemon                      *daemon
	startAt, pausedUntil        time.Time
	downloaded, diskFull, ended bool
	status                      int
}

func (w *World) launch(granted yarnclient.Container, role state.Role, release string) *Container {
	c := &Container{
		w: w, ID: string(granted.ID), Host: granted.Host, Role: role, Release: release, size: granted.Resource,
		startAt: w.now.Add(w.between(0, 2*time.Second)),
	}
	w.containers = append(w.containers, c)
	return c
}

func (c *Container) paused() bool { return c.w.now.Before(c.pausedUntil) }

func (c *Container) step() {
	switch {
	case c.ended || c.paused():
	case c.daemon.awake():
		c.daemon.step()
	case c.daemon != nil || c.w.now.Before(c.startAt):
	case !c.downloaded && c.w.downloadsFail:
		c.End(yarnclient.ExitInvalid)
	default:
		c.daemon, c.downloaded = newDaemon(c), true
	}
}

// KillDaemon has the keeper start another in its place.
func (c *Container) KillDaemon() {
	if c.daemon != nil {
		c.w.note("the daemon of %s dies", c.ID)
		c.daemon.dead, c.daemon = true, nil
		c.startAt = c.w.now.Add(c.w.between(0, time.Second))
	}
}

// End ends every process of the container.
func (c *Container) End(status int) {
	if c.ended {
		return
	}
	c.KillDaemon()
	c.w.note("%s ends with status %d", c.ID, status)
	c.ended, c.status = true, status
	c.w.containers = slices.DeleteFunc(slices.Clone(c.w.containers), func(other *Container) bool { return other == c })
	for _, worker := range c.running() {
		c.w.checkStop(c, worker)
	}
}

// pause freezes every process. The daemon wakes to the view that it had.
func (c *Container) pause(d time.Duration) {
	c.pausedUntil = c.w.now.Add(d)
	if c.daemon != nil {
		c.daemon.conn.lag(d + time.Second)
	}
}

// BreakRelease makes the daemons of a role refuse a release.
func (w *World) BreakRelease(id string, role state.Role) { w.refusers[id] = role }

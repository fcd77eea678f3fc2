package simulation

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

// The checks in this file hold once the faults have stopped.

const (
	// calm is longer than a cool-down and than the wait for a silent supervisor.
	calm = 20 * time.Second
	// settleLimit leaves room for YARN to give up on a node and on a master.
	settleLimit = 3 * expiry
)

// Settle runs until the cluster is as it should be, and has then neither written
// to ZooKeeper, told YARN anything nor recorded an event for a while.
func (w *World) Settle() { w.settleFor(calm) }

func (w *World) settleFor(quiet time.Duration) {
	w.round()
	for start := w.now; ; w.round() {
		err := errors.New("the cluster does not come to rest")
		late := w.now.Sub(start) > settleLimit+quiet
		if late || len(w.timers) == 0 && w.now.Sub(latest(start, w.stirred)) >= quiet {
			if unsettled := w.unsettled(); unsettled != nil {
				err = unsettled
			} else if !late {
				return
			}
		}
		if late {
			w.fail("%v", err)
		}
	}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

func (w *World) unsettled() error {
	if w.seated().leading() == nil || len(w.users.requests) > 0 {
		return errors.New("no leader answers")
	}
	observed := w.Observed()
	return cmp.Or(w.unsettledContainers(observed), w.unsettledSize(observed), w.unsettledWorkers(observed), w.unsettledRelease(observed), w.leftovers())
}

func (w *World) unsettledContainers(observed state.Observed) error {
	wanted, fleet := observed.Wanted, observed.Fleet
	if counts := serving(fleet); counts[state.Standby] != wanted.Standbys || counts[state.Supervisor] != wanted.Supervisors {
		return fmt.Errorf("the containers are %v, and wanted are %d standbys and %d supervisors", counts, wanted.Standbys, wanted.Supervisors)
	}
	if len(w.YARN.asks)+len(fleet.Pending) > 0 {
		return fmt.Errorf("asks are left open: %v in YARN, and %v in the fleet", w.YARN.asks, fleet.Pending)
	}
	for _, g := range w.YARN.grants {
		if !g.node.down && !slices.ContainsFunc(fleet.Containers, func(c state.Container) bool { return c.ID == string(g.ID) }) {
			return fmt.Errorf("%s is leaked in YARN", g.ID)
		}
	}
	for _, n := range w.YARN.nodes {
		if w.YARN.Blacklist[n.Host] && !slices.ContainsFunc(fleet.Avoided, func(a state.AvoidedHost) bool { return a.Host == n.Host }) {
			return fmt.Errorf("%s is left on YARN's blacklist", n.Host)
		}
	}
	draining := slices.ContainsFunc(fleet.Containers, func(c state.Container) bool { return c.Draining != "" })
	for _, c := range fleet.Containers {
		d, registered := observed.Daemons[c.ID]
		switch g := w.YARN.find(yarnclient.ContainerID(c.ID)); {
		case !registered || g == nil || g.doomed || w.Container(c.ID) == nil:
			return fmt.Errorf("%s is in the fleet, and does not run", c.ID)
		case c.Draining != "" && (len(d.Workers) == 0 || w.room(observed) > 0):
			return fmt.Errorf("%s is still draining", c.ID)
		case c.Role == state.Supervisor && !draining && d.Capacity.VCores != wanted.Size.Shape.VCores:
			return fmt.Errorf("%s still has an earlier shape", c.ID)
		}
	}
	return nil
}

// room counts the workers that the serving supervisors could still take.
func (w *World) room(observed state.Observed) (room int) {
	for _, c := range observed.Fleet.Containers {
		if d := observed.Daemons[c.ID]; c.Draining == "" {
			room += d.Capacity.VCores - len(d.Workers)
		}
	}
	return room
}

func (w *World) unsettledSize(observed state.Observed) error {
	count, size := observed.Wanted.Supervisors, observed.Wanted.Size
	if w.spec.Schedule.Apply(&size, w.now) {
		return fmt.Errorf("%s has not been applied", size.SetBy)
	}
	// A cluster stays above its maximum only while a shrink would strand workers.
	if count < size.Min || count > size.Max && w.room(observed) >= size.Shape.VCores+1 {
		return fmt.Errorf("%d supervisors are wanted, and the bounds are %s", count, size.Bounds)
	}
	for _, c := range observed.Fleet.Containers {
		if c.Role == state.Supervisor && count > size.Min && len(observed.Daemons[c.ID].Workers) == 0 {
			return fmt.Errorf("%s is idle, and is not given back", c.ID)
		}
	}
	return nil
}

func (w *World) unsettledWorkers(observed state.Observed) error {
	// Every worker here takes one vcore, and memory never runs out first.
	growth := max(0, observed.Wanted.Size.Max-observed.Wanted.Supervisors) * observed.Wanted.Size.Shape.VCores
	room, running := w.room(observed)+growth, 0
	for _, t := range w.sorted() {
		switch {
		case t.Status == state.Killed || t.Status == state.Rebalancing || t.Replaces != "":
			return fmt.Errorf("%s is still %s, and replaces %q", t.ID, t.Status, t.Replaces)
		case len(t.Workers) == 0 && t.Rules.Workers <= room:
			return fmt.Errorf("%s waits, though there is room for %d workers: %s", t.ID, room, t.Waiting)
		}
		for _, assigned := range t.Workers {
			if worker := w.Worker(assigned.Slot); worker != nil && worker.pid != 0 && worker.job.Topology == t.ID && worker.job.Generation == t.Generation {
				running++
			} else if w.Container(assigned.Supervisor) != nil || t.Waiting == "" || room > 0 {
				return fmt.Errorf("the worker of %s in %v does not run, with room for %d: %s", t.ID, assigned.Slot, room, t.Waiting)
			}
		}
	}
	for _, d := range observed.Daemons {
		running -= len(d.Workers)
	}
	if running != 0 {
		return fmt.Errorf("%d workers run that are not assigned", -running)
	}
	return nil
}

func (w *World) unsettledRelease(observed state.Observed) error {
	r := observed.Wanted.Rollout
	if r.Failure != "" && w.refusers[r.Previous.ID()] == "" {
		return fmt.Errorf("a sound release was rolled back, because of %s", r.Failure)
	}
	for _, c := range w.containers {
		if r.Rolling || c.Release != r.Release.ID() && w.refusers[r.Release.ID()] != c.Role {
			return fmt.Errorf("%s runs release %s, and the rollout is %+v", c.ID, c.Release, r)
		}
	}
	return nil
}

func (w *World) leftovers() error {
	if stored, used := len(w.files.files)-1, len(w.usedBlobs()); stored != used {
		return fmt.Errorf("%d blobs are stored, and %d are used", stored, used)
	}
	for _, dir := range []string{"/assignments", "/tasks", "/topology", "/taskerrors"} {
		if ids := w.zk.children[root+dir]; len(ids) != len(w.placed) {
			return fmt.Errorf("%s holds %v, for %d topologies", dir, ids, len(w.placed))
		}
	}
	for _, id := range w.zk.children[root+"/yarn/work"] {
		if w.Container(id) == nil && !slices.ContainsFunc(w.sorted(), func(t *state.Topology) bool { return t.Waiting != "" }) {
			return fmt.Errorf("the work of %s is left over", id)
		}
	}
	return nil
}

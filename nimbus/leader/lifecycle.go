package leader

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/definition"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/scheduler"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/topology"
)

// restartWait lets tuples in flight finish before a restart, as in JStorm.
const restartWait = 5 * time.Second

// transition applies an action to the named topology. Amend completes the next
// version, which already has its new status, and says what was done.
func (l *Leader) transition(commit committer, change *zkstate.Change, name string, action topology.Action, amend func(next *state.Topology) (string, error)) error {
	old, err := l.View().Named(name)
	if err != nil {
		return err
	}
	next := *old
	if next.Status, err = topology.Next(old, action); err != nil {
		return err
	}
	done, err := amend(&next)
	if err != nil {
		return err
	}
	if err := commit(change, old, &next); err != nil {
		return err
	}
	l.announce(action, &next, "%s", done)
	return nil
}

// SetActive activates or deactivates a topology.
func (l *Leader) SetActive(request, name string, active bool) error {
	action := topology.Deactivate
	if active {
		action = topology.Activate
	}
	return l.command(request, func(change *zkstate.Change) error {
		return l.transition(l.restate, change, name, action, func(*state.Topology) (string, error) { return string(action) + "d", nil })
	})
}

// wait is the caller's number of seconds, else the topology's message timeout.
func wait(t *state.Topology, seconds *int32) time.Duration {
	if seconds == nil || *seconds < 0 {
		return time.Duration(t.Timeouts.Message) * time.Second
	}
	return time.Duration(*seconds) * time.Second
}

// Kill pauses a topology's spouts, and removes it after a wait. A second kill
// can shorten the wait.
func (l *Leader) Kill(request, name string, waitSecs *int32) error {
	due := ""
	err := l.command(request, func(change *zkstate.Change) error {
		return l.transition(l.restate, change, name, topology.Kill, func(next *state.Topology) (string, error) {
			now := l.config.Now()
			deadline := now.Add(wait(next, waitSecs))
			if next.Rebalance != nil || next.Deadline.IsZero() || deadline.Before(next.Deadline) {
				next.Deadline, next.Rebalance = deadline, nil
			}
			if !next.Deadline.After(now) {
				due = next.ID
			}
			return fmt.Sprintf("killed; its workers stop in %s", next.Deadline.Sub(now).Round(time.Second)), nil
		})
	})
	if err == nil && due != "" {
		// With no wait, the name is free when the call returns. The kill is stored,
		// so the next leader finishes it if this fails.
		defer l.config.Wake()
		l.planning.Lock()
		defer l.planning.Unlock()
		_ = l.takeSteps(due, func(t *state.Topology) error { return l.meetDeadline(t, l.config.Now()) })
	}
	return err
}

// SetMonitored turns the workers' performance metrics on or off.
func (l *Leader) SetMonitored(name string, on bool) error {
	return l.command("", func(change *zkstate.Change) error {
		old, err := l.View().Named(name)
		if err != nil {
			return err
		}
		next := *old
		next.Monitored = on
		return l.restate(change, old, &next)
	})
}

// revision is a topology's definition with a change applied.
type revision struct {
	base   *state.Topology
	def    definition.Definition
	plan   state.Plan
	before stock.Conf
}

// revise prepares a change without the lock, since it reads the file store. An
// empty id keeps the topology's own.
func (l *Leader) revise(name string, action topology.Action, id string, change stock.Conf) (r revision, err error) {
	if r.base, err = l.View().Named(name); err != nil {
		return r, err
	}
	if _, err := topology.Next(r.base, action); err != nil {
		return r, err
	}
	if err := topology.CheckParallelism(change, r.base.Components); err != nil {
		return r, err
	}
	if r.def, err = l.Definition(r.base); err != nil {
		return r, err
	}
	previous := r.base.Components
	if id == "" {
		id = r.base.ID
	} else {
		previous = nil
	}
	r.before, r.def.Conf = r.def.Conf, topology.Merge(r.def.Conf, change)
	if r.plan, err = topology.Prepare(id, &r.def, l.config.Conf, previous); err != nil {
		return r, err
	}
	r.plan.Files, r.plan.Generation = r.base.Files, r.base.Generation
	revised := *r.base
	revised.Plan = r.plan
	return r, l.config.Validate(action, &revised, r.def.Conf)
}

// apply stores a revision's files and then makes its transition.
func (l *Leader) apply(request string, action topology.Action, r *revision, upload *Upload, amend func(next *state.Topology) (string, error)) error {
	return l.withFiles(&r.plan.Files, r.def, upload, request, func(change *zkstate.Change) error {
		return l.transition(l.commit, change, r.base.Name, action, func(next *state.Topology) (string, error) {
			if next.Generation != r.base.Generation || !slices.Equal(next.Files.Blobs(), r.base.Files.Blobs()) {
				return "", fmt.Errorf("topology %q was changed by another request meanwhile; try again", next.Name)
			}
			return amend(next)
		})
	})
}

// Rebalance pauses a topology, and after a wait places it again with a change
// to its conf. One that would not fit is refused now.
func (l *Leader) Rebalance(request, name string, waitSecs *int32, afresh bool, change stock.Conf) error {
	if l.Done(request) {
		return nil
	}
	r, err := l.revise(name, topology.Rebalance, "", change)
	if err != nil {
		return err
	}
	if !bytes.Equal(r.before.JSON(), r.def.Conf.JSON()) {
		r.plan.Generation++
	}
	return l.apply(request, topology.Rebalance, &r, nil, func(next *state.Topology) (string, error) {
		pause := wait(next, waitSecs)
		return fmt.Sprintf("rebalancing in %s", pause), l.pause(next, pause, state.Rebalance{Plan: r.plan, Afresh: afresh})
	})
}

// Restart replaces a topology with one of a new id and a changed conf. If that
// cannot be placed, the topology stays as it is.
func (l *Leader) Restart(request, name string, change stock.Conf) error {
	if l.Done(request) {
		return nil
	}
	id := l.newID(name)
	r, err := l.revise(name, topology.Restart, id, change)
	if err != nil {
		return err
	}
	return l.apply(request, topology.Restart, &r, nil, func(next *state.Topology) (string, error) {
		return "restarting as " + id, l.pause(next, restartWait, state.Rebalance{Plan: r.plan, RestartAs: id})
	})
}

func (l *Leader) pause(next *state.Topology, pause time.Duration, rebalance state.Rebalance) error {
	rebalance.Resume = l.View().Topologies[next.ID].Status
	next.Deadline, next.Rebalance = l.config.Now().Add(pause), &rebalance
	outcome, err := l.rebalanced(next, l.config.Now())
	if err != nil && l.growthWouldPlace(next) {
		next.Waiting = waitingForGrowth(err)
		return nil
	} else if err != nil {
		return err
	}
	return l.checkSize(outcome)
}

// rebalanced is the topology as its pending rebalance or restart makes it.
func (l *Leader) rebalanced(t *state.Topology, now time.Time) (*state.Topology, error) {
	pending := *t.Rebalance
	if pending.RestartAs != "" {
		return l.succeed(t, &state.Topology{
			ID: pending.RestartAs, Name: t.Name, Submitted: now, Status: state.Active, Monitored: t.Monitored, Plan: pending.Plan,
		})
	}
	request := scheduler.Request{Components: pending.Plan.Components, Rules: pending.Plan.Rules}
	if !pending.Afresh {
		request.Previous = t.Workers
	}
	workers, err := scheduler.Place(request, l.offers(t.Workers, true))
	if err != nil {
		return nil, err
	}
	next := t.Placed(workers)
	next.Plan, next.Waiting = pending.Plan, ""
	// A stock worker can swap tasks in place, but it keeps the control queue and
	// the heartbeat of a task that has left, and its master never learns of new ones.
	if !reflect.DeepEqual(workers, t.Workers) || next.Generation != t.Generation {
		relaunch(next)
	}
	next.Rebalance = &state.Rebalance{Resume: pending.Resume, Applied: now}
	next.Deadline = now.Add(max(wait(t, nil), settlePatience))
	return next, nil
}

// relaunch stops all of a topology's workers, and only then starts new ones.
func relaunch(t *state.Topology) {
	t.Generation++
	t.Replaces = cmp.Or(t.Replaces, t.ID)
}

// Update hands running workers a changed conf. With an upload it also replaces
// the jars, which relaunches the workers.
func (l *Leader) Update(request, name string, upload *Upload, change stock.Conf) error {
	if l.Done(request) {
		return nil
	}
	r, err := l.revise(name, topology.Update, "", change)
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(r.plan.Components, r.base.Components) || !reflect.DeepEqual(r.plan.Rules, r.base.Rules) {
		return topology.Invalid("this conf changes the tasks or the workers of topology %q, which an update cannot; use rebalance or restart", name)
	}
	return l.apply(request, topology.Update, &r, upload, func(next *state.Topology) (string, error) {
		old := next.Files
		if next.Plan = r.plan; next.Files.Jar != old.Jar || !slices.Equal(next.Files.Libs, old.Libs) {
			relaunch(next)
			return "its jar and conf were updated", nil
		}
		if !topology.SameKryo(r.before, r.def.Conf) {
			return "", topology.Invalid("this conf changes the Kryo settings of topology %q, which running workers cannot; use rebalance or restart", name)
		}
		// It always rises, whatever the clocks of successive leaders say.
		next.Reload = state.Reload{Millis: max(l.config.Now().UnixMilli(), next.Reload.Millis+1)}
		return "its conf was updated", nil
	})
}

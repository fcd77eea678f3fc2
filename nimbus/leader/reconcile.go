package leader

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/hbdir"
	"github.com/jstorm-yarn/jstorm-yarn/internal/manifest"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/scheduler"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

const (
	// Period is the longest that Reconcile may go uncalled.
	Period = 500 * time.Millisecond
	// settlePatience is the least time that a rebalance gives its new workers.
	settlePatience = 30 * time.Second
	// maxRetired bounds the placements kept for use.old.assignment.
	maxRetired = 1000
)

// Reconcile compares what should be with what is, and acts on the difference.
// It returns the time until it must be called again.
func (l *Leader) Reconcile() (next time.Duration, err error) {
	var work []*zkstate.Change
	err = l.plan(func() (err error) {
		if next, err = l.pass(l.config.Now()); err == nil {
			work = l.changedWork()
		}
		return err
	})
	// Under no lock, since nothing else writes a supervisor's work.
	for _, change := range work {
		if err := l.term.Commit(change); err != nil {
			return 0, err
		}
	}
	return next, err
}

// pass gives each topology its turn, and then steers the cluster.
func (l *Leader) pass(now time.Time) (next time.Duration, err error) {
	next = Period
	l.noteAbsences(now)
	if l.View().Wanted.Stopping {
		return next, nil
	}
	l.watchMaster(now)
	evicted, running := l.evictions(now), sync.OnceValue(l.View().running)
	for _, t := range l.View().Sorted() {
		// A request waits for one topology's turn, and not for the whole pass.
		l.planning.Unlock()
		l.planning.Lock()
		if err := l.takeSteps(t.ID,
			func(t *state.Topology) error { return l.meetDeadline(t, now) },
			l.placeWaiting,
			func(t *state.Topology) error { return l.endHandover(t, running) },
			func(t *state.Topology) error { return l.rescue(t, evicted, now) },
		); err != nil {
			return 0, err
		}
		if t.Deadline.After(now) {
			next = min(next, t.Deadline.Sub(now))
		}
	}
	return next, cmp.Or(l.steerSize(now), l.steerRollout(now))
}

// takeSteps gives each step the topology as the last has left it, if it is still
// there. It fails only when the term is over.
func (l *Leader) takeSteps(id string, steps ...func(*state.Topology) error) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	for _, step := range steps {
		if t := l.View().Topologies[id]; t != nil {
			if err := step(t); errors.Is(err, zkstate.ErrTermOver) {
				return err
			}
		}
	}
	return nil
}

// meetDeadline takes the next step of a kill or a rebalance, if it is due.
func (l *Leader) meetDeadline(t *state.Topology, now time.Time) error {
	due := !now.Before(t.Deadline)
	switch {
	case t.Status == state.Killed && due:
		if len(l.retired) >= maxRetired {
			clear(l.retired)
		}
		l.retired[t.Name] = t.Workers
		return l.store(t, nil, "removed")
	case t.Rebalance == nil:
	case t.Rebalance.Applied.IsZero() && due && !l.awaitsSupervisors(now):
		next, err := l.rebalanced(t, now)
		if err == nil {
			err = l.store(t, next, "placed on %d workers, as %s", len(next.Workers), next.ID)
		}
		if err == nil || errors.Is(err, zkstate.ErrTermOver) {
			return err
		}
		if now.Sub(t.Deadline) < growthPatience && l.growthWouldPlace(t) {
			return l.noteWaiting(t, err)
		}
		l.config.Sweep()
		return l.resume(t, fmt.Sprintf("left as it was, because it no longer fits: %v", err))
	case !t.Rebalance.Applied.IsZero() && (due || t.Replaces == "" && l.beats.allHeardSince(t, t.Rebalance.Applied)):
		return l.resume(t, "rebalanced")
	}
	return nil
}

func (l *Leader) resume(t *state.Topology, outcome string) error {
	next := *t
	next.Status, next.Rebalance, next.Deadline = t.Rebalance.Resume, nil, time.Time{}
	if len(t.Workers) > 0 {
		next.Waiting = ""
	}
	return l.store(t, &next, "%s; it is %s again", outcome, next.Status)
}

// store commits a change of the leader's own, and records it.
func (l *Leader) store(old, next *state.Topology, format string, args ...any) error {
	err := l.commit(l.term.Begin(), old, next)
	if err == nil {
		l.config.Record.Say(state.TopologyEvent, old.Name, format, args...)
	}
	return err
}

// endHandover starts a topology's workers once its predecessor's have stopped,
// so that whatever those save on closing is there for these to read.
func (l *Leader) endHandover(t *state.Topology, running func() map[string]bool) error {
	// The pass's own list spares a search while they run, but may be too old to say that they have stopped.
	if t.Replaces == "" || running()[t.Replaces] || l.View().running()[t.Replaces] {
		return nil
	}
	next := *t
	next.Replaces = ""
	l.beats.forget(t.ID)
	return l.store(t, &next, "its old workers have stopped; starting the new ones")
}

// running holds the ids of the topologies of which any supervisor reports a worker.
func (v *View) running() map[string]bool {
	running := make(map[string]bool, len(v.Topologies))
	for _, d := range v.Daemons {
		for _, w := range d.Workers {
			running[w.Topology] = true
		}
	}
	return running
}

// noteAbsences times the daemons that should be registered and are not.
func (l *Leader) noteAbsences(now time.Time) {
	view := l.View()
	expected := slices.Collect(maps.Keys(l.roster.seats))
	if master, ok := view.Fleet.Master(); ok {
		expected = append(expected, master.ID)
	}
	absent := map[string]*hbdir.Silence[bool]{}
	for _, id := range expected {
		if _, registered := view.Daemons[id]; !registered {
			if absent[id] = l.absent[id]; absent[id] == nil {
				absent[id] = &hbdir.Silence[bool]{}
			}
			absent[id].Observe(true, now)
		}
	}
	l.absent = absent
}

func (l *Leader) absentFor(container string, now time.Time) time.Duration {
	if silence := l.absent[container]; silence != nil {
		return silence.Observe(true, now)
	}
	return 0
}

func (l *Leader) supervisorTimeout() time.Duration {
	return manifest.Seconds(l.config.Conf, "nimbus.supervisor.timeout.secs")
}

// awaitsSupervisors holds placement back early in a term, so that workers are
// not piled on the first supervisor to register.
func (l *Leader) awaitsSupervisors(now time.Time) bool {
	view, registered := l.View(), 0
	for _, d := range view.Daemons {
		if d.Role == state.Supervisor {
			registered++
		}
	}
	return registered < view.Wanted.Supervisors && now.Sub(l.began) < l.supervisorTimeout()
}

// eviction says why workers must leave a supervisor.
type eviction struct {
	why string
	// idleOnly spares the workers that are running.
	idleOnly bool
}

func (l *Leader) evictions(now time.Time) map[string]eviction {
	view := l.View()
	leaving, ended, waiting := view.leaving(), view.ended(), l.awaitsSupervisors(now)
	evicted := map[string]eviction{}
	for id := range l.roster.seats {
		d, registered := view.Daemons[id]
		cause, hasEnded := ended[id]
		switch {
		case !registered && string(yarnclient.ContainerID(id).Attempt().Application()) != view.Wanted.Application:
			if !waiting {
				evicted[id] = eviction{why: "the cluster was started again"}
			}
		case hasEnded:
			evicted[id] = eviction{why: "its container ended: " + cause}
		case l.absent[id] != nil && l.absentFor(id, now) >= l.supervisorTimeout():
			evicted[id] = eviction{why: fmt.Sprintf("its supervisor has had no ZooKeeper session for %s", l.supervisorTimeout())}
		case leaving[id] != "":
			evicted[id] = eviction{why: "its container is draining, as " + leaving[id]}
		case d.Trouble != "":
			evicted[id] = eviction{why: "its supervisor is in trouble: " + d.Trouble, idleOnly: true}
		}
	}
	return evicted
}

// rescue moves the workers that cannot stay where they are, and no others. One
// that fits nowhere keeps its slot, in case its supervisor comes back.
func (l *Leader) rescue(t *state.Topology, evicted map[string]eviction, now time.Time) error {
	if len(t.Workers) == 0 {
		return nil
	}
	view := l.View()
	reasons := map[int]string{}
	maps.Copy(reasons, l.beats.deadWorkers(t, view.Daemons, now))
	for i, w := range t.Workers {
		if e, ok := evicted[w.Supervisor]; ok && (!e.idleOnly || view.Daemons[w.Supervisor].Report(t.ID, w.Port).PID == 0) {
			reasons[i] = e.why
		}
	}
	if t.Status == state.Killed || len(reasons) == 0 && (t.Waiting == "" || t.Rebalance != nil) {
		return nil
	}
	indexes := slices.Sorted(maps.Keys(reasons))
	var freed []state.Worker
	for _, i := range indexes {
		if _, ok := evicted[t.Workers[i].Supervisor]; !ok {
			freed = append(freed, t.Workers[i])
		}
	}
	request := scheduler.Request{Components: t.Components, Rules: t.Rules, Previous: t.Workers}
	workers, stuck := scheduler.Move(request, indexes, l.offers(freed, false))
	if stuck != nil && len(freed) > 0 {
		// A worker that stays has not freed its share after all.
		workers, stuck = scheduler.Move(request, indexes, l.offers(nil, false))
	}
	next := t.Placed(workers)
	if next.Waiting = ""; stuck != nil {
		next.Waiting = stuck.Error()
	}
	indexes = slices.DeleteFunc(indexes, func(i int) bool { return workers[i].Slot == t.Workers[i].Slot })
	if len(indexes) == 0 && next.Waiting == t.Waiting {
		return nil
	}
	if err := l.commit(l.term.Begin(), t, next); err != nil {
		return err
	}
	for _, i := range indexes {
		from, to := t.Workers[i], workers[i]
		l.config.Record.Say(state.WorkerEvent, t.Name, "moved the worker on port %d of %s to port %d of %s, because %s",
			from.Port, from.Supervisor, to.Port, to.Supervisor, reasons[i])
	}
	if stuck != nil && t.Waiting == "" {
		l.config.Record.Say(state.TopologyEvent, t.Name, "waits for room: %v", stuck)
	}
	return nil
}

// watchMaster ends an attempt whose master has gone silent, which YARN would
// take ten minutes to do if the master's node is lost.
func (l *Leader) watchMaster(now time.Time) {
	fleet, timeouts := l.View().Fleet, l.config.Spec.Timeouts
	master, ok := fleet.Master()
	// By default a second failure within the window ends the whole application.
	risky := yarnclient.AttemptID(fleet.Attempt).Number() > 1 && now.Sub(fleet.Since) < timeouts.FailureWindow
	// A keeper is given the time to restart a hung daemon first.
	if !ok || risky || l.absentFor(master.ID, now) < timeouts.Daemon || now.Sub(l.failedAttempt) < timeouts.Daemon {
		return
	}
	l.failedAttempt = now
	l.config.Record.Say(state.ClusterEvent, master.ID, "asking YARN for a new application master, because this one has had no ZooKeeper session for %s", timeouts.Daemon)
	l.config.FailAttempt(fleet.Attempt)
}

package leader

import (
	"maps"
	"slices"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
)

// publish may apply a change more than once, as a command and a plan can meet here.
func (l *Leader) publish(change func(*View)) {
	for {
		old := l.View()
		next := *old
		next.Replaced = make(chan struct{})
		if change(&next); l.view.CompareAndSwap(old, &next) {
			close(old.Replaced)
			return
		}
	}
}

// publishRoom is publish for a change to what the supervisors offer.
func (l *Leader) publishRoom(change func(*View)) {
	l.offered = nil
	l.publish(change)
}

func (l *Leader) observe() error {
	observed, err := l.config.Store.Observe()
	if err != nil || l.Over() {
		l.term.End()
		return zkstate.ErrTermOver
	}
	l.publishRoom(func(v *View) { v.Observed = observed })
	return nil
}

// plan runs do on a fresh view, under the planning lock.
func (l *Leader) plan(do func() error) error {
	_, _ = l.config.Store.Observe() // so that the reading under the lock is nearly all from memory
	l.planning.Lock()
	defer l.planning.Unlock()
	if err := l.observe(); err != nil {
		l.config.Wake() // so that the election hears of the term's end
		return err
	}
	return do()
}

// request runs a user's request on a fresh view, under both locks.
func (l *Leader) request(id string, do func(*zkstate.Change) error) error {
	return l.plan(func() error { return l.command(id, do) })
}

// keptRequests is far more than can take effect while one client retries.
const keptRequests = 256

// command is a request that moves no worker, and so waits for no plan. It runs do
// unless one with the same id has already taken effect. The id is stored in the
// same write as the effect.
func (l *Leader) command(id string, do func(*zkstate.Change) error) error {
	defer l.config.Wake()
	l.writing.Lock()
	defer l.writing.Unlock()
	if _, err := l.config.Store.Link(); err != nil || l.Over() {
		l.term.End()
		return zkstate.ErrTermOver
	}
	if slices.Contains(l.requests, keptID(id)) {
		return nil
	}
	change, requests := l.term.Begin(), l.requests
	if id != "" {
		requests = append(slices.Clone(requests[max(0, len(requests)+1-keptRequests):]), keptID(id))
		change.SetRequests(requests)
	}
	if err := do(change); err != nil {
		return err
	}
	l.requests = requests
	return nil
}

const maxRequestID = 64

// keptID is the part of a request's id that is kept.
func keptID(id string) string { return id[:min(len(id), maxRequestID)] }

// Done reports whether the request with this id has taken effect.
func (l *Leader) Done(request string) bool {
	if request == "" {
		return false
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	return slices.Contains(l.requests, keptID(request))
}

// A committer stores a change that turns one topology into another. Either may be
// nil, and they may have different ids.
type committer func(change *zkstate.Change, old, next *state.Topology) error

// restate is the committer of commands, for a change that no supervisor hears of.
func (l *Leader) restate(change *zkstate.Change, old, next *state.Topology) error {
	if removes(old, next) {
		change.DeleteTopology(old.ID)
		if next != nil {
			change.PutTopology(next, nil)
		}
	} else {
		change.PutTopology(next, old)
	}
	if err := l.term.Commit(change); err != nil {
		return err
	}
	l.publish(func(v *View) {
		v.Topologies, v.names = maps.Clone(v.Topologies), maps.Clone(v.names)
		if old != nil {
			delete(v.Topologies, old.ID)
			delete(v.names, old.Name)
		}
		if next != nil {
			v.Topologies[next.ID], v.names[next.Name] = next, next
		}
		v.sort()
	})
	return nil
}

func removes(old, next *state.Topology) bool { return old != nil && (next == nil || next.ID != old.ID) }

// commit is the committer for any change. It needs both locks.
func (l *Leader) commit(change *zkstate.Change, old, next *state.Topology) error {
	if err := l.restate(change, old, next); err != nil {
		return err
	}
	l.roster.replace(old, next)
	l.sizing.changed = l.config.Now()
	// Only the offers of this topology's supervisors have changed.
	for _, t := range []*state.Topology{old, next} {
		if t != nil {
			l.offerAgain(l.offered, t.Workers, nil, false)
		}
	}
	if removes(old, next) {
		l.beats.forget(old.ID)
	}
	if removes(old, next) || old != nil && old.Files.Definition != next.Files.Definition {
		l.config.Sweep()
	}
	return nil
}

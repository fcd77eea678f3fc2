package leader

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
)

// roster indexes the assignments by supervisor, and knows what each supervisor
// has been told. A supervisor's work is derived from the topologies and stored
// after them, so a leader that dies in between leaves nothing that the next
// one does not put right.
type roster struct {
	seats map[string]map[int]*seat
	told  map[string]state.Work
	dirty map[string]bool
}

// seat is an assigned port.
type seat struct {
	job state.Job
	// withheld keeps the job from its supervisor for now.
	withheld bool
}

func newRoster(stored zkstate.Stored) roster {
	r := roster{seats: map[string]map[int]*seat{}, told: stored.Work, dirty: map[string]bool{}}
	for supervisor, work := range stored.Work {
		r.dirty[supervisor] = true
		for _, job := range work.Jobs {
			if stored.Unreadable[job.Topology] != nil {
				r.assign(supervisor, seat{job: job})
			}
		}
	}
	for _, t := range stored.Topologies {
		r.replace(nil, t)
	}
	return r
}

func (r roster) assign(supervisor string, s seat) {
	if r.seats[supervisor] == nil {
		r.seats[supervisor] = map[int]*seat{}
	}
	r.seats[supervisor][s.job.Port], r.dirty[supervisor] = &s, true
}

func (r roster) replace(old, next *state.Topology) {
	if old != nil {
		for _, w := range old.Workers {
			r.dirty[w.Supervisor] = true
			if delete(r.seats[w.Supervisor], w.Port); len(r.seats[w.Supervisor]) == 0 {
				delete(r.seats, w.Supervisor)
			}
		}
	}
	if next != nil {
		for _, w := range next.Workers {
			r.assign(w.Supervisor, seat{withheld: next.Replaces != "", job: state.Job{
				Topology: next.ID, Name: next.Name, Port: w.Port, Size: w.Size,
				Files: next.Files, Generation: next.Generation, ReloadMillis: next.Reload.Millis,
			}})
		}
	}
}

// work adds a supervisor's jobs to its orders.
func (r roster) work(supervisor string, work state.Work, stopping bool) state.Work {
	for _, port := range slices.Sorted(maps.Keys(r.seats[supervisor])) {
		if s := r.seats[supervisor][port]; !s.withheld && !stopping {
			work.Jobs = append(work.Jobs, s.job)
		}
	}
	return work
}

// leaving maps the containers that are being drained to the reason.
func (v *View) leaving() map[string]string {
	leaving := map[string]string{}
	for _, id := range v.Wanted.Remove {
		leaving[id] = "a resize removes it"
	}
	for _, c := range v.Fleet.Containers {
		if c.Draining != "" {
			leaving[c.ID] = c.Draining
		}
	}
	return leaving
}

// ended maps the containers that are known to have ended to the cause.
func (v *View) ended() map[string]string {
	ended := make(map[string]string, len(v.Fleet.Ended))
	for _, e := range v.Fleet.Ended {
		ended[e.ID] = e.Cause
	}
	return ended
}

// unsettled holds the supervisors whose former workers have yet to be started
// elsewhere. One that crashes there has been, and holds nothing up.
func (v *View) unsettled() map[string]bool {
	unsettled := map[string]bool{}
	for _, t := range v.Topologies {
		if t.Replaces == "" && len(t.Past) > 0 && slices.ContainsFunc(t.Workers, func(w state.Worker) bool {
			d, registered := v.Daemons[w.Supervisor]
			report := d.Report(t.ID, w.Port)
			return registered && report.PID == 0 && report.Restarts == 0
		}) {
			for _, past := range t.Past {
				unsettled[past.Supervisor] = true
			}
		}
	}
	return unsettled
}

// changedWork gives the writes for each supervisor whose work has changed, and
// counts them as made.
func (l *Leader) changedWork() []*zkstate.Change {
	view, r := l.View(), l.roster
	leaving, ended, unsettled := view.leaving(), view.ended(), sync.OnceValue(view.unsettled)
	orders := func(supervisor string) state.Work {
		empty := len(r.seats[supervisor]) == 0
		_, hasEnded := ended[supervisor]
		return state.Work{
			Closed:    view.Wanted.Stopping || leaving[supervisor] != "" && empty && !unsettled()[supervisor],
			Dismissed: hasEnded && empty,
		}
	}
	for id, d := range view.Daemons {
		told, known := r.told[id]
		if now := orders(id); d.Role == state.Supervisor && (!known || told.Closed != now.Closed || told.Dismissed != now.Dismissed || view.Wanted.Stopping) {
			r.dirty[id] = true
		}
	}
	for id := range r.told {
		if _, registered := view.Daemons[id]; !registered && len(r.seats[id]) == 0 {
			r.dirty[id] = true
		}
	}
	changes := []*zkstate.Change{l.term.Begin()}
	for _, id := range slices.Sorted(maps.Keys(r.dirty)) {
		change := changes[len(changes)-1]
		told, known := r.told[id]
		_, registered := view.Daemons[id]
		if work := r.work(id, orders(id), view.Wanted.Stopping); known && !registered && len(r.seats[id]) == 0 {
			// If it comes back it registers, and is told then that it has no work.
			change.DeleteWork(id)
			delete(r.told, id)
		} else if known && !reflect.DeepEqual(work, told) || !known && (registered || len(work.Jobs) > 0) {
			change.PutWork(id, work, known)
			r.told[id] = work
		}
		if change.Bytes() > zkstate.MaxChangeBytes/4 {
			changes = append(changes, l.term.Begin())
		}
	}
	clear(r.dirty)
	return changes
}

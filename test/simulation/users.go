package simulation

import (
	"errors"
	"fmt"
	"slices"

	"github.com/jstorm-yarn/jstorm-yarn/internal/admin"
	"github.com/jstorm-yarn/jstorm-yarn/internal/blobs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/definition"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/leader"
)

// gone is expected of a topology that was killed: it is in that status, or removed.
const gone = state.Killed

type users struct {
	requests []*request
	calls    []*call
	serial   int
	// expected is the status that the requests so far have given each name.
	expected map[string]state.Status
}

// request is one command, which is repeated with the same id until it is answered.
type request struct {
	id, what string
	// name is its topology's, if it has one, and leaves the status that it gives it, if any.
	name   string
	leaves state.Status
	do     func(l *leader.Leader, id string) error
	// once marks a submit, which has no id and relies on the name being taken.
	once bool

	latest   *call
	effect   *call
	answered bool
}

// call is one try of a request. One that the user gave up on may still arrive.
type call struct {
	*request
	to *daemon
}

func (w *World) issue(r request) {
	u := &w.users
	if r.name != "" && slices.ContainsFunc(u.requests, func(other *request) bool { return other.name == r.name }) {
		return
	}
	u.serial++
	r.id = fmt.Sprint("request-", u.serial)
	w.note("USER %s: %s %s", r.id, r.what, r.name)
	u.requests = append(u.requests, &r)
}

func (w *World) stepUsers() {
	u := &w.users
	for _, c := range slices.Clone(u.calls) {
		if i := slices.Index(u.calls, c); i >= 0 && (c.to.dead || c.to.awake()) {
			u.calls = slices.Delete(u.calls, i, i+1)
			w.deliver(c)
		}
	}
	u.requests = slices.DeleteFunc(u.requests, func(r *request) bool { return r.answered })
	for _, r := range u.requests {
		if to := w.seated(); to != nil && (r.latest == nil || r.latest.to != to && !r.once) {
			r.latest = &call{r, to}
			u.calls = append(u.calls, r.latest)
		}
	}
}

func (w *World) deliver(c *call) {
	err := zkstate.ErrTermOver
	if l := c.to.leading(); l != nil {
		c.to.serving = c
		err = c.do(l, c.id)
		c.to.serving = nil
	}
	if c != c.latest {
		return
	}
	if c.latest = nil; c.to.dead || errors.Is(err, zkstate.ErrTermOver) || w.now.Before(w.flakyZooKeeper) && w.oneIn(4) {
		return
	}
	c.answered = true
	w.note("USER %s is answered by %s: %v", c.id, c.to.container.ID, err)
	if err == nil && c.effect == nil {
		w.fail("%s was acknowledged, and nothing was stored", c.id)
	}
}

// Submission is a topology that asks for a number of workers.
func Submission(name string, workers int) leader.Submission {
	common := &stormthrift.ComponentCommon{ParallelismHint: new(int32(6)), Streams: map[string]*stormthrift.StreamInfo{"default": {OutputFields: []string{"word"}}}}
	spout := &stormthrift.SpoutSpec{Common: common, SpoutObject: &stormthrift.ComponentObject{SerializedJava: []byte{0}}}
	return leader.Submission{
		Name: name, Upload: leader.Upload{Jar: blobs.Bytes([]byte{byte(workers)})},
		Definition: definition.Definition{Conf: Workers(workers), Topology: &stormthrift.StormTopology{Spouts: map[string]*stormthrift.SpoutSpec{"words": spout}}},
	}
}

// Workers is the conf that asks for a number of workers.
func Workers(count int) stock.Conf { return stock.Conf{"topology.workers": int64(count)} }

var names = []string{"a", "b", "c"}

func (w *World) submit() {
	name, workers := pick(w, names...), 1+w.rand.IntN(3)
	w.issue(request{what: fmt.Sprintf("submit, with %d workers,", workers), name: name, leaves: state.Active, once: true, do: func(l *leader.Leader, _ string) error {
		_, err := l.Submit(Submission(name, workers))
		return err
	}})
}

// command issues a request about a topology that has been submitted.
func (w *World) command(what string, leaves state.Status, do func(l *leader.Leader, id, name string) error) {
	name := pick(w, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return w.Topology(name) == nil })...)
	if name == "" {
		w.submit()
		return
	}
	w.issue(request{what: what, name: name, leaves: leaves, do: func(l *leader.Leader, id string) error { return do(l, id, name) }})
}

func (w *World) kill() {
	wait := pick[int32](w, 0, 3)
	w.command("kill", gone, func(l *leader.Leader, id, name string) error { return l.Kill(id, name, &wait) })
}

func (w *World) toggle() {
	status := pick(w, state.Active, state.Inactive)
	w.command("make "+string(status), status, func(l *leader.Leader, id, name string) error { return l.SetActive(id, name, status == state.Active) })
}

func (w *World) rebalance() {
	wait, afresh, workers := pick[int32](w, 0, 3), w.oneIn(2), 1+w.rand.IntN(4)
	w.command(fmt.Sprintf("rebalance, to %d workers,", workers), "", func(l *leader.Leader, id, name string) error {
		return l.Rebalance(id, name, &wait, afresh, Workers(workers))
	})
}

func (w *World) restart() {
	w.command("restart", "", func(l *leader.Leader, id, name string) error { return l.Restart(id, name, nil) })
}

func (w *World) resizeTo(what string, r admin.Resize) {
	w.issue(request{what: "resize " + what, do: func(l *leader.Leader, id string) error {
		r.Request = id
		_, err := l.Resize(r)
		return err
	}})
}

func (w *World) grow() { w.resizeTo("+1", admin.Resize{Step: new(1)}) }

func (w *World) resize() {
	n, host := w.rand.IntN(4), w.YARN.nodes[w.rand.IntN(safeNodes)].Host
	switch victim := pick(w, w.Containers(state.Supervisor)...); w.rand.IntN(7) {
	case 0:
		w.resizeTo(fmt.Sprint("to ", n), admin.Resize{Min: &n, Max: &n})
	case 1:
		w.resizeTo(fmt.Sprint("to between ", n, " and 4"), admin.Resize{Min: &n, Max: new(4)})
	case 2:
		w.resizeTo("+1 on "+host, admin.Resize{Step: new(1), Hosts: []string{host}})
	case 3:
		w.resizeTo(fmt.Sprint("to ", n%3, " standbys"), admin.Resize{Standbys: new(n % 3)})
	case 4:
		w.resizeTo(fmt.Sprint("to ", 2+n%2, " vcores"), admin.Resize{Shape: state.Shape{VCores: 2 + n%2}})
	case 5:
		if victim != nil {
			w.resizeTo("without "+victim.ID, admin.Resize{Step: new(-n % 2), Containers: []string{victim.ID}})
		}
	default:
		w.resizeTo("-1", admin.Resize{Step: new(-1)})
	}
}

func (w *World) upgrade() {
	release := fmt.Sprint("r", w.users.serial+1)
	w.BreakRelease(release, pick(w, "", "", "", state.Standby, state.Supervisor, state.Master))
	w.issue(request{what: fmt.Sprintf("upgrade to %s, which fails on role %q", release, w.refusers[release]), do: func(l *leader.Leader, id string) error {
		return l.Upgrade(admin.Upgrade{Request: id, Release: Release(release)})
	}})
}

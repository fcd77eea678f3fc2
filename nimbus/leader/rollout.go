package leader

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/admin"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

// turnPatience bounds one container's upgrade, its downloads and the roll of its
// workers included. A daemon that fails outright says so much sooner.
const turnPatience = 15 * time.Minute

// Upgrade begins to roll a release through the containers. The rollout is
// stored, so it goes on through the failover that it causes itself.
func (l *Leader) Upgrade(u admin.Upgrade) error {
	return l.request(u.Request, func(change *zkstate.Change) error {
		wanted := l.View().Wanted
		last := wanted.Rollout
		switch {
		case last.Release == u.Release:
			// Still stored, so that the request is.
			wanted.Rollout.Failure = ""
			return l.want(change, wanted, "")
		case last.Rolling:
			return errors.New("another upgrade is under way; wait until `cluster status` no longer shows it")
		}
		wanted.Rollout = state.Rollout{Serial: last.Serial + 1, Release: u.Release, Previous: last.Release, Rolling: true}
		return l.want(change, wanted, "upgrading from release %.12s to %.12s", last.Release.ID(), u.Release.ID())
	})
}

// gone reports whether a container has ended. The fleet lists no exit for one
// that an earlier attempt, cut off from ZooKeeper, never published.
func (v *View) gone(container string) bool {
	_, ended := v.Fleet.EndOf(container)
	_, registered := v.Daemons[container]
	return ended || !registered &&
		yarnclient.ContainerID(container).Attempt().Number() < yarnclient.AttemptID(v.Fleet.Attempt).Number() &&
		!slices.ContainsFunc(v.Fleet.Containers, func(c state.Container) bool { return c.ID == container })
}

// steerRollout gives one container after another its turn, and turns back at
// the first that cannot run the release.
func (l *Leader) steerRollout(now time.Time) error {
	view := l.View()
	wanted := view.Wanted
	r := &wanted.Rollout
	if !r.Rolling {
		return nil
	}
	refused := func(d state.Daemon) bool { return d.RefusedSerial == r.Serial }
	behind := func(d state.Daemon) bool { return !refused(d) && (d.Release != r.Release.ID() || d.Outdated > 0) }
	current, registered := view.Daemons[r.Turn]
	failure := ""
	switch {
	case r.Turn == "" || view.gone(r.Turn):
	case registered && refused(current):
		failure = current.Refusal
	case registered && !behind(current):
	case now.Sub(latest(r.TurnBegan, l.began)) < turnPatience:
		return nil
	default:
		failure = fmt.Sprintf("it did not come up within %s", turnPatience)
	}
	// A rollback has nothing to turn back to, so it carries on past a failure.
	if failure != "" && r.Failure == "" {
		*r = state.Rollout{Serial: r.Serial + 1, Release: r.Previous, Previous: r.Release, Rolling: true, Failure: r.Turn + ": " + failure}
		return l.want(l.term.Begin(), wanted, "rolling back to release %.12s, because of %s", r.Release.ID(), r.Failure)
	}
	waiting := slices.DeleteFunc(slices.Collect(maps.Values(view.Daemons)), func(d state.Daemon) bool { return !behind(d) || d.Container == r.Turn })
	if len(waiting) == 0 {
		r.Rolling, r.Turn, r.TurnBegan = false, "", time.Time{}
		return l.want(l.term.Begin(), wanted, "every container runs release %.12s", r.Release.ID())
	}
	// A standby first, which risks least, and the leader last, for one failover.
	rank := func(d state.Daemon) int {
		if d.Container == l.config.Container {
			return 3
		}
		return map[state.Role]int{state.Standby: 0, state.Supervisor: 1, state.Master: 2}[d.Role]
	}
	next := slices.MinFunc(waiting, func(a, b state.Daemon) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Container, b.Container)) })
	r.Turn, r.TurnBegan = next.Container, now
	return l.want(l.term.Begin(), wanted, "")
}

package leader

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jstorm-yarn/jstorm-yarn/internal/admin"
	"github.com/jstorm-yarn/jstorm-yarn/internal/spec"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/suggest"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/scheduler"
)

// Resize stores a new wanted size, for the application master to follow. It
// refuses a shrink that would leave workers with nowhere to run.
func (l *Leader) Resize(r admin.Resize) (plan admin.ResizePlan, err error) {
	if r.DryRun {
		r.Request = ""
	}
	repeated := true
	err = l.request(r.Request, func(change *zkstate.Change) error {
		repeated = false
		err := change.Resize(func(wanted state.Wanted) (state.Wanted, error) {
			plan, err = l.planResize(&wanted, r)
			return wanted, err
		})
		if err != nil || r.DryRun {
			return err
		}
		if err := l.term.Commit(change); err != nil {
			return err
		}
		l.config.Record.Say(state.ClusterEvent, "size", "resized from %d to %d supervisors", plan.From, plan.To)
		return nil
	})
	if repeated {
		size := l.View().Wanted.Supervisors
		plan = admin.ResizePlan{From: size, To: size}
	}
	return plan, err
}

func (l *Leader) planResize(wanted *state.Wanted, r admin.Resize) (admin.ResizePlan, error) {
	plan := admin.ResizePlan{From: wanted.Supervisors, To: r.Count}
	if r.Relative {
		plan.To += plan.From
	}
	if err := spec.CheckCounts(plan.To, wanted.Standbys); err != nil {
		return plan, err
	}
	view := l.View()
	leaving, hosts := view.leaving(), map[string]string{}
	var serving, stillHeld []string
	for _, c := range view.Fleet.Containers {
		if hosts[c.ID] = c.Host; slices.Contains(wanted.Remove, c.ID) {
			stillHeld = append(stillHeld, c.ID)
		} else if c.Role == state.Supervisor && leaving[c.ID] == "" {
			serving = append(serving, c.ID)
		}
	}
	for _, id := range r.Containers {
		if !slices.Contains(serving, id) {
			return plan, fmt.Errorf("%.100q is not a serving supervisor of this cluster; %s", id, suggest.Among(id, "supervisors", serving))
		}
	}
	others := slices.DeleteFunc(serving, func(id string) bool { return slices.Contains(r.Containers, id) })
	slices.SortFunc(others, func(a, b string) int { return state.EmptiestFirst(view.Daemons, a, b) })
	victims := slices.Concat(r.Containers, others[:max(0, len(others)-plan.To)])
	for _, id := range victims {
		plan.Remove = append(plan.Remove, admin.Removal{Container: id, Host: hosts[id], Workers: len(l.roster.seats[id])})
	}
	wanted.Supervisors, wanted.Remove = plan.To, slices.Concat(stillHeld, victims)
	if plan.To >= plan.From {
		// Replacements are on their way, and the drain waits for them.
		return plan, nil
	}
	return plan, l.checkDrain(wanted.Remove)
}

// checkDrain rehearses the moves that empty the given supervisors.
func (l *Leader) checkDrain(victims []string) error {
	offers := slices.DeleteFunc(l.offers(nil, false), func(o scheduler.Offer) bool { return slices.Contains(victims, o.Supervisor) })
	for _, t := range l.View().Sorted() {
		var indexes []int
		for i, w := range t.Workers {
			if t.Status != state.Killed && slices.Contains(victims, w.Supervisor) {
				indexes = append(indexes, i)
			}
		}
		if len(indexes) == 0 {
			continue
		}
		workers, stuck := scheduler.Move(scheduler.Request{Components: t.Components, Rules: t.Rules, Previous: t.Workers}, indexes, offers)
		if stuck != nil {
			return fmt.Errorf("that would strand workers of topology %q, so keep more supervisors, or kill or rebalance it first: %w", t.Name, stuck)
		}
		var moved []state.Worker
		for _, i := range indexes {
			moved = append(moved, workers[i])
		}
		take(offers, moved)
	}
	return nil
}

const (
	maxBlacklist  = 4000
	maxHostLength = 253
)

// SetBlacklisted stops or resumes the placing of new workers on a host. Those
// that run there stay.
func (l *Leader) SetBlacklisted(host string, listed bool) error {
	if host == "" || len(host) > maxHostLength || strings.ContainsFunc(host, func(r rune) bool { return r <= ' ' }) {
		return fmt.Errorf("%.100q is not a host; name one as `cluster status` shows it", host)
	}
	return l.request("", func(change *zkstate.Change) error {
		hosts := slices.DeleteFunc(slices.Clone(l.View().Blacklist), func(h string) bool { return strings.EqualFold(h, host) })
		what := "taken off the blacklist"
		if listed {
			hosts, what = append(hosts, host), "blacklisted: it gets no new workers"
		}
		if len(hosts) > maxBlacklist {
			return fmt.Errorf("the blacklist is at its limit of %d hosts; remove some", maxBlacklist)
		}
		change.SetBlacklist(hosts)
		if err := l.term.Commit(change); err != nil {
			return err
		}
		l.publish(func(v *View) { v.Blacklist = hosts })
		l.config.Record.Say(state.ClusterEvent, host, "%s", what)
		return nil
	})
}

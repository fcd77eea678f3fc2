package leader

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jstorm-yarn/jstorm-yarn/internal/admin"
	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/spec"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/scheduler"
)

// Resize stores a new wanted size, for the application master to follow. It
// refuses one that would leave workers with nowhere to run.
func (l *Leader) Resize(r admin.Resize) (plan admin.ResizePlan, err error) {
	if r.DryRun {
		r.Request = ""
	}
	// Commands may run during the rehearsal, since none of them needs room.
	err = l.plan(func() (err error) {
		wanted := l.View().Wanted
		if l.Done(r.Request) {
			plan = admin.ResizePlan{From: wanted.Supervisors, To: wanted.Supervisors, Bounds: wanted.Size.Bounds, Standbys: wanted.Standbys}
			return nil
		}
		if plan, err = l.planResize(&wanted, r); err != nil || r.DryRun {
			return err
		}
		return l.command(r.Request, func(change *zkstate.Change) error {
			return l.want(change, wanted, "resized from %d to %d supervisors of %d MiB and %d vcores, and %d standbys",
				plan.From, plan.To, wanted.Size.Shape.MemoryMiB, wanted.Size.Shape.VCores, wanted.Standbys)
		})
	})
	return plan, err
}

// want stores what the cluster should be, and records why if a reason is given.
func (l *Leader) want(change *zkstate.Change, wanted state.Wanted, format string, args ...any) error {
	if err := change.SetWanted(wanted, l.View().Wanted); err != nil {
		l.term.End()
		return fmt.Errorf("%w: %w", zkstate.ErrTermOver, err)
	}
	if err := l.term.Commit(change); err != nil {
		return err
	}
	l.publishRoom(func(v *View) { v.Wanted = wanted })
	if format != "" {
		l.config.Record.Say(state.ClusterEvent, "cluster", format, args...)
	}
	return nil
}

// serving lists the supervisors that are not on their way out, emptiest first.
func (l *Leader) serving() (serving []state.Container) {
	view := l.View()
	leaving := view.leaving()
	for _, c := range view.Fleet.Containers {
		if c.Role == state.Supervisor && leaving[c.ID] == "" {
			serving = append(serving, c)
		}
	}
	slices.SortFunc(serving, func(a, b state.Container) int {
		return cmp.Or(cmp.Compare(len(l.roster.seats[a.ID]), len(l.roster.seats[b.ID])), state.EmptiestFirst(view.Daemons, a.ID, b.ID))
	})
	return serving
}

// removing is the wanted state's list with more victims, less those that are gone.
func (l *Leader) removing(victims []state.Container) (ids []string) {
	view := l.View()
	listed := setOf(view.Wanted.Remove)
	for _, c := range view.Fleet.Containers {
		if listed[c.ID] {
			ids = append(ids, c.ID)
		}
	}
	for _, c := range victims {
		ids = append(ids, c.ID)
	}
	return ids
}

func setOf[T comparable](list []T) map[T]bool {
	set := make(map[T]bool, len(list))
	for _, member := range list {
		set[member] = true
	}
	return set
}

func (l *Leader) planResize(wanted *state.Wanted, r admin.Resize) (admin.ResizePlan, error) {
	size := &wanted.Size
	if r.Step != nil {
		r.Min, r.Max = new(wanted.Supervisors+*r.Step), new(wanted.Supervisors+*r.Step)
	}
	if r.Min != nil || r.Max != nil {
		size.Bounds = state.Bounds{Min: *cmp.Or(r.Min, &size.Min), Max: *cmp.Or(r.Max, &size.Max)}
		size.SetBy, size.SetAt = "a resize", l.config.Now()
	}
	wanted.Standbys = *cmp.Or(r.Standbys, &wanted.Standbys)
	plan := admin.ResizePlan{From: wanted.Supervisors, To: size.Clamp(wanted.Supervisors), Bounds: size.Bounds, Standbys: wanted.Standbys}
	if err := spec.CheckCounts(size.Bounds, wanted.Standbys); err != nil {
		return plan, err
	}
	serving := l.serving()
	victims, err := chooseVictims(serving, r, plan)
	if err != nil {
		return plan, err
	}
	for _, c := range victims {
		plan.Remove = append(plan.Remove, admin.Removal{Container: c.ID, Host: c.Host, Workers: len(l.roster.seats[c.ID])})
	}
	wanted.Supervisors, wanted.Remove, wanted.Pins = plan.To, l.removing(victims), nil
	if len(r.Hosts) > 0 && plan.To >= plan.From {
		isVictim := setOf(victims)
		staying := slices.DeleteFunc(slices.Clone(serving), func(c state.Container) bool { return isVictim[c] })
		if plan.Add, wanted.Pins = pin(r.Hosts, plan.To-plan.From+len(victims), staying); len(plan.Add) == 0 {
			return plan, errors.New("this resize adds and removes no supervisor, so a host has no bearing on it; give a count such as +1")
		}
	}
	// The drains are rehearsed against the supervisors that there will be.
	leaving, coming := wanted.Remove, max(0, plan.To-len(serving)+len(victims))
	if shape := (state.Shape{MemoryMiB: cmp.Or(r.Shape.MemoryMiB, size.Shape.MemoryMiB), VCores: cmp.Or(r.Shape.VCores, size.Shape.VCores)}); shape != size.Shape {
		size.Shape, plan.Reshape = shape, shape
		leaving, coming = l.removing(serving), size.Max
	}
	return plan, l.checkDrain(leaving, l.phantoms(coming, size.Shape))
}

func chooseVictims(serving []state.Container, r admin.Resize, plan admin.ResizePlan) (victims []state.Container, err error) {
	var others []state.Container
	unfound, hosts := setOf(r.Containers), setOf(r.Hosts)
	for _, c := range serving {
		if unfound[c.ID] {
			victims = append(victims, c)
			delete(unfound, c.ID)
		} else if len(hosts) == 0 || hosts[c.Host] {
			others = append(others, c)
		}
	}
	for _, id := range r.Containers {
		if unfound[id] {
			return nil, fmt.Errorf("%.100q is not a serving supervisor of this cluster; `cluster status` lists them", id)
		}
	}
	surplus := max(0, len(serving)-len(victims)-plan.To)
	if surplus > len(others) {
		return nil, fmt.Errorf("%d supervisors must go and only %d are on %s; name more hosts, or shrink by less", surplus, len(others), strings.Join(r.Hosts, ", "))
	}
	return append(victims, others[:surplus]...), nil
}

// pin deals new supervisors to hosts, and says how many each host then has.
func pin(hosts []string, added int, staying []state.Container) (dealt []string, pins map[string]int) {
	pins = map[string]int{}
	for i := range added {
		dealt = append(dealt, hosts[i%len(hosts)])
		pins[dealt[i]]++
	}
	for _, c := range staying {
		if pins[c.Host] > 0 {
			pins[c.Host]++
		}
	}
	return dealt, pins
}

// checkDrain rehearses the moves that empty the given supervisors.
func (l *Leader) checkDrain(victims []string, coming []scheduler.Offer) error {
	listed := setOf(victims)
	isVictim := func(id string) bool { return listed[id] }
	offers := append(slices.DeleteFunc(l.offers(nil, false), func(o scheduler.Offer) bool { return isVictim(o.Supervisor) }), coming...)
	for _, t := range l.View().Sorted() {
		if stuck := rehearseMove(t, isVictim, offers); stuck != nil {
			return fmt.Errorf("that would strand workers of topology %q, so keep more room, or kill or rebalance it first: %w", t.Name, stuck)
		}
	}
	return nil
}

// rehearseMove takes from offers the room for the workers that must leave.
func rehearseMove(t *state.Topology, mustLeave func(supervisor string) bool, offers []scheduler.Offer) error {
	var indexes []int
	for i, w := range t.Workers {
		if t.Status != state.Killed && mustLeave(w.Supervisor) {
			indexes = append(indexes, i)
		}
	}
	if len(indexes) == 0 {
		return nil
	}
	workers, stuck := scheduler.Move(scheduler.Request{Components: t.Components, Rules: t.Rules, Previous: t.Workers}, indexes, offers)
	if stuck != nil {
		return stuck
	}
	var moved []state.Worker
	for _, i := range indexes {
		moved = append(moved, workers[i])
	}
	take(offers, moved, footprint.Resources.Minus)
	return nil
}

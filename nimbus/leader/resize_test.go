package leader_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jstorm-yarn/jstorm-yarn/internal/admin"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/test/simulation"
)

func TestResizePlans(t *testing.T) {
	w := simulation.New(t, sized(4, 4))
	workers := run(t, w, "a", 3)
	busy := admin.Removal{Container: workers[0].Supervisor, Host: workers[0].Host, Workers: 1}
	var idle admin.Removal
	for _, c := range w.Containers(state.Supervisor) {
		if !slices.ContainsFunc(workers, func(w state.Worker) bool { return w.Supervisor == c.ID }) {
			idle = admin.Removal{Container: c.ID, Host: c.Host}
		}
	}
	before := w.Observed().Wanted
	for _, c := range []struct {
		name    string
		resize  admin.Resize
		plan    admin.ResizePlan
		refusal string
	}{
		{"a shrink takes the emptiest", admin.Resize{Step: new(-1)}, admin.ResizePlan{To: 3, Remove: []admin.Removal{idle}}, ""},
		{"a shrink on a host", admin.Resize{Step: new(-1), Hosts: []string{busy.Host}}, admin.ResizePlan{To: 3, Remove: []admin.Removal{busy}}, ""},
		{"a named container is replaced", admin.Resize{Containers: []string{busy.Container}}, admin.ResizePlan{To: 4, Remove: []admin.Removal{busy}}, ""},
		{"hosts are dealt in turn", admin.Resize{Step: new(3), Hosts: []string{"n1", "n2"}}, admin.ResizePlan{To: 7, Add: []string{"n1", "n2", "n1"}}, ""},
		{"a new shape", admin.Resize{Shape: state.Shape{VCores: 3}}, admin.ResizePlan{To: 4, Reshape: state.Shape{MemoryMiB: 4096, VCores: 3}}, ""},
		{name: "too few", resize: admin.Resize{Step: new(-3)}, refusal: `would strand workers of topology "a"`},
		{name: "too small", resize: admin.Resize{Shape: state.Shape{MemoryMiB: 512}}, refusal: "would strand workers"},
		{name: "below zero", resize: admin.Resize{Step: new(-5)}, refusal: "a cluster has 0 to"},
		{name: "a stranger", resize: admin.Resize{Containers: []string{"x"}}, refusal: "not a serving supervisor"},
		{name: "too few on a host", resize: admin.Resize{Step: new(-2), Hosts: []string{busy.Host}}, refusal: "name more hosts"},
		{name: "a host with no count", resize: admin.Resize{Hosts: []string{"n1"}}, refusal: "has no bearing"},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.resize.DryRun = c.refusal == ""
			plan, err := w.Leader().Resize(c.resize)
			if c.refusal != "" {
				if err == nil || !strings.Contains(err.Error(), c.refusal) {
					t.Errorf("got %v, want %q", err, c.refusal)
				}
				return
			}
			must(t, err)
			c.plan.From, c.plan.Bounds, c.plan.Standbys = 4, state.Exactly(c.plan.To), 1
			if diff := cmp.Diff(c.plan, plan); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
	if diff := cmp.Diff(before, w.Observed().Wanted); diff != "" {
		t.Errorf("a dry run or a refusal changed the size:\n%s", diff)
	}
}

func TestAGrowOntoAHostLandsThere(t *testing.T) {
	w := simulation.New(t, sized(1, 1))
	host := w.Containers(state.Supervisor)[0].Host
	_, err := w.Leader().Resize(admin.Resize{Step: new(2), Hosts: []string{host}})
	must(t, err)
	w.Settle()
	wantSupervisors(t, w, 3)
	for _, c := range w.Containers(state.Supervisor) {
		if c.Host != host {
			t.Errorf("%s is on %s, not %s", c.ID, c.Host, host)
		}
	}
}

package simulation

import (
	"slices"
	"strings"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkconn"
)

func TestADamagedTopologyBreaksAnInvariant(t *testing.T) {
	for want, damage := range map[string]func(*state.Topology){
		"port given twice":   func(t *state.Topology) { t.Workers[1].Slot = t.Workers[0].Slot },
		"over-commit":        func(t *state.Topology) { t.Workers[0].Size.VCores = 3 },
		"its slots hold":     func(t *state.Topology) { t.Workers[0].Tasks = t.Workers[1].Tasks },
		"moved a worker":     func(t *state.Topology) { t.Workers[0].Port++ },
		"a request was lost": func(t *state.Topology) { t.Status = state.Inactive },
	} {
		t.Run(want, func(t *testing.T) {
			w := New(t, Spec())
			if _, err := w.Leader().Submit(Submission("a", 2)); err != nil {
				t.Fatal(err)
			}
			damaged := *w.Topology("a")
			w.users.expected["a"], damaged.Workers = state.Active, slices.Clone(damaged.Workers)
			damage(&damaged)
			w.zk.put(root+"/yarn/topologies/"+damaged.ID, &zkconn.Node{Data: state.Encode(damaged)})

			var broken string
			w.undisturbed = true
			w.abort = func(violation string) { broken += violation }
			if w.checkTopologies(); !strings.Contains(broken, want) {
				t.Errorf("got %q", broken)
			}
		})
	}
}

//go:build services

package nimbus_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/status"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

func supervisorsOf(topology status.Topology) (ids []string) {
	for _, w := range topology.Workers {
		ids = append(ids, w.Container)
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

// layout tells which tasks are in which slot.
func layout(topology status.Topology) string {
	var slots []string
	for _, w := range topology.Workers {
		slots = append(slots, fmt.Sprint(w.Container, w.Port, w.Tasks))
	}
	return fmt.Sprint(slices.Sorted(slices.Values(slots)))
}

func holding(topology status.Topology, component string) []status.Worker {
	return slices.DeleteFunc(slices.Clone(topology.Workers), func(w status.Worker) bool { return !slices.Contains(w.Components, component) })
}

func wantFlags(t *testing.T, w status.Worker, flags ...string) {
	t.Helper()
	line, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", w.PID))
	harness.Check(t, err)
	for _, flag := range flags {
		if args := strings.Split(string(line), "\x00"); !slices.Contains(args, flag) {
			t.Errorf("%s is not in %q", flag, args)
		}
	}
}

func TestScheduling(t *testing.T) {
	t.Parallel()
	c := idle(harness.Local(t, idleSpec(t, "standbys: 0\nsupervisors: {count: 3, memory: 4GiB, vcores: 4}")))
	supervisors := c.AwaitWhole().WithRole(state.Supervisor)
	host := supervisors[0].Host

	for strategy, want := range map[string]int{"spread": 3, "pack": 1} {
		c.each(t, strategy, func(t *testing.T, c idleCluster) {
			placed := c.place(strategy, harness.Graph(4), `"topology.workers": 3, "topology.scheduler.strategy": "`+strategy+`"`)
			if len(placed.Workers) != 3 || len(supervisorsOf(placed)) != want {
				t.Errorf("want 3 workers on %d supervisors, got %s", want, layout(placed))
			}
		})
	}
	c.each(t, "user-defined assignment", func(t *testing.T, c idleCluster) {
		pins, _ := json.Marshal([]string{fmt.Sprintf(
			`{"nodeId":%q,"hostName":%q,"mem":"536870912","jvm":"-Dpinned=yes","componentToNum":"{\"bolt\":3}"}`, supervisors[2].ID, host)})
		placed := c.place("pinned", harness.Graph(3), `"topology.workers": 2, "use.userdefine.assignment": `+string(pins))
		bolts := holding(placed, "bolt")
		if len(bolts) != 1 || bolts[0].Container != supervisors[2].ID || len(bolts[0].Tasks) != 3 {
			t.Fatalf("want the three bolts alone on %s, got %s", supervisors[2].ID, layout(placed))
		}
		wantFlags(t, bolts[0], "-Xmx524288k", "-Dpinned=yes")
	})
	c.each(t, "old assignment", func(t *testing.T, c idleCluster) {
		again := func(settings string) string {
			placed := c.place("old", harness.Graph(4), `"topology.workers": 3`, settings)
			c.Must("kill", "old", "0")
			return layout(placed)
		}
		packed := again(`"topology.scheduler.strategy": "pack"`)
		if kept := again(`"use.old.assignment": true`); kept != packed {
			t.Errorf("it was on %s and is now on %s", packed, kept)
		}
		if again(`"use.old.assignment": false`) == packed {
			t.Error("it is placed the same without the option")
		}
	})
	c.each(t, "isolation", func(t *testing.T, c idleCluster) {
		wantError(t, c.submit("isolated", harness.Graph(1), `"isolation.scheduler.machines": ["elsewhere"]`), `no supervisor on hosts .*elsewhere.*isolation.scheduler.machines`)
		c.place("isolated", harness.Graph(1), `"isolation.scheduler.machines": ["elsewhere", "`+host+`"]`)
	})
	c.each(t, "tasks apart", func(t *testing.T, c idleCluster) {
		apart := func(tasks int32) *stormthrift.StormTopology {
			graph := harness.Graph(tasks)
			graph.Bolts["bolt"].Common.JSONConf = new(`{"task.on.differ.node": true}`)
			return graph
		}
		const packed = `"topology.workers": 4, "topology.scheduler.strategy": "pack"`
		wantError(t, c.submit("apart", apart(4), packed), `"bolt" sets task.on.differ.node, so its 4 tasks need a supervisor each`)
		placed := c.place("apart", apart(3), packed)
		if placed.Workers = holding(placed, "bolt"); len(supervisorsOf(placed)) != 3 {
			t.Errorf("the bolts are on %s", layout(placed))
		}
	})
	c.each(t, "a worker for the topology master", func(t *testing.T, c idleCluster) {
		placed := c.place("master", harness.Graph(2), `"topology.workers": 2, "topology.master.single.worker": true, "topology.master.worker.memory.size": 209715200`)
		master := holding(placed, state.MasterComponent)[0]
		if len(placed.Workers) != 3 || len(master.Tasks) != 1 {
			t.Errorf("want the topology master alone in a third worker, got %s", layout(placed))
		}
		wantFlags(t, master, "-Xmx204800k")
	})
	c.each(t, "blacklist", func(t *testing.T, c idleCluster) {
		before := c.place("stays", harness.Graph(1))
		c.Must("blacklist", "add", host)
		wantError(t, c.submit("barred", harness.Graph(1)), "no supervisor can take work.*blacklist")
		c.Must("blacklist", "remove", host)
		c.place("barred", harness.Graph(1))
		if now := c.Status().Topology("stays"); now.Workers[0].PID != before.Workers[0].PID {
			t.Errorf("the blacklist disturbed a running worker: %+v", now.Workers)
		}
	})
	c.each(t, "refusals", func(t *testing.T, c idleCluster) {
		wantError(t, c.submit("big", harness.Graph(1), `"worker.memory.size": "4g"`), `1 of 1 workers does not fit: it needs 4505 MiB \(4096 heap \+ 409 overhead\).* 3968 MiB`)
		wantError(t, c.submit("wide", harness.Graph(20), `"topology.workers": 14`), `3 of 15 workers do not fit: each needs 1 vcores.* is 0`)
		if left := c.Status().Topologies; len(left) > 0 {
			t.Errorf("a refusal left %+v", left)
		}
	})
}

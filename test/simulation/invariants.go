package simulation

import (
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

// The checks in this file hold at every moment.

// leadersOwn are the znodes that only the leader may write.
var leadersOwn = []string{"/yarn/topologies/", "/yarn/work/", "/yarn/wanted", "/yarn/requests", "/assignments/", "/tasks/", "/topology/", "/taskerrors/"}

// checkWrite runs after each write that lands in ZooKeeper.
func (w *World) checkWrite(by *conn, written []string) {
	if w.stirred = w.now; by.owner == nil {
		return
	}
	touches := func(prefix string) bool {
		return slices.ContainsFunc(written, func(name string) bool { return strings.HasPrefix(name[len(root):], prefix) })
	}
	if touches("/yarn/epoch") {
		w.zk.claimant = by
	}
	if by != w.zk.claimant && slices.ContainsFunc(leadersOwn, touches) {
		w.fail("two leaders: %s wrote %v after it was deposed", by.owner.container.ID, written)
	}
	if c := by.owner.serving; c != nil && c.effect != c {
		if c.effect != nil {
			w.fail("%s took effect twice", c.id)
		}
		if c.effect = c; c.leaves != "" {
			w.users.expected[c.name] = c.leaves
		} else if c.what == "restart" {
			w.users.expected[c.name] = anyStatus
		}
	}
	if touches("/yarn/topologies/") {
		w.checkTopologies()
	}
}

// anyStatus is expected after a restart, which activates a topology unless it is called off.
const anyStatus state.Status = "running"

func (w *World) checkTopologies() {
	topologies, unreadable, err := w.Store.Topologies()
	if w.must(err); len(unreadable) > 0 {
		w.fail("unreadable topologies: %v", unreadable)
	}
	before := w.placed
	w.placed = topologies
	owners, used := map[state.Slot]string{}, map[string]footprint.Resources{}
	for _, t := range w.sorted() {
		if old := before[t.ID]; w.undisturbed && old != nil && len(old.Workers) > 0 && !reflect.DeepEqual(old.Workers, t.Workers) {
			w.fail("a fault of the control plane moved a worker of %s", t.ID)
		}
		var placed, tasks []int
		for _, worker := range t.Workers {
			if owner, taken := owners[worker.Slot]; taken {
				w.fail("port given twice: %v is both %s's and %s's", worker.Slot, owner, t.ID)
			}
			owners[worker.Slot], used[worker.Supervisor] = t.ID, used[worker.Supervisor].Plus(worker.Size.Share())
			if c := w.Container(worker.Supervisor); c != nil && (!c.capacity().Holds(used[c.ID]) || !slices.Contains(c.ports(), worker.Port)) {
				w.fail("over-commit: %s has %v, and is given %v and port %d", c.ID, c.capacity(), used[c.ID], worker.Port)
			}
			placed = append(placed, worker.Tasks...)
		}
		for _, c := range t.Components {
			tasks = append(tasks, c.Tasks...)
		}
		slices.Sort(placed)
		if slices.Sort(tasks); !slices.Equal(placed, tasks) && (len(placed) > 0 || t.Waiting == "") {
			w.fail("%s has tasks %v, and its slots hold %v", t.ID, tasks, placed)
		}
	}
	w.checkStatuses()
	w.checkBlobsKept()
}

func (w *World) sorted() []*state.Topology {
	return slices.SortedFunc(maps.Values(w.placed), state.OldestFirst)
}

func (w *World) checkStatuses() {
	for _, name := range names {
		status := gone
		if t := w.Topology(name); t != nil && t.Rebalance != nil {
			status = t.Rebalance.Resume
		} else if t != nil {
			status = t.Status
		}
		if expected, known := w.users.expected[name]; known && status != expected && (expected != anyStatus || status == gone) {
			w.fail("a request was lost: topology %s should be %s, and is %s", name, expected, status)
		}
	}
}

func (w *World) usedBlobs() map[string]bool {
	used := map[string]bool{}
	for _, t := range w.placed {
		blobs := t.Files.Blobs()
		if t.Rebalance != nil {
			blobs = append(blobs, t.Rebalance.Plan.Files.Blobs()...)
		}
		for _, blob := range blobs {
			used[path.Join(blobDir, blob.Key)] = true
		}
	}
	return used
}

func (w *World) checkBlobsKept() {
	for name := range w.usedBlobs() {
		if w.files.files[name] == nil {
			w.fail("a blob in use was deleted")
		}
	}
}

// checkStop runs when a worker is stopped, or ends with its container.
func (w *World) checkStop(c *Container, worker *Worker) {
	if w.undisturbed && worker.pid != 0 && w.placed[worker.job.Topology] != nil {
		w.fail("a fault of the control plane stopped a worker of %s on %s", worker.job.Topology, c.ID)
	}
}

// checkDrained runs on each event, since only its words tell a drain's end from a loss.
func (w *World) checkDrained(e state.Event) {
	if c := w.Container(e.Subject); c != nil && len(c.running()) > 0 && strings.Contains(e.Message, "ended: released, because") {
		w.fail("%s was released before its workers had left", c.ID)
	}
}

// checkAsks runs when the master has acted on the present state, and YARN has heard it.
func (w *World) checkAsks() {
	observed := w.Observed()
	counts := serving(observed.Fleet)
	for _, a := range w.YARN.asks {
		if a.Resource == nimbusSize {
			counts[state.Standby]++
		} else {
			counts[state.Supervisor]++
		}
	}
	if counts[state.Standby] > observed.Wanted.Standbys || counts[state.Supervisor] > observed.Wanted.Supervisors {
		w.fail("asked for and serving are %v, and wanted are %d standbys and %d supervisors", counts, observed.Wanted.Standbys, observed.Wanted.Supervisors)
	}
}

func serving(fleet state.Fleet) map[state.Role]int {
	counts := map[state.Role]int{}
	for _, c := range fleet.Containers {
		if c.Draining == "" {
			counts[c.Role]++
		}
	}
	return counts
}

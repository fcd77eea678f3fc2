// Package simulation runs the real application master, election, leader and
// scheduler on one thread and a virtual clock, over models of ZooKeeper, YARN,
// the file store, keepers, supervisors and users.
//
// Run plays the random faults of one seed, and New gives a test a cluster to
// script. Both check the invariants as they go. To see a seed's whole trace:
//
//	go test ./test/simulation -run 'TestSimulation$' -seed 42 -v
package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/spec"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/leader"
)

const (
	root        = "/sim"
	application = "application_1_0001"
)

// Noon is when every simulated cluster starts.
var Noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// World is one cluster with all that surrounds it.
type World struct {
	YARN *YARN
	// Store reads what ZooKeeper really holds, whatever the faults.
	Store *zkstate.Store

	spec   spec.Spec
	defect Defect
	rand   *rand.Rand
	now    time.Time
	timers []timer
	zk     *zooKeeper
	files  *fileStore
	users  users
	// containers are those whose keeper runs.
	containers []*Container
	// refusers maps a release to the role that cannot run it.
	refusers map[string]state.Role
	// While flaky, a Nimbus's calls go wrong in the ways that call lists.
	flakyZooKeeper, flakyYARN time.Time
	downloadsFail             bool
	// undisturbed promises that nothing gives cause to move or stop a worker.
	undisturbed bool
	placed      map[string]*state.Topology
	// stirred is the time of the latest write or event.
	stirred time.Time
	pids    int
	trace   []string
	abort   func(violation string)
}

type timer struct {
	at time.Time
	do func()
}

// Spec has two supervisors, each with room for two workers.
func Spec() spec.Spec {
	s := spec.Default()
	s.Supervisors.Shape, s.Supervisors.Cooldown = state.Shape{MemoryMiB: 4096, VCores: 2}, 15*time.Second
	return s
}

// New starts a cluster and lets it settle. A broken invariant fails the test.
func New(t testing.TB, s spec.Spec) *World {
	w := newWorld(rand.New(rand.NewPCG(0, 0)), s, Sound)
	w.abort = func(violation string) { t.Fatalf("%s\n%s", violation, w.Trace()) }
	w.Settle()
	return w
}

func newWorld(random *rand.Rand, s spec.Spec, defect Defect) *World {
	w := &World{spec: s, defect: defect, rand: random, now: Noon, stirred: Noon, refusers: map[string]state.Role{}}
	w.zk, w.files, w.YARN = newZooKeeper(w), newFileStore(), newYARN(w)
	w.users.expected = map[string]state.Status{}
	w.Store = zkstate.New(w.zk.connect(nil), root, "")
	w.must(w.Store.Create())
	w.must(w.Store.UpdateWanted(func(wanted *state.Wanted) {
		*wanted = state.Wanted{
			Application: application, Supervisors: s.Supervisors.Min, Standbys: s.Standbys,
			Size:    state.Size{Bounds: s.Supervisors.Bounds, Shape: s.Supervisors.Shape, SetBy: "the spec", SetAt: Noon},
			Rollout: state.Rollout{Release: Release(FirstRelease)},
		}
	}))
	return w
}

// Now is the virtual time.
func (w *World) Now() time.Time { return w.now }

// Run lets time pass.
func (w *World) Run(d time.Duration) {
	for end := w.now.Add(d); w.now.Before(end); {
		w.round()
	}
}

// Await lets time pass until a condition holds, which must be within the limit.
func (w *World) Await(what string, limit time.Duration, holds func() bool) {
	for end := w.now.Add(limit); !holds(); w.round() {
		if w.now.After(end) {
			w.fail("waited %s for %s", limit, what)
		}
	}
}

// round moves the clock, and gives everything one step in a random order.
func (w *World) round() {
	w.now = w.now.Add(w.stride())
	for len(w.timers) > 0 && !w.timers[0].at.After(w.now) {
		due := w.timers[0]
		w.timers = w.timers[1:]
		due.do()
	}
	w.zk.tick()
	steps := []func(){w.YARN.tick, w.stepUsers, w.passOnBeats}
	for _, c := range w.containers {
		steps = append(steps, c.step)
	}
	w.rand.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	for _, step := range steps {
		step()
	}
}

// stride is short while things happen. The longest is what an hbdir.Silence counts in full.
func (w *World) stride() time.Duration {
	stride := min(w.between(100*time.Millisecond, 400*time.Millisecond)+2*w.now.Sub(w.stirred), 2*time.Second)
	if len(w.timers) > 0 {
		stride = min(stride, max(w.timers[0].at.Sub(w.now), 100*time.Millisecond))
	}
	return stride
}

func (w *World) after(d time.Duration, do func()) {
	at := w.now.Add(d)
	i, _ := slices.BinarySearchFunc(w.timers, at, func(t timer, at time.Time) int { return t.at.Compare(at) })
	w.timers = slices.Insert(w.timers, i, timer{at, do})
}

func (w *World) between(least, most time.Duration) time.Duration {
	return least + time.Duration(w.rand.Int64N(int64(most-least)))
}

func (w *World) oneIn(n int) bool { return w.rand.IntN(n) == 0 }

func pick[T any](w *World, from ...T) (chosen T) {
	if len(from) > 0 {
		chosen = from[w.rand.IntN(len(from))]
	}
	return chosen
}

func (w *World) note(format string, args ...any) {
	w.stirred = w.now
	w.trace = append(w.trace, fmt.Sprintf("%8.2f ", w.now.Sub(Noon).Seconds())+fmt.Sprintf(format, args...))
}

// Trace is all that has happened: faults, requests and the cluster's own events.
func (w *World) Trace() string {
	return strings.ReplaceAll(strings.Join(w.trace, "\n"), "container_1_0001_", "c")
}

func (w *World) fail(format string, args ...any) { w.abort(fmt.Sprintf(format, args...)) }

func (w *World) must(err error) {
	if err != nil {
		w.fail("%v", err)
	}
}

// Observed is the wanted size, the fleet and the daemons, as they are stored.
func (w *World) Observed() state.Observed {
	observed, err := w.Store.Observe()
	w.must(err)
	return observed
}

// Topology is the stored topology of a name, or nil.
func (w *World) Topology(name string) *state.Topology {
	for _, t := range w.placed {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// Containers lists the running containers of the given roles, oldest first.
func (w *World) Containers(roles ...state.Role) []*Container {
	return slices.DeleteFunc(slices.Clone(w.containers), func(c *Container) bool { return !slices.Contains(roles, c.Role) })
}

// Container finds a running container, or gives nil.
func (w *World) Container(id string) *Container {
	for _, c := range w.containers {
		if c.ID == id {
			return c
		}
	}
	return nil
}

// seated is the daemon that a client would call, or nil.
func (w *World) seated() *daemon {
	seat, err := w.Store.Seat()
	w.must(err)
	if c := w.Container(seat.Holder.Container); c != nil {
		return c.daemon
	}
	return nil
}

// Leader waits until there is one.
func (w *World) Leader() (l *leader.Leader) {
	w.Await("a leader", time.Minute, func() bool {
		l = w.seated().leading()
		return l != nil
	})
	return l
}

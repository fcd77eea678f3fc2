package simulation

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/schedule"
	"github.com/jstorm-yarn/jstorm-yarn/internal/spec"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

// Defect breaks one of the models on purpose, to show that an invariant can fail.
type Defect int

const (
	Sound Defect = iota
	// IgnoresEpoch is a ZooKeeper whose version checks always pass.
	IgnoresEpoch
	// ForgetsRequests is a ZooKeeper that drops the ids of requests.
	ForgetsRequests
	// HidesTopologies is a ZooKeeper that lists no topology to a new leader.
	HidesTopologies
	// IgnoresReleases is a YARN that takes no container back.
	IgnoresReleases
	// KillsSupervisors passes faults of the workers off as the control plane's.
	KillsSupervisors
)

// faultyPeriod is how long faults and requests keep coming.
const faultyPeriod = 40 * time.Second

type violation string

// Run plays the schedule of a seed, and returns its trace. The error is the
// first invariant that broke.
func Run(seed uint64, defect Defect) (trace func() string, err error) {
	random := rand.New(rand.NewPCG(seed, 0))
	undisturbed := random.IntN(3) == 0
	w := newWorld(random, randomSpec(random, undisturbed), defect)
	w.undisturbed, w.abort = undisturbed, func(what string) { panic(violation(what)) }
	defer func() {
		trace = w.Trace
		switch cause := recover().(type) {
		case nil:
		case violation:
			err = fmt.Errorf("seed %d, at %.2f s: %s", seed, w.now.Sub(Noon).Seconds(), cause)
		default:
			err = fmt.Errorf("seed %d: panic: %v\n%s", seed, cause, debug.Stack())
		}
	}()
	w.note("%d standbys, supervisors %+v, schedule %v, control-plane faults only: %t", w.spec.Standbys, w.spec.Supervisors, w.spec.Schedule, undisturbed)
	w.plan()
	w.Run(faultyPeriod)
	w.Settle()
	// The slowest timers, such as an avoided node's, take minutes to show a flap.
	if w.oneIn(50) {
		w.settleFor(11 * time.Minute)
	}
	return nil, nil
}

func randomSpec(random *rand.Rand, undisturbed bool) spec.Spec {
	bounds := func() state.Bounds {
		if random.IntN(2) == 0 {
			return state.Exactly(1 + random.IntN(3))
		}
		return state.Bounds{Min: random.IntN(2), Max: 2 + random.IntN(3)}
	}
	s := Spec()
	s.Standbys, s.Supervisors.Bounds = []int{0, 1, 1, 1, 2}[random.IntN(5)], bounds()
	s.Supervisors.Merge = !undisturbed && random.IntN(3) == 0
	if !undisturbed && random.IntN(4) == 0 {
		for range 2 {
			s.Schedule = append(s.Schedule, schedule.Entry{Cron: fmt.Sprintf("%d 0 12 * * *", 5+random.IntN(45)), Bounds: bounds()})
		}
	}
	return s
}

func (w *World) plan() {
	faults := controlPlaneFaults
	requests := []func(*World){(*World).submit, (*World).submit, (*World).kill, (*World).toggle, (*World).grow, (*World).upgrade}
	if !w.undisturbed {
		requests = append(requests, (*World).rebalance, (*World).rebalance, (*World).restart, (*World).resize, (*World).resize, (*World).resize)
	}
	if !w.undisturbed || w.defect == KillsSupervisors {
		faults = slices.Concat(faults, workerFaults)
	}
	// Drawing from a few kinds makes the same ones meet more often.
	faults = []func(*World){pick(w, faults...), pick(w, faults...), pick(w, faults...), pick(w, faults...), pick(w, faults...)}
	w.after(w.between(0, 8*time.Second), w.submit)
	for range 3 + w.rand.IntN(7) {
		// Events come in bursts, so that a fault strikes while a change is under way.
		burst := w.between(0, faultyPeriod-4*time.Second)
		for _, from := range [][]func(*World){requests, faults, pick(w, requests, faults, faults)} {
			event := pick(w, from...)
			w.after(burst+w.between(0, 4*time.Second), func() { event(w) })
		}
	}
}

package simulation

import (
	"flag"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

var (
	onlySeed = flag.Uint64("seed", 0, "play this seed alone, and log its trace")
	seeds    = flag.Uint64("seeds", 200, "how many seeds TestSimulation plays")
)

func TestSimulation(t *testing.T) {
	if *onlySeed == 0 {
		play(t, *seeds)
		return
	}
	trace, err := Run(*onlySeed, Sound)
	if t.Log("\n" + trace()); err != nil {
		t.Fatal(err)
	}
}

// play runs the seeds from 1 to last on every core, and prints the first failure's trace.
func play(t *testing.T, last uint64) {
	const maxFailures = 20
	var next, failures atomic.Uint64
	var players sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		players.Go(func() {
			for seed := next.Add(1); seed <= last && failures.Load() < maxFailures; seed = next.Add(1) {
				if trace, err := Run(seed, Sound); err != nil {
					if t.Error(err); failures.Add(1) == 1 {
						t.Logf("the trace of seed %d, which -seed %[1]d plays again:\n%s", seed, trace())
					}
				}
			}
		})
	}
	players.Wait()
}

func TestASeedReproduces(t *testing.T) {
	for seed := range uint64(15) {
		first, _ := Run(seed, Sound)
		second, _ := Run(seed, Sound)
		if first() != second() {
			t.Fatalf("seed %d gave\n%s\n\nand then\n%s", seed, first(), second())
		}
	}
}

func TestTheInvariantsCanFail(t *testing.T) {
	for _, control := range []struct {
		defect Defect
		want   string
	}{
		{IgnoresEpoch, "two leaders"},
		{ForgetsRequests, "took effect twice"},
		{HidesTopologies, "a blob in use was deleted"},
		{IgnoresReleases, "leaked in YARN"},
		{KillsSupervisors, "control plane stopped a worker"},
	} {
		t.Run(control.want, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(1000) {
				if _, err := Run(seed, control.defect); err != nil && strings.Contains(err.Error(), control.want) {
					t.Log(err)
					return
				}
			}
			t.Error("no seed broke it")
		})
	}
}

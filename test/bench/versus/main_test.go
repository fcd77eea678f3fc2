//go:build services && bench

// Package versus_test measures the product and stock JStorm 2.2.1 in turn, and
// prints rows for docs/performance.md. A benchmark's second level is the system,
// so `-bench 'Recovery/(ours|tuned)/worker'` takes one measure of two of them.
//
// BENCH_LOCAL=1 runs ours in local mode, with no Hadoop.
package versus_test

import (
	"os"
	"sync"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/test/bench/figures"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// system is one of the contenders.
type system string

const (
	ours    system = "ours"
	tuned   system = "tuned"
	untuned system = "default"
)

// each runs a benchmark's body for each system. Ours is always the first.
func each(b *testing.B, stocks []system, body func(*testing.B, system)) {
	for _, s := range append([]system{ours}, stocks...) {
		b.Run(string(s), func(b *testing.B) { body(b, s) })
	}
}

func local() bool { return os.Getenv("BENCH_LOCAL") == "1" }

// zooKeeper is the sandbox's, so Hadoop idles beside stock too.
func zooKeeper(b *testing.B) string {
	if local() {
		return testenv.ZooKeeper(b).Addr
	}
	return harness.Hadoop(b).ZooKeeper()
}

// makeRoom gives a benchmark a Hadoop for more than the shared one holds.
func makeRoom(b *testing.B) {
	if !local() {
		harness.OwnHadoop(b, harness.Roomy)
	}
}

// overlap starts a run after each gap, for runs that are mostly idle waiting on
// clusters of their own. One that fails gives no sample, and the rest go on.
func overlap(gap time.Duration, once func(run int) float64) (samples figures.Samples) {
	var runs sync.WaitGroup
	var adding sync.Mutex
	for run := range figures.Runs() {
		runs.Go(func() {
			time.Sleep(time.Duration(run) * gap)
			sample := once(run)
			adding.Lock()
			defer adding.Unlock()
			samples = append(samples, sample)
		})
	}
	runs.Wait()
	return samples
}

// patience outlasts the slowest of default stock's recoveries.
const patience = 5 * time.Minute

// until polls at a fixed period, which is the precision of what it times.
func until(b *testing.B, period time.Duration, what string, done func() bool) {
	b.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(period) {
		if time.Now().After(deadline) {
			b.Fatalf("waited %v for %s", patience, what)
		}
	}
}

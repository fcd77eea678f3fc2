//go:build services && bench

package versus_test

import (
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/test/bench/figures"
)

var throughput = measure{"Tuples acked in a running topology", figures.PerSecond, map[system]float64{untuned: 1, tuned: 1}}

// BenchmarkThroughput gives each run new workers, since JVMs differ more from one
// another than from second to second. The systems take turns, run by run, since
// a machine's speed drifts by more than they differ.
func BenchmarkThroughput(b *testing.B) {
	// On two busy cores the compilers take about 20 s.
	const warmUp, window = 25 * time.Second, 10 * time.Second
	stocks, rates := []system{tuned, untuned}, map[system]figures.Samples{}
	for range figures.Runs() {
		each(b, stocks, func(b *testing.B, s system) {
			p := start(b, s, zooKeeper(b), shape{supervisors: 2}).submitProbe(b, "flood")
			defer p.remove(b)
			time.Sleep(warmUp)
			before, began := p.acked(), time.Now()
			time.Sleep(window)
			rates[s] = append(rates[s], (p.acked()-before)/time.Since(began).Seconds())
		})
	}
	for _, s := range append([]system{ours}, stocks...) {
		if len(rates[s]) > 0 {
			throughput.record(s, rates[s])
		}
	}
}

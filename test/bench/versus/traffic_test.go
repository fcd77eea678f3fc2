//go:build services && bench

package versus_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/jstorm-yarn/jstorm-yarn/internal/rpc"
	"github.com/jstorm-yarn/jstorm-yarn/test/bench/figures"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

// BenchmarkTraffic times whole commands, then Nimbus's reads.
func BenchmarkTraffic(b *testing.B) {
	makeRoom(b)
	each(b, []system{tuned, untuned}, func(b *testing.B, s system) {
		c := start(b, s, zooKeeper(b), shape{supervisors: 3, standIns: true, roomy: true})
		jar := harness.Zip(map[string]string{"file": ""})
		name, id := submitIdle(b, c.nimbus(b), 1, jar)
		b.Run("calls=1", func(b *testing.B) { c.timeCalls(b, s, "1 topology", id) })
		b.Run("commands", func(b *testing.B) { c.timeCommands(b, s, name, jar) })
		b.Run("calls=300", func(b *testing.B) {
			nimbus := c.nimbus(b)
			for range 299 {
				submitIdle(b, nimbus, 1, jar)
			}
			c.timeCalls(b, s, "300 topologies", id).record(s, "Nimbus under calls, with 300 topologies", 20)
		})
	})
}

func (c *cluster) timeCommands(b *testing.B, s system, name string, jar []byte) {
	nimbus := c.nimbus(b)
	// Each gives the arguments of a command that has something to do.
	for _, prepare := range []func() []string{
		func() []string { return []string{"list"} },
		func() []string {
			harness.Check(b, nimbus.Deactivate(b.Context(), name, ""))
			return []string{"activate", name}
		},
		func() []string {
			doomed, _ := submitIdle(b, nimbus, 1, jar)
			return []string{"kill", doomed, "0"}
		},
	} {
		var took figures.Samples
		var args []string
		for range figures.Runs() {
			args = prepare()
			time.Sleep(100 * time.Millisecond)
			took.Time(func() { c.command(b, args...) })
		}
		measure{"`" + args[0] + "`, as a whole command", figures.Seconds, map[system]float64{untuned: 20, tuned: 20}}.record(s, took)
	}
	until(b, 100*time.Millisecond, "the killed topologies to go", func() bool {
		info, err := nimbus.GetClusterInfo(b.Context())
		return err == nil && len(info.Topologies) == 1
	})
}

// timeCalls returns Nimbus's memory after each run of the last, and heaviest, load.
func (c *cluster) timeCalls(b *testing.B, s system, size, id string) (used memory) {
	// The warm-up is for stock's compiler.
	const warmUp, window = 4 * time.Second, 500 * time.Millisecond
	clients := make([]*rpc.Client, 32)
	for i := range clients {
		clients[i] = c.nimbus(b)
	}
	nimbus, _ := c.processes(b)
	for _, method := range []struct {
		name string
		call func(context.Context, *rpc.Client) error
	}{
		{"getTopologyInfo", func(ctx context.Context, n *rpc.Client) error { _, err := n.GetTopologyInfo(ctx, id); return err }},
		{"getClusterInfo", func(ctx context.Context, n *rpc.Client) error { _, err := n.GetClusterInfo(ctx); return err }},
	} {
		if s != ours {
			load(b, clients, warmUp, method.call)
		}
		for _, connections := range []int{1, len(clients)} {
			load(b, clients[:connections], window, method.call)
			var rates, tails figures.Samples
			used = memory{}
			for range figures.Runs() {
				rate, tail := load(b, clients[:connections], window, method.call)
				used.add(b, nimbus)
				rates, tails = append(rates, rate), append(tails, tail)
			}
			name := fmt.Sprintf("`%s`, %s, %d at a time", method.name, size, connections)
			measure{name + ": calls", figures.PerSecond, map[system]float64{untuned: 10, tuned: 10}}.record(s, rates)
			measure{name + ": p99", figures.Seconds, map[system]float64{untuned: 1, tuned: 1}}.record(s, tails)
		}
	}
	return used
}

// load calls without a pause on every connection, and returns the calls a second
// and their 99th percentile.
func load(b *testing.B, clients []*rpc.Client, span time.Duration, call func(context.Context, *rpc.Client) error) (rate, tail float64) {
	var callers errgroup.Group
	took, began := make([]figures.Samples, len(clients)), time.Now()
	for i, client := range clients {
		callers.Go(func() (err error) {
			for err == nil && time.Since(began) < span {
				took[i].Time(func() { err = call(context.Background(), client) })
			}
			return err
		})
	}
	harness.Check(b, callers.Wait())
	elapsed, all := time.Since(began), slices.Concat(took...)
	return float64(len(all)) / elapsed.Seconds(), all.Quantile(0.99)
}

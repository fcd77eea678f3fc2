//go:build services && bench

package versus_test

import (
	"context"
	"syscall"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/test/bench/figures"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

var failover = measure{"Leader killed, to the first accepted write", figures.Seconds, map[system]float64{untuned: 50, tuned: 10}}

// BenchmarkFresh takes the measures that need a new cluster for each run.
func BenchmarkFresh(b *testing.B) {
	makeRoom(b)
	each(b, []system{tuned, untuned}, func(b *testing.B, s system) {
		clusters := startMany(b, s, zooKeeper(b), shape{supervisors: 1, standby: true, standIns: true, mortal: true})
		if s != tuned {
			b.Run("memory", func(b *testing.B) {
				// Go collects garbage every two minutes even at rest, which maps pages in.
				time.Sleep(130 * time.Second)
				var nimbuses, supervisors memory
				for _, c := range clusters {
					nimbus, supervisor := c.processes(b)
					nimbuses.add(b, nimbus)
					supervisors.add(b, supervisor)
				}
				nimbuses.record(s, "an idle Nimbus", 3)
				supervisors.record(s, "an idle supervisor", 3)
			})
		}
		b.Run("failover", func(b *testing.B) {
			names := make([]string, len(clusters))
			for run, c := range clusters {
				names[run], _ = submitIdle(b, c.nimbus(b), 1, harness.Zip(map[string]string{"file": ""}))
			}
			for _, c := range clusters {
				c.heal(b)
			}
			// A stock standby looks every five seconds. These clusters were started
			// two seconds apart, so their faults fall evenly within that.
			failover.record(s, overlap(3*time.Second, func(run int) float64 { return clusters[run].failOver(b, names[run]) }))
		})
	})
}

// failOver is the seconds from the leader's end until a topology is deactivated.
func (c *cluster) failOver(b *testing.B, topology string) float64 {
	leader, write := c.leader(b), func() error {
		ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
		defer cancel()
		nimbus, err := c.dial(ctx)
		if err != nil {
			return err
		}
		defer nimbus.Close()
		return nimbus.Deactivate(ctx, topology, "")
	}
	struck := time.Now()
	harness.Signal(b, -leader, syscall.SIGKILL)
	for write() != nil {
		if time.Since(struck) > patience {
			b.Fatalf("no write is accepted: %v", write())
		}
		// A hundredth of the time so far is precise enough, and costs the cores little.
		time.Sleep(time.Millisecond + time.Since(struck)/100)
	}
	return time.Since(struck).Seconds()
}

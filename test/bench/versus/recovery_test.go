//go:build services && bench

package versus_test

import (
	"syscall"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/test/bench/figures"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

// step is a measure that is taken on a probe that has just been submitted.
type step struct {
	name string
	measure
	take func(*testing.B, *probe) float64
}

var steps = []step{
	{"submit", measure{"`jar` to the first acked tuple", figures.Seconds, map[system]float64{untuned: 5, tuned: 2}}, func(b *testing.B, p *probe) float64 {
		one, _ := p.awaitAcks(b)
		return one.Sub(p.submitted).Seconds()
	}},
	{"worker", measure{"Worker killed, to tuples acked again", figures.Seconds, map[system]float64{untuned: 6, tuned: 1.5}}, func(b *testing.B, p *probe) float64 {
		victim := p.victim(b)
		return p.recovery(b, func() { harness.Signal(b, victim.pid, syscall.SIGKILL) })
	}},
	{"supervisor", measure{"Supervisor and its worker lost, to tuples acked again", figures.Seconds, map[system]float64{untuned: 30, tuned: 3}}, func(b *testing.B, p *probe) float64 {
		group := p.c.supervisor(b, p.victim(b).supervisor)
		return p.recovery(b, func() { harness.Signal(b, -group, syscall.SIGKILL) })
	}},
}

// BenchmarkRecovery times a topology's start, and its return after a fault.
func BenchmarkRecovery(b *testing.B) {
	each(b, []system{tuned, untuned}, func(b *testing.B, s system) {
		if s == untuned {
			recoverTogether(b)
			return
		}
		for _, step := range steps {
			b.Run(step.name, func(b *testing.B) {
				c := start(b, s, zooKeeper(b), shape{supervisors: 2, mortal: step.name == "supervisor"})
				var p *probe
				step.record(s, figures.Repeat(func(run int) float64 {
					// Stock relaunches one worker as often as it dies. Ours would back off.
					if p != nil && (s == ours || step.name != "worker") {
						p.remove(b)
						p = nil
					}
					if p == nil {
						p = c.submitProbe(b, "paced")
					}
					// Faults fall evenly within the periods of one second.
					if step.name != "submit" {
						time.Sleep(time.Second + time.Duration(run)*time.Second/time.Duration(figures.Runs()))
					}
					return step.take(b, p)
				}))
			})
		}
	})
}

// recoverTogether gives each run of default stock a cluster of its own, since it
// spends minutes waiting. The gaps keep the starts of the runs' JVMs apart, and
// spread the faults over its periods of ten seconds.
func recoverTogether(b *testing.B) {
	zk, probes := zooKeeper(b), make([]*probe, figures.Runs())
	clusters := startMany(b, untuned, zk, shape{supervisors: 2})
	probeJar(b)
	overlap(8*time.Second, func(run int) float64 {
		probes[run] = clusters[run].submitProbe(b, "paced")
		return 0
	})
	for _, step := range steps {
		b.Run(step.name, func(b *testing.B) {
			gap := 4 * time.Second
			if step.name == "submit" {
				gap = 0
			}
			step.record(untuned, overlap(gap, func(run int) float64 {
				if probes[run] == nil {
					b.Fatal("its submit failed")
				}
				return step.take(b, probes[run])
			}))
		})
	}
}

// startMany starts a cluster for each run.
func startMany(b *testing.B, s system, zooKeeper string, sh shape) []*cluster {
	clusters := make([]*cluster, figures.Runs())
	started := overlap(2*time.Second, func(run int) float64 {
		clusters[run] = start(b, s, zooKeeper, sh)
		return 0
	})
	if len(started) < len(clusters) {
		b.FailNow()
	}
	return clusters
}

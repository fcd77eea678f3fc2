//go:build services && bench

package versus_test

import (
	"fmt"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

// probe is a running bench.Probe, and what its two spouts have reported.
type probe struct {
	c         *cluster
	name, id  string
	submitted time.Time

	sync.Mutex
	// first is when each spout first had an ack for a tuple emitted after since.
	since time.Time
	first [2]time.Time
	acks  [2]int64
}

func probeJar(b *testing.B) string { return harness.Jar(b, "test/bench/versus/testdata/java") }

// submitProbe returns once both spouts have acks.
func (c *cluster) submitProbe(b *testing.B, mode string) *probe {
	reports, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	harness.Check(b, err)
	go func() { <-c.ended; reports.Close() }()
	jar := probeJar(b)
	p := &probe{c: c, name: newName(), submitted: time.Now()}
	go p.listen(reports)
	c.command(b, "jar", jar, "bench.Probe", p.name, fmt.Sprint(reports.LocalAddr().(*net.UDPAddr).Port), mode)
	p.awaitAcks(b)
	p.id = p.info(b).Topology.ID
	return p
}

func (p *probe) listen(reports net.Conn) {
	buffer := make([]byte, 100)
	for {
		n, err := reports.Read(buffer)
		if err != nil {
			return
		}
		var spout, emitted, acks int64
		if _, err := fmt.Sscan(string(buffer[:n]), &spout, &emitted, &acks); err != nil {
			continue
		}
		p.Lock()
		if p.acks[spout] = acks; p.first[spout].IsZero() && time.UnixMilli(emitted).After(p.since) {
			p.first[spout] = time.Now()
		}
		p.Unlock()
	}
}

// awaitAcks returns when the first spout had an ack, and when both had.
func (p *probe) awaitAcks(b *testing.B) (one, both time.Time) {
	var first []time.Time
	until(b, 50*time.Millisecond, "acks from "+p.name, func() bool {
		p.Lock()
		defer p.Unlock()
		first = slices.SortedFunc(slices.Values(p.first[:]), time.Time.Compare)
		return !first[0].IsZero()
	})
	return first[0], first[1]
}

// recovery is the seconds from a fault until both spouts have acks of new tuples.
func (p *probe) recovery(b *testing.B, fault func()) float64 {
	struck := time.Now()
	fault()
	p.Lock()
	// A process takes a moment to die, and far longer than this to start.
	p.since, p.first = time.Now().Add(100*time.Millisecond), [2]time.Time{}
	p.Unlock()
	_, both := p.awaitAcks(b)
	return both.Sub(struck).Seconds()
}

func (p *probe) acked() float64 {
	p.Lock()
	defer p.Unlock()
	return float64(p.acks[0] + p.acks[1])
}

func (p *probe) info(b *testing.B) *stormthrift.TopologyInfo {
	info, err := p.c.nimbus(b).GetTopologyInfoByName(b.Context(), p.name)
	harness.Check(b, err)
	return info
}

// victim is the worker of the topology master, whose loss stock notices in half
// the time of any other. It waits until Nimbus has heard from every task.
func (p *probe) victim(b *testing.B) worker {
	var info *stormthrift.TopologyInfo
	until(b, 250*time.Millisecond, "the beats of "+p.name, func() bool {
		info = p.info(b)
		return !slices.ContainsFunc(info.Tasks, func(t *stormthrift.TaskSummary) bool { return t.Status != "ACTIVE" })
	})
	master := info.Components[slices.IndexFunc(info.Components, func(c *stormthrift.ComponentSummary) bool { return c.Name == "__topology_master" })]
	task := info.Tasks[slices.IndexFunc(info.Tasks, func(t *stormthrift.TaskSummary) bool { return t.TaskId == master.TaskIds[0] })]
	workers := workersOf(p.id)
	i := slices.IndexFunc(workers, func(w worker) bool { return w.port == int(task.Port) })
	if i < 0 || len(workers) != 2 || workers[0].supervisor == workers[1].supervisor {
		b.Fatalf("want a worker on each of two supervisors, one on port %d; there are %v", task.Port, workers)
	}
	return workers[i]
}

// remove leaves the cluster at rest for the next run.
func (p *probe) remove(b *testing.B) {
	p.c.remove(b, p.name, p.id)
	p.c.heal(b)
	time.Sleep(time.Second)
}

package appmaster

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/jstorm-yarn/jstorm-yarn/hbdir"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

var epoch = time.Unix(1e9, 0)

func plannerOn(nodes []yarnclient.Node, shape state.Shape) *planner {
	return &planner{
		mayHaveWork: func(yarnclient.ContainerID) bool { return false },
		ledger:      &ledger{record: func(state.Event) {}}, self: state.Container{Host: nodes[0].Host},
		standbySize: yarnclient.Resource{MemoryMiB: 1024, VCores: 1}, nodes: func() []yarnclient.Node { return nodes },
		wanted: state.Wanted{Size: state.Size{Shape: shape}},
		absent: map[yarnclient.ContainerID]*hbdir.Silence[bool]{}, silent: map[string]time.Time{},
	}
}

func roomyPlanner(hosts ...string) *planner {
	var nodes []yarnclient.Node
	for _, host := range hosts {
		nodes = append(nodes, yarnclient.Node{ID: host, Host: host, State: yarnclient.NodeRunning, Capacity: yarnclient.Resource{MemoryMiB: 1 << 20}})
	}
	return plannerOn(nodes, state.Shape{MemoryMiB: 2048, VCores: 1})
}

// grant answers an open ask on a host.
func (p *planner) grant(a ask, host string, now time.Time) {
	granted := yarnclient.Container{ID: yarnclient.ContainerID(fmt.Sprint(a.ID)), AskID: a.ID, Host: host}
	p.apply(yarnclient.AllocateReply{Granted: []yarnclient.Container{granted}}, "", now)
}

func (p *planner) askedHosts() (hosts []string) {
	for _, a := range p.Asks {
		hosts = append(hosts, a.Host)
	}
	return hosts
}

func drawNodes(t *rapid.T) []yarnclient.Node {
	nodes := make([]yarnclient.Node, rapid.IntRange(1, 8).Draw(t, "nodes"))
	for i := range nodes {
		n := yarnclient.Node{ID: fmt.Sprint("n", i, ":1"), Host: fmt.Sprint("n", i), Rack: fmt.Sprint("/r", i%3), State: yarnclient.NodeRunning}
		n.Label = rapid.SampledFrom([]string{"", "", "", "gpu"}).Draw(t, "label")
		if i > 0 && rapid.IntRange(0, 5).Draw(t, "unhealthy") == 5 {
			n.State = yarnclient.NodeUnhealthy
		}
		n.Capacity = yarnclient.Resource{MemoryMiB: 1024 * rapid.Int64Range(1, 32).Draw(t, "GiB"), VCores: rapid.IntRange(1, 16).Draw(t, "vcores")}
		n.Used = yarnclient.Resource{MemoryMiB: rapid.Int64Range(0, n.Capacity.MemoryMiB).Draw(t, "used"), VCores: rapid.IntRange(0, 16).Draw(t, "busy")}
		nodes[i] = n
	}
	return nodes
}

func TestAsksFitAndSpread(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes := drawNodes(t)
		p := plannerOn(nodes, state.Shape{MemoryMiB: 1024 * rapid.Int64Range(1, 8).Draw(t, "size"), VCores: rapid.IntRange(1, 4).Draw(t, "cores")})
		p.CountsVCores = rapid.Bool().Draw(t, "counts vcores")
		avoided := rapid.SampledFrom([]string{"", "n1", "n2"}).Draw(t, "avoided")
		p.Health.Avoided = []state.AvoidedHost{{Host: avoided}}
		peers := map[string]int{}
		for _, n := range rapid.SliceOfN(rapid.SampledFrom(nodes), 0, 6).Draw(t, "held") {
			p.Held = append(p.Held, &held{Container: yarnclient.Container{Host: n.Host}, Role: state.Supervisor})
			peers[n.Host]++
		}
		// The second lot is asked for while the first is still open.
		standbys, first, second := rapid.IntRange(0, 3).Draw(t, "standbys"), rapid.IntRange(0, 12).Draw(t, "first"), rapid.IntRange(0, 12).Draw(t, "second")
		p.converge(state.Standby, standbys, nil, epoch)
		p.converge(state.Supervisor, len(p.Held)+first, nil, epoch)
		p.converge(state.Supervisor, len(p.Held)+first+second, nil, epoch)
		if len(p.Asks) != standbys+first+second {
			t.Fatalf("there are %d asks", len(p.Asks))
		}

		left := slices.Clone(nodes)
		peersOf := map[state.Role]map[string]int{state.Standby: {p.self.Host: 1}, state.Supervisor: peers}
		for _, a := range p.Asks {
			couldGrant := func(n yarnclient.Node) bool {
				return n.State == yarnclient.NodeRunning && n.Label == nodes[0].Label && n.Host != avoided &&
					n.Used.MemoryMiB+a.Resource.MemoryMiB <= n.Capacity.MemoryMiB &&
					(!p.CountsVCores || n.Used.VCores+a.Resource.VCores <= n.Capacity.VCores)
			}
			if a.Host == "" {
				if a.Strict || slices.ContainsFunc(left, couldGrant) {
					t.Fatalf("%+v names no host, with %+v left", a, left)
				}
				continue
			}
			named, peers := &left[slices.IndexFunc(left, func(n yarnclient.Node) bool { return n.Host == a.Host })], peersOf[a.Role]
			if !couldGrant(*named) || !a.Strict || a.Rack != named.Rack {
				t.Fatalf("%+v would wait on %+v", a, *named)
			}
			if slices.ContainsFunc(left, func(n yarnclient.Node) bool { return couldGrant(n) && peers[n.Host] < peers[a.Host] }) {
				t.Fatalf("%+v piles on, at %v, with %+v left", a, peers, left)
			}
			peers[a.Host]++
			named.Used.MemoryMiB += a.Resource.MemoryMiB
			named.Used.VCores += a.Resource.VCores
		}
	})
}

// The scheduler here grants on each heartbeat of a live node, up to a limit,
// from the time at which the queue has room.
func TestEveryAskIsGrantedWithoutPiling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hosts := []string{"a", "b", "c", "d", "e"}[:rapid.IntRange(2, 5).Draw(t, "hosts")]
		live := hosts[:rapid.IntRange(1, len(hosts)).Draw(t, "live")]
		wanted, perBeat := rapid.IntRange(1, 30).Draw(t, "wanted"), rapid.SampledFrom([]int{1, 100}).Draw(t, "grants per heartbeat")
		p := roomyPlanner(hosts...)
		p.nodeHeartbeat = time.Duration(rapid.IntRange(1, 5).Draw(t, "heartbeat")) * time.Second
		fullBeats := rapid.SampledFrom([]int{0, 0, 2, 20}).Draw(t, "heartbeats with a full queue")

		now, on := epoch, map[string]int{}
		for beat := range fullBeats + patientBeats + 1 + wanted {
			for _, host := range live {
				p.openStalledAsks(now)
				p.converge(state.Supervisor, wanted, nil, now)
				now = now.Add(p.nodeHeartbeat / time.Duration(len(live)))
				matching := slices.DeleteFunc(slices.Clone(p.Asks), func(a ask) bool { return beat < fullBeats || a.Strict && a.Host != host })
				for _, a := range matching[:min(perBeat, len(matching))] {
					p.grant(a, host, now)
					on[host]++
				}
			}
		}
		if len(p.Held) != wanted || len(p.Asks) > 0 {
			t.Fatalf("%d of %d are granted, and asks for %q are open", len(p.Held), wanted, p.askedHosts())
		}
		share := (wanted + len(live) - 1) / len(live)
		if len(live) == len(hosts) && fullBeats == 0 {
			if int(p.LastAsk) != wanted {
				t.Fatalf("%d asks were made, though every host was granting", p.LastAsk)
			}
		} else {
			share += 2
		}
		for _, count := range on {
			if count > share {
				t.Fatalf("they are piled up: %v", on)
			}
		}
	})
}

func TestAPinnedAskWaitsForItsHost(t *testing.T) {
	p := roomyPlanner("a", "b")
	p.wanted.Pins = map[string]int{"b": 1}
	p.converge(state.Supervisor, 2, nil, epoch)
	p.openStalledAsks(epoch.Add(time.Hour))
	if hosts := p.askedHosts(); !slices.Equal(hosts, []string{"b", ""}) {
		t.Errorf("the asks are for %q", hosts)
	}
}

func TestASilentHostIsNotNamed(t *testing.T) {
	for _, c := range []struct {
		name    string
		after   time.Duration
		daemons map[string]state.Daemon
		want    string
	}{
		{"just lost", 0, nil, "a"},
		{"long ago", 2 * silentFor, nil, "b"},
		{"another daemon runs there", 0, map[string]state.Daemon{"other": {Host: "b"}}, "b"},
	} {
		p := roomyPlanner("a", "b")
		p.converge(state.Supervisor, 2, nil, epoch)
		for _, a := range slices.Clone(p.Asks) {
			p.grant(a, a.Host, epoch)
		}
		p.Held[1].Seen = true
		p.awaitDaemon(p.Held[1], epoch)
		p.forgetSilence(c.daemons, epoch.Add(c.after))
		p.converge(state.Supervisor, 2, nil, epoch.Add(c.after))
		if hosts := p.askedHosts(); !slices.Equal(hosts, []string{c.want}) {
			t.Errorf("%s: the asks are for %q", c.name, hosts)
		}
	}
}

func TestAnUnseenSupervisorIsReleasedAtOnceOnlyIfItHasNoWork(t *testing.T) {
	p := roomyPlanner("a")
	for _, id := range []yarnclient.ContainerID{"idle", "working"} {
		p.Held = append(p.Held, &held{Container: yarnclient.Container{ID: id}, Role: state.Supervisor, Started: true, Draining: "it is not wanted"})
	}
	p.mayHaveWork = func(id yarnclient.ContainerID) bool { return id == "working" }
	p.releaseDrained(state.Observed{})
	if released := p.Outbox.Release; !slices.Equal(released, []yarnclient.ContainerID{"idle"}) {
		t.Errorf("it has released %v", released)
	}
}

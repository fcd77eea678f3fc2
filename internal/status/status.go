// Package status is the report on a cluster that users and their scripts read.
// Its JSON names are an interface: add to them, and change none.
package status

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/manifest"
	"github.com/jstorm-yarn/jstorm-yarn/internal/schedule"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/topology"
)

// The states of a cluster and of a container.
const (
	Running  = "running"
	Starting = "starting"
	Stopping = "stopping"
	Stopped  = "stopped"
	// Leaderless clusters run their topologies, but take no commands.
	Leaderless = "leaderless"
	Draining   = "draining"
	// Silent containers have lost their ZooKeeper session.
	Silent = "silent"
	// Impaired supervisors take no new workers.
	Impaired = "impaired"
)

type Cluster struct {
	Name          string `json:"name"`
	State         string `json:"state"`
	Local         bool   `json:"local"`
	Queue         string `json:"queue"`
	ApplicationID string `json:"application_id"`
	// Leader is a container's id.
	Leader      string              `json:"leader"`
	Epoch       int32               `json:"epoch"`
	ZooKeeper   string              `json:"zookeeper"`
	Supervisors Count               `json:"supervisors"`
	Standbys    Count               `json:"standbys"`
	Size        Size                `json:"size"`
	Release     Release             `json:"release"`
	Containers  []Container         `json:"containers"`
	Pending     []state.Pending     `json:"pending"`
	Topologies  []Topology          `json:"topologies"`
	Avoided     []state.AvoidedHost `json:"avoided"`
	Blacklist   []string            `json:"blacklist"`
	// Problems are whatever else an operator should know, in words.
	Problems []string `json:"problems"`
}

// Size says what has set the number of supervisors, and what will next.
type Size struct {
	state.Size
	Next *schedule.Firing `json:"next,omitempty"`
}

// Release is the one that every container runs, or is being moved to.
type Release struct {
	ID      string `json:"id"`
	Rolling bool   `json:"rolling"`
	// RolledBack says why the last upgrade was undone.
	RolledBack string `json:"rolled_back,omitempty"`
}

type Count struct {
	Wanted  int `json:"wanted"`
	Running int `json:"running"`
}

type Container struct {
	ID    string     `json:"id"`
	Role  state.Role `json:"role"`
	Host  string     `json:"host"`
	State string     `json:"state"`
	// Reason explains any state but running.
	Reason string `json:"reason,omitempty"`
	// PID is the daemon's.
	PID       int    `json:"pid"`
	KeeperPID int    `json:"keeper_pid"`
	Address   string `json:"address,omitempty"`
	URL       string `json:"url,omitempty"`
	Release   string `json:"release,omitempty"`
	MemoryMiB int64  `json:"memory_mib"`
	VCores    int    `json:"vcores"`
	// Workers and the two after it count what Nimbus has assigned.
	Workers       int   `json:"workers"`
	UsedMemoryMiB int64 `json:"used_memory_mib"`
	UsedVCores    int   `json:"used_vcores"`
}

type Topology struct {
	Name      string    `json:"name"`
	ID        string    `json:"id"`
	Status    string    `json:"status"`
	Submitted time.Time `json:"submitted,omitzero"`
	// Deadline ends the wait of a kill or a rebalance.
	Deadline time.Time `json:"deadline,omitzero"`
	Tasks    int       `json:"tasks"`
	Waiting  string    `json:"waiting,omitempty"`
	Workers  []Worker  `json:"workers"`
}

type Worker struct {
	Container string `json:"container"`
	Host      string `json:"host"`
	Port      int    `json:"port"`
	// PID is zero while the worker is not known to run, and Waiting says why.
	PID        int       `json:"pid"`
	Waiting    string    `json:"waiting,omitempty"`
	Started    time.Time `json:"started,omitzero"`
	Tasks      []int     `json:"tasks"`
	Components []string  `json:"components"`
	Restarts   int       `json:"restarts"`
	LastExit   string    `json:"last_exit,omitempty"`
}

// New is the report on a stopped cluster of which nothing else is known.
func New(name string) Cluster {
	return Cluster{
		Name: name, State: Stopped, Containers: []Container{}, Pending: []state.Pending{}, Topologies: []Topology{},
		Avoided: []state.AvoidedHost{}, Blacklist: []string{}, Problems: []string{},
	}
}

// Of is New, with what a manifest says.
func Of(m manifest.Manifest, now time.Time) Cluster {
	c := New(m.Name)
	c.Local, c.Queue, c.ZooKeeper = m.Local(), m.Spec.Queue, strings.Join(m.ZooKeeper, ",")+m.Root
	if next, ok := m.Spec.Schedule.Next(now); ok {
		c.Size.Next = &next
	}
	return c
}

// Snapshot is what ZooKeeper holds.
type Snapshot struct {
	state.Observed
	Seat       zkstate.Seat
	Topologies map[string]*state.Topology
	Unreadable map[string]error
	Blacklist  []string
}

// Read takes a snapshot.
func Read(store *zkstate.Store) (s Snapshot, err error) {
	var errs [4]error
	s.Observed, errs[0] = store.Observe()
	s.Seat, errs[1] = store.Seat()
	s.Topologies, s.Unreadable, errs[2] = store.Topologies()
	s.Blacklist, errs[3] = store.Blacklist()
	return s, cmp.Or(errs[:]...)
}

// Fill completes a report. Live says whether the cluster's application runs.
func (c *Cluster) Fill(s Snapshot, live bool) {
	c.Supervisors.Wanted, c.Standbys.Wanted, c.Epoch = s.Wanted.Supervisors, s.Wanted.Standbys, s.Seat.Epoch
	c.Size.Size, c.Release = s.Wanted.Size, Release{s.Wanted.Rollout.Release.ID(), s.Wanted.Rollout.Rolling, s.Wanted.Rollout.Failure}
	c.Blacklist = append(c.Blacklist, s.Blacklist...)
	if !live {
		s.Fleet, s.Daemons = state.Fleet{}, nil
	} else {
		c.fillState(s)
	}
	c.Pending, c.Avoided = append(c.Pending, s.Fleet.Pending...), append(c.Avoided, s.Fleet.Avoided...)
	index := make(map[string]int, len(s.Fleet.Containers))
	c.Containers, c.Topologies = slices.Grow(c.Containers, len(s.Fleet.Containers)), slices.Grow(c.Topologies, len(s.Topologies))
	counts := map[state.Role]*Count{state.Supervisor: &c.Supervisors, state.Standby: &c.Standbys}
	for i, held := range s.Fleet.Containers {
		container := describeContainer(held, s.Daemons)
		index[held.ID], c.Containers = i, append(c.Containers, container)
		if count := counts[held.Role]; count != nil && container.State == Running {
			count.Running++
		}
	}
	for _, t := range slices.SortedFunc(maps.Values(s.Topologies), state.OldestFirst) {
		c.Topologies = append(c.Topologies, describeTopology(t, s.Daemons, live))
		for _, w := range t.Workers {
			if i, held := index[w.Supervisor]; held {
				c.Containers[i].Workers++
				c.Containers[i].UsedMemoryMiB += w.Size.Share().MemoryMiB
				c.Containers[i].UsedVCores += w.Size.VCores
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.Unreadable)) {
		c.Topologies = append(c.Topologies, Topology{Name: topology.NameOf(id), ID: id, Status: "UNREADABLE", Waiting: s.Unreadable[id].Error(), Workers: []Worker{}})
	}
}

func (c *Cluster) fillState(s Snapshot) {
	c.ApplicationID = s.Wanted.Application
	if s.Seat.Taken() && s.Seat.Holder.Application == c.ApplicationID {
		c.Leader = s.Seat.Holder.Container
	}
	switch {
	case s.Wanted.Stopping:
		c.State = Stopping
	case len(s.Fleet.Containers) == 0:
		c.State = Starting
	case c.Leader == "":
		c.State = Leaderless
	default:
		c.State = Running
	}
	if s.Wanted.Supervisors > s.Wanted.Size.Max {
		c.Problems = append(c.Problems, "it stays above its maximum size until its workers fit on fewer supervisors")
	}
	if s.Fleet.Trouble != "" {
		c.Problems = append(c.Problems, "YARN refuses the cluster's containers: "+s.Fleet.Trouble)
	}
}

func describeContainer(held state.Container, daemons map[string]state.Daemon) Container {
	d, registered := daemons[held.ID]
	c := Container{
		ID: held.ID, Role: held.Role, Host: held.Host, State: Running, MemoryMiB: held.MemoryMiB, VCores: held.VCores,
		PID: d.PID, KeeperPID: d.KeeperPID, Address: d.Address, URL: d.URL, Release: d.Release,
	}
	switch {
	case !registered && held.Seen:
		c.State, c.Reason = Silent, "its daemon has no ZooKeeper session"
	case !registered:
		c.State = Starting
	case held.Draining != "":
		c.State, c.Reason = Draining, held.Draining
	case d.Trouble != "":
		c.State, c.Reason = Impaired, d.Trouble
	}
	return c
}

func describeTopology(t *state.Topology, daemons map[string]state.Daemon, live bool) Topology {
	described := Topology{
		Name: t.Name, ID: t.ID, Status: strings.ToUpper(string(t.Status)), Submitted: t.Submitted,
		Deadline: t.Deadline, Tasks: t.TaskCount(), Waiting: t.Waiting, Workers: []Worker{},
	}
	if !live {
		return described
	}
	described.Workers = make([]Worker, 0, len(t.Workers))
	componentOf := make(map[int]string, described.Tasks)
	for _, c := range t.Components {
		for _, task := range c.Tasks {
			componentOf[task] = c.Name
		}
	}
	for _, w := range t.Workers {
		d, registered := daemons[w.Supervisor]
		report := d.Report(t.ID, w.Port)
		worker := Worker{
			Container: w.Supervisor, Host: w.Host, Port: w.Port, Tasks: w.Tasks,
			PID: report.PID, Waiting: report.Waiting, Started: report.Started, Restarts: report.Restarts, LastExit: report.LastExit,
		}
		switch {
		case !registered:
			worker.Waiting = "its supervisor has no ZooKeeper session"
		case report.Topology == "":
			worker.Waiting = "starting"
		}
		worker.Components = slices.Grow(worker.Components, len(w.Tasks))
		for _, task := range w.Tasks {
			worker.Components = append(worker.Components, componentOf[task])
		}
		slices.Sort(worker.Components)
		worker.Components = slices.Compact(worker.Components)
		described.Workers = append(described.Workers, worker)
	}
	return described
}

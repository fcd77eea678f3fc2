package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
)

// Status is a topology's place in its life cycle, in JStorm's words.
type Status string

const (
	Active      Status = "active"
	Inactive    Status = "inactive"
	Rebalancing Status = "rebalancing"
	Killed      Status = "killed"
)

// The components that every worker adds to a topology.
const (
	AckerComponent  = "__acker"
	MasterComponent = "__topology_master"
)

// Topology is all that Nimbus needs to keep a topology running. It leaves out
// nothing that a reassignment reads, so that one works while HDFS is down.
type Topology struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Submitted time.Time `json:"submitted"`
	Status    Status    `json:"status"`
	// Deadline ends the wait of a kill or a rebalance.
	Deadline  time.Time  `json:"deadline,omitzero"`
	Rebalance *Rebalance `json:"rebalance,omitempty"`
	Monitored bool       `json:"monitored"`
	Plan
	// Workers is empty while a new topology waits for the cluster to grow.
	Workers []Worker `json:"workers"`
	Reload  Reload   `json:"reload"`
	// Replaces is a topology whose workers must stop before this one's start.
	Replaces string `json:"replaces,omitempty"`
	// Waiting says why some workers have no supervisor to run on.
	Waiting string `json:"waiting,omitempty"`
	// Past lists where workers ran before, newest last, to find their logs.
	Past []PastWorker `json:"past,omitempty"`
}

// Plan is what a topology's code and conf ask for.
type Plan struct {
	Files      Files       `json:"files"`
	Components []Component `json:"components"`
	Rules      Rules       `json:"rules"`
	Timeouts   Timeouts    `json:"timeouts"`
	// Generation is raised by a change that running workers cannot take in.
	Generation int `json:"generation,omitempty"`
}

// Rebalance is a rebalance, or a restart, that is under way.
type Rebalance struct {
	Plan Plan `json:"plan"`
	// Afresh places every task anew instead of keeping what can stay.
	Afresh bool   `json:"afresh"`
	Resume Status `json:"resume"`
	// RestartAs is the id under which a restart runs the plan.
	RestartAs string `json:"restart_as,omitempty"`
	// Applied is when the tasks were placed, and zero until then.
	Applied time.Time `json:"applied,omitzero"`
}

// Reload tells running workers to read their conf again, each time that it rises.
type Reload struct {
	Millis int64 `json:"millis"`
}

// Timeouts are those of the topology's conf that Nimbus acts on, in seconds.
type Timeouts struct {
	Message    int `json:"message"`
	Task       int `json:"task"`
	TaskLaunch int `json:"task_launch"`
}

// Blob names a stored file.
type Blob struct {
	Key    string `json:"key"`
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
}

// NamedBlob is a blob that a user has stored under a key of their own.
type NamedBlob struct {
	Blob
	Version     int64 `json:"version"`
	Replication int32 `json:"replication,omitempty"`
}

// Files are a topology's blobs.
type Files struct {
	Definition Blob  `json:"definition"`
	Jar        Blob  `json:"jar"`
	Libs       []Lib `json:"libs,omitempty"`
}

// Lib is a jar that accompanies the topology's own.
type Lib struct {
	Name string `json:"name"`
	Blob
}

// Blobs lists every file.
func (f Files) Blobs() []Blob {
	blobs := []Blob{f.Definition, f.Jar}
	for _, lib := range f.Libs {
		blobs = append(blobs, lib.Blob)
	}
	return blobs
}

// Component is a spout or a bolt, the two system bolts included.
type Component struct {
	Name  string `json:"name"`
	Spout bool   `json:"spout,omitempty"`
	Tasks []int  `json:"tasks"`
	// Inputs names the components that this one subscribes to.
	Inputs []string `json:"inputs,omitempty"`
	// Apart allows at most one of its tasks on a supervisor.
	Apart bool `json:"apart,omitempty"`
}

// Rules are the scheduling options of a topology's conf.
type Rules struct {
	// Workers is topology.workers; a topology with fewer tasks gets fewer.
	Workers int        `json:"workers"`
	Size    WorkerSize `json:"size"`
	// OwnMaster, if set, is the size of a worker for the topology master alone.
	OwnMaster *WorkerSize `json:"own_master,omitempty"`
	// Hosts, if any, are the only hosts that the workers may use.
	Hosts    []string       `json:"hosts,omitempty"`
	Pinned   []PinnedWorker `json:"pinned,omitempty"`
	KeepOld  bool           `json:"keep_old,omitempty"`
	Strategy string         `json:"strategy,omitempty"`
}

// PinnedWorker is an entry of a user-defined assignment.
type PinnedWorker struct {
	Host       string         `json:"host,omitempty"`
	Supervisor string         `json:"supervisor,omitempty"`
	Port       int            `json:"port,omitempty"`
	Size       WorkerSize     `json:"size"`
	Tasks      map[string]int `json:"tasks"`
}

// WorkerSize is what one worker JVM is given.
type WorkerSize struct {
	HeapBytes   int64  `json:"heap"`
	OverheadMiB int64  `json:"overhead_mib,omitempty"`
	VCores      int    `json:"vcores"`
	JVMOptions  string `json:"jvm,omitempty"`
}

// Share is the part of its container that the worker takes.
func (s WorkerSize) Share() footprint.Resources {
	return footprint.Worker(s.HeapBytes, s.OverheadMiB, s.VCores)
}

// Slot is a port of a supervisor, which is named by its container's id.
type Slot struct {
	Supervisor string `json:"supervisor"`
	Port       int    `json:"port"`
}

// Worker is a slot and the tasks assigned to it.
type Worker struct {
	Slot
	Host  string     `json:"host"`
	Size  WorkerSize `json:"size"`
	Tasks []int      `json:"tasks"`
}

// PastWorker is a slot that a topology has left.
type PastWorker struct {
	Slot
	Host string `json:"host"`
}

// OldestFirst orders topologies by the time of their submit.
func OldestFirst(a, b *Topology) int {
	return cmp.Or(a.Submitted.Compare(b.Submitted), cmp.Compare(a.ID, b.ID))
}

// keptPast is how many earlier slots a topology remembers.
const keptPast = 50

// Placed is a copy of the topology with other workers.
func (t *Topology) Placed(workers []Worker) *Topology {
	next := *t
	next.Workers, next.Past = workers, slices.Clone(t.Past)
	stays := make(map[Slot]bool, len(workers))
	for _, w := range workers {
		stays[w.Slot] = true
	}
	for _, w := range t.Workers {
		if !stays[w.Slot] {
			next.Past = append(next.Past, PastWorker{w.Slot, w.Host})
		}
	}
	next.Past = next.Past[max(0, len(next.Past)-keptPast):]
	return &next
}

// TaskCount counts the tasks of all components.
func (p Plan) TaskCount() (count int) {
	for _, c := range p.Components {
		count += len(c.Tasks)
	}
	return count
}

// Tasks lists the ids of a component's tasks.
func (p Plan) Tasks(component string) []int {
	for _, c := range p.Components {
		if c.Name == component {
			return c.Tasks
		}
	}
	return nil
}

// Sound reports whether a decoded record holds all that a leader relies on.
func (t *Topology) Sound() bool {
	return slices.Contains([]Status{Active, Inactive, Rebalancing, Killed}, t.Status) &&
		(t.Status == Rebalancing) == (t.Rebalance != nil) && len(t.Tasks(MasterComponent)) == 1
}

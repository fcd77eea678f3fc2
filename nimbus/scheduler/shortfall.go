package scheduler

import (
	"fmt"
	"slices"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

// Constraint is what kept a worker from being placed.
type Constraint string

const (
	// Supervisors means that there is none at all.
	Supervisors   Constraint = "supervisors"
	Memory        Constraint = "memory"
	VirtualMemory Constraint = "virtual memory"
	VCores        Constraint = "vcores"
	Ports         Constraint = "ports"
	// Hosts means that the hosts to which a worker is confined have no supervisor.
	Hosts Constraint = "hosts"
	// Apart means that each supervisor with room has a task that must stay apart.
	Apart Constraint = "apart"
	// Contradiction means that no supervisors could satisfy the request.
	Contradiction Constraint = "contradiction"
)

// Shortfall says why workers were not placed, and what to do about it.
type Shortfall struct {
	// Constraint is the one that stopped the first unplaced worker.
	Constraint Constraint
	Unplaced   []state.WorkerSize
	text       string
}

func (s *Shortfall) Error() string { return s.text }

func contradiction(err error) *Shortfall {
	return &Shortfall{Constraint: Contradiction, text: err.Error()}
}

// shortfall explains the first of the unplaced workers. Widest, if not nil, is
// the component for whose sake supervisors with room were passed over.
func (p *pool) shortfall(unplaced []*worker, total int, widest *component) *Shortfall {
	s := &Shortfall{}
	first, subject := unplaced[0], "each"
	for _, w := range unplaced {
		s.Unplaced = append(s.Unplaced, w.size)
		if w.size.Share() != first.size.Share() {
			subject = "one"
		}
	}
	verb := "do"
	if len(unplaced) == 1 {
		verb, subject = "does", "it"
	}
	var cause string
	s.Constraint, cause = p.diagnose(first, subject, widest)
	s.text = fmt.Sprintf("%d of %d workers %s not fit: %s", len(unplaced), total, verb, cause)
	return s
}

// diagnose narrows the supervisors down, constraint by constraint, and blames
// the one that leaves none.
func (p *pool) diagnose(w *worker, subject string, widest *component) (Constraint, string) {
	where, grow, rule := "", "add supervisors with `jstorm-yarn cluster resize`", ""
	switch {
	case w.pin.Host != "":
		where, rule = fmt.Sprintf(" on host %q", w.pin.Host), keyPinned
	case len(p.allowed) > 0:
		where, rule = fmt.Sprintf(" on hosts %q", p.allowed), keyHosts
	}
	if rule != "" {
		grow = "add supervisors there with `jstorm-yarn cluster resize --host`, or change " + rule
	}
	nodes := slices.Clone(p.eligible(w))
	switch {
	case len(nodes) == 0 && rule != "":
		return Hosts, fmt.Sprintf("no supervisor%s can take work; %s", where, grow)
	case len(nodes) == 0:
		return Supervisors, "no supervisor can take work; " + grow + ", or see whether `cluster status` shows their hosts on the blacklist"
	}

	// narrow keeps the supervisors that have enough, and tells the most that any had.
	narrow := func(need int64, free func(*node) int64) (most int64, none bool) {
		nodes = slices.DeleteFunc(nodes, func(n *node) bool {
			most = max(most, free(n))
			return free(n) < need
		})
		return most, len(nodes) == 0
	}
	need := w.size.Share()
	if most, none := narrow(need.MemoryMiB, func(n *node) int64 { return n.Free.MemoryMiB }); none {
		heap := ceilMiB(w.size.HeapBytes)
		return Memory, fmt.Sprintf("%s needs %d MiB (%d heap + %d overhead) and the most that a supervisor%s has free is %d MiB; %s, or lower %s or %s",
			subject, need.MemoryMiB, heap, need.MemoryMiB-heap, where, most, grow, keyWorkers, w.heapKey())
	}
	if most, none := narrow(need.VirtualMiB, func(n *node) int64 { return n.Free.VirtualMiB }); none {
		return VirtualMemory, fmt.Sprintf("%s needs %d MiB of virtual memory and the most that a supervisor%s with enough memory has free is %d MiB; %s, or raise yarn.nodemanager.vmem-pmem-ratio, or lower %s",
			subject, need.VirtualMiB, where, most, grow, w.heapKey())
	}
	if most, none := narrow(int64(need.VCores), func(n *node) int64 { return int64(n.Free.VCores) }); none {
		return VCores, fmt.Sprintf("%s needs %d vcores and the most that a supervisor%s with enough memory has free is %d; %s, or lower %s or %s",
			subject, need.VCores, where, most, grow, keyWorkers, keyVCores)
	}
	if _, none := narrow(1, func(n *node) int64 { return int64(len(n.Ports)) }); none {
		return Ports, fmt.Sprintf("%s needs a port and no supervisor%s with enough memory has one free; %s, or lower %s",
			subject, where, grow, keyWorkers)
	}
	if i := slices.IndexFunc(w.apart, func(c *component) bool { return nodes[0].apart[c] }); i >= 0 {
		widest = w.apart[i]
	}
	return Apart, fmt.Sprintf("component %q sets %s, so its %d tasks need a supervisor each, and every supervisor%s with room is in use already; %s, or lower the component's parallelism",
		widest.Name, keyApart, len(widest.Tasks), where, grow)
}

// heapKey names the setting that sizes the worker.
func (w *worker) heapKey() string {
	switch {
	case w.pin.Tasks != nil:
		return "its mem in " + keyPinned
	case w.alone:
		return keyMasterHeap
	}
	return keyHeap
}

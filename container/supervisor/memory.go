package supervisor

import (
	"fmt"

	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/procs"
)

// virtualStrikes lets a short-lived child pass, as YARN does, and still acts
// before YARN would.
const virtualStrikes = 4

// memoryGuard ends the one worker that overdraws, before YARN ends the whole
// container for it.
type memoryGuard struct{ strikes int }

// inspect names a worker to kill, if any, and why. A worker's children count
// towards it. Address space costs the neighbours nothing, so it matters only
// once the container is over its limit.
func (g *memoryGuard) inspect(workers []*process, all []procs.Process, limit footprint.Resources) (*process, string) {
	var total footprint.Resources
	used := map[string]footprint.Resources{}
	for _, p := range all {
		if !p.Young {
			used[p.Worker], total = used[p.Worker].Plus(p.Usage), total.Plus(p.Usage)
		}
	}
	var widest *process
	excess := func(w *process) footprint.Resources { return used[w.mark].Minus(w.Job.Size.Share()) }
	for _, w := range workers {
		if excess(w).MemoryMiB > 0 {
			return w, fmt.Sprintf("used %d MiB of memory, with its children, and its share is %d MiB; raise worker.memory.overhead",
				used[w.mark].MemoryMiB, w.Job.Size.Share().MemoryMiB)
		}
		if widest == nil || excess(w).VirtualMiB > excess(widest).VirtualMiB {
			widest = w
		}
	}
	if widest == nil || total.VirtualMiB <= limit.VirtualMiB {
		g.strikes = 0
		return nil, ""
	}
	if g.strikes++; g.strikes < virtualStrikes {
		return nil, ""
	}
	g.strikes = 0
	return widest, fmt.Sprintf("mapped %d MiB of virtual memory, with its children, which took the container past YARN's limit of %d MiB; raise worker.memory.overhead",
		used[widest.mark].VirtualMiB, limit.VirtualMiB)
}

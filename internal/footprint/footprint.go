// Package footprint says what our processes cost under YARN's physical and
// virtual memory checks. Sizing, scheduling and policing all use these figures.
package footprint

import "math"

// MiB is the unit of every memory figure that YARN handles.
const MiB = 1 << 20

// Resources is an amount of what a container is granted or a process needs.
type Resources struct {
	MemoryMiB  int64 `json:"memory_mib"`
	VirtualMiB int64 `json:"virtual_mib"`
	VCores     int   `json:"vcores"`
}

// Unlimited is the virtual memory of a container that YARN does not check.
const Unlimited = math.MaxInt32

// Control is the keeper and its daemon. The Go runtime reserves about
// 1,250 MiB of address space in each, however little of it is touched.
var Control = Resources{MemoryMiB: 128, VirtualMiB: 2800}

const (
	minOverheadMiB = 384
	// A JVM also reserves class space, code cache, thread stacks and malloc arenas.
	jvmReservedMiB = 700
	// Nimbus buffers uploads and keeps metrics, which a supervisor does not.
	nimbusMemoryMiB  = 1024
	nimbusVirtualMiB = 3200
)

// Worker is the share of a worker JVM and its children. An overhead of zero
// stands for the default: a tenth of the heap, and at least 384 MiB.
func Worker(heapBytes, overheadMiB int64, vcores int) Resources {
	heap := (heapBytes + MiB - 1) / MiB
	if overheadMiB == 0 {
		overheadMiB = max(minOverheadMiB, heap/10)
	}
	return Resources{
		MemoryMiB:  heap + overheadMiB,
		VirtualMiB: heap + overheadMiB + jvmReservedMiB,
		VCores:     vcores,
	}
}

// Container is what a grant allows. The ratio is YARN's virtual to physical
// memory ratio, or zero where that check is off.
func Container(memoryMiB int64, vcores int, ratio float64) Resources {
	granted := Resources{MemoryMiB: memoryMiB, VirtualMiB: Unlimited, VCores: vcores}
	if ratio > 0 {
		granted.VirtualMiB = int64(float64(memoryMiB) * ratio)
	}
	return granted
}

// GrantFor is the least container memory, in MiB, that holds need.
func GrantFor(need Resources, ratio float64) int64 {
	if ratio <= 0 {
		return need.MemoryMiB
	}
	return max(need.MemoryMiB, int64(float64(need.VirtualMiB)/ratio)+1)
}

// NimbusGrant is the memory, in MiB, of a master or standby container.
func NimbusGrant(ratio float64) int64 {
	return GrantFor(Resources{MemoryMiB: nimbusMemoryMiB, VirtualMiB: nimbusVirtualMiB}, ratio)
}

func (r Resources) Plus(o Resources) Resources {
	return Resources{r.MemoryMiB + o.MemoryMiB, r.VirtualMiB + o.VirtualMiB, r.VCores + o.VCores}
}

func (r Resources) Minus(o Resources) Resources {
	return Resources{r.MemoryMiB - o.MemoryMiB, r.VirtualMiB - o.VirtualMiB, r.VCores - o.VCores}
}

// Holds reports whether need fits in r.
func (r Resources) Holds(need Resources) bool {
	return need.MemoryMiB <= r.MemoryMiB && need.VirtualMiB <= r.VirtualMiB && need.VCores <= r.VCores
}

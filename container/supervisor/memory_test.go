package supervisor

import (
	"strings"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/procs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

func TestMemoryGuard(t *testing.T) {
	sized := func(mark string, heapMiB int64) *process {
		return &process{mark: mark, identity: identity{Job: state.Job{Size: state.WorkerSize{HeapBytes: heapMiB * footprint.MiB, OverheadMiB: 100}}}}
	}
	// Their shares are 1000 and 200 MiB, and 1700 and 900 MiB of address space.
	both := []*process{sized("large", 900), sized("small", 100)}
	using := func(mark string, memory, virtual int64) procs.Process {
		return procs.Process{Worker: mark, Usage: footprint.Resources{MemoryMiB: memory, VirtualMiB: virtual}}
	}
	type scan = []procs.Process
	forked := using("small", 200, 9000)
	forked.Young = true
	wide := scan{using("", 50, 2100), using("large", 1, 1800), using("small", 1, 1101)}
	for name, c := range map[string]struct {
		workers      []*process
		scans        []scan
		culprit, why string
	}{
		"each at its share":       {both, []scan{{using("large", 1000, 1), using("small", 200, 1), using("", 5000, 1)}}, "", ""},
		"over with its child":     {both, []scan{{using("small", 150, 1), using("small", 51, 1)}}, "small", "used 201 MiB of memory, with its children, and its share is 200 MiB"},
		"a child before its exec": {both, []scan{{using("small", 200, 1), forked}}, "", ""},
		"wide, with room":         {both, []scan{wide[1:], wide[1:], wide[1:], wide[1:]}, "", ""},
		"wide for a moment":       {both, []scan{wide, wide, wide, nil, wide}, "", ""},
		"wide for good":           {both, []scan{wide, wide, wide, wide}, "small", "mapped 1101 MiB of virtual memory"},
		"wide, with no worker":    {nil, []scan{wide, wide, wide, wide}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			var guard memoryGuard
			for i, all := range c.scans {
				culprit, why := guard.inspect(c.workers, all, footprint.Resources{VirtualMiB: 5000})
				if due := c.culprit != "" && i == len(c.scans)-1; due != (culprit != nil) || due && (culprit.mark != c.culprit || !strings.HasPrefix(why, c.why)) {
					t.Errorf("scan %d blames %+v: %q", i, culprit, why)
				}
			}
		})
	}
}

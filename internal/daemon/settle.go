package daemon

import (
	"runtime/debug"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/procs"
)

// settleAfter is well after a process has started, so that no start waits for this.
const settleAfter = 2 * time.Second

// settle gives back the memory that only starting up has used.
func settle() { time.AfterFunc(settleAfter, giveBack) }

// settleSmall is settle for a process that keeps little. It also lowers the heap
// at which Go collects garbage from 4 MiB to 1.
func settleSmall() {
	time.AfterFunc(settleAfter, func() {
		debug.SetGCPercent(25)
		giveBack()
	})
}

func giveBack() {
	debug.FreeOSMemory()
	procs.ShedProgram()
}

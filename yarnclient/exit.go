package yarnclient

import (
	"fmt"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
)

// Exit statuses that YARN assigns. A positive status is the process's own.
const (
	ExitSuccess                 = 0
	ExitAborted                 = -100
	ExitDisksFailed             = -101
	ExitPreempted               = -102
	ExitOverVirtualMemory       = -103
	ExitOverPhysicalMemory      = -104
	ExitKilledByMaster          = -105
	ExitKilledByResourceManager = -106
	ExitKilledAfterApplication  = -107
	ExitDisplaced               = -108
	ExitOverLogLimit            = -109
	ExitInvalid                 = -1000
)

var exitCauses = map[int]string{
	ExitSuccess:                 "exited normally",
	ExitAborted:                 "released, or lost with its node",
	ExitDisksFailed:             "lost to failed disks on its node",
	ExitPreempted:               "preempted by the scheduler",
	ExitOverVirtualMemory:       "killed for exceeding its virtual memory limit",
	ExitOverPhysicalMemory:      "killed for exceeding its physical memory limit",
	ExitKilledByMaster:          "stopped by the application master",
	ExitKilledByResourceManager: "stopped by the ResourceManager",
	ExitKilledAfterApplication:  "stopped because the application ended",
	ExitDisplaced:               "displaced by the NodeManager to make room",
	ExitOverLogLimit:            "killed for writing too many logs",
	ExitInvalid:                 "ended with no exit status",
	128 + 9:                     "killed by SIGKILL (exit code 137)",
	128 + 15:                    "ended by SIGTERM (exit code 143)",
}

// Exit reports the end of a container.
type Exit struct {
	ID          ContainerID
	Status      int
	Diagnostics string
}

// Cause puts the status into words that can follow the container's name and a colon.
func (e Exit) Cause() string {
	if cause, ok := exitCauses[e.Status]; ok {
		return cause
	}
	return fmt.Sprintf("exited with code %d", e.Status)
}

// Explain is the Cause, with the gist of the diagnostics where they say more.
func (e Exit) Explain() string {
	const signalled = 128
	gist := Gist(e.Diagnostics)
	if gist == "" || e.Status > signalled || !e.BlamesNode() && e.Status != ExitOverVirtualMemory && e.Status != ExitOverPhysicalMemory {
		return e.Cause()
	}
	return e.Cause() + ": " + gist
}

// BlamesNode reports whether another node might have done better: the disks
// failed, the launch failed, or the process ended in failure. It is false when
// YARN or the application chose to end the container, or it outgrew its limits.
func (e Exit) BlamesNode() bool {
	return e.Status == ExitDisksFailed || e.Status == ExitInvalid || e.Status > 0
}

func decodeExit(s *pb.ContainerStatus) Exit {
	return Exit{ID: decodeContainerID(s.Id), Status: int(valueOr(s.ExitStatus, ExitInvalid)), Diagnostics: s.Diagnostics}
}

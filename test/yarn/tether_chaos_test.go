//go:build services && chaos

package yarn_test

import (
	"syscall"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/procs"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

// In local mode with the master paused, nothing else would end the worker.
func TestChaosAWorkerLeftAloneEndsItself(t *testing.T) {
	c := harness.Local(t, "standbys: 0\nsupervisors: {count: 1}")
	ledger := c.Ledger("ledger", "topology.workers=1")
	s := c.AwaitWhole()
	alone := s.Topology("ledger").Workers[0]
	harness.SignalAll(t, master(s), syscall.SIGSTOP)
	defer harness.SignalAll(t, master(s), syscall.SIGCONT)
	// The keeper dies last, and is stopped first, or one of them would clean up.
	keeper := s.Container(alone.Container).KeeperPID
	harness.Signal(t, keeper, syscall.SIGSTOP)
	for _, p := range harness.Processes(alone.Container) {
		if p.Worker == "" && p.PID != keeper {
			harness.Signal(t, p.PID, syscall.SIGKILL)
		}
	}
	harness.Signal(t, keeper, syscall.SIGKILL)
	ledger.AwaitAcks()
	harness.Eventually(t, "the worker to end itself", func() error { return harness.Expect(!procs.Alive(alone.PID), "it runs") })
}

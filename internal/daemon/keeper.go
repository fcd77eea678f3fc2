// Package daemon wires up the two processes of a container: the keeper, and the
// daemon, which is a supervisor, or a Nimbus with or without the application master.
package daemon

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/jstorm-yarn/jstorm-yarn/container"
	"github.com/jstorm-yarn/jstorm-yarn/container/keeper"
	"github.com/jstorm-yarn/jstorm-yarn/internal/manifest"
	"github.com/jstorm-yarn/jstorm-yarn/internal/ports"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

// The logs of a container's own processes.
const (
	KeeperLog = "keeper.log"
	DaemonLog = "daemon.log"
)

// enter is how both processes begin.
func enter(logName string) (container.Self, *slog.Logger, error) {
	// YARN sends SIGQUIT to a container for a thread dump, and Go would exit on it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGQUIT)
	self, err := container.FromEnvironment()
	file := &lumberjack.Logger{Filename: filepath.Join(self.LogDir, logName), MaxSize: 32, MaxBackups: 3}
	return self, slog.New(slog.NewTextHandler(file, nil)), err
}

// Keep runs a container's first process.
func Keep(ctx context.Context, daemonVerb string) error {
	self, log, err := enter(KeeperLog)
	if err != nil {
		return err
	}
	m, err := manifest.Load(self.Dir)
	if err != nil {
		return err
	}
	count := 1
	if self.Role == state.Supervisor {
		// Twice as many as can run, so a new worker need not wait for one that stops.
		count = 2 * self.Grant.VCores
	}
	reservation, err := ports.Reserve(count, m.Spec.Ports)
	if err != nil {
		return err
	}
	defer reservation.Release()
	program, err := os.Executable()
	if err != nil {
		return err
	}
	return keeper.Run(ctx, keeper.Config{
		Container: string(self.ID), Dir: self.Dir, Command: []string{program, daemonVerb},
		Ports: reservation.Ports, Timeout: m.Spec.Timeouts.Daemon, Log: log,
	})
}

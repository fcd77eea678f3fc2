// Package daemon wires up the two processes of a container: the keeper, and the
// daemon, which is a supervisor, or a Nimbus with or without the application master.
package daemon

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/jstorm-yarn/jstorm-yarn/container"
	"github.com/jstorm-yarn/jstorm-yarn/container/keeper"
	"github.com/jstorm-yarn/jstorm-yarn/internal/logs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/manifest"
	"github.com/jstorm-yarn/jstorm-yarn/internal/ports"
	"github.com/jstorm-yarn/jstorm-yarn/internal/procs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/credentials"
)

// enter is how both processes begin.
func enter(logName string) (container.Self, *slog.Logger, error) {
	// YARN sends SIGQUIT to a container for a thread dump, and Go would exit on it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGQUIT)
	self, err := container.FromEnvironment()
	file := &lumberjack.Logger{Filename: filepath.Join(self.LogDir, logName), MaxSize: 32, MaxBackups: 3}
	return self, slog.New(slog.NewTextHandler(file, nil)), err
}

// The verbs by which this program is started inside a container.
const (
	KeeperVerb = "keeper"
	DaemonVerb = "daemon"
	SweepVerb  = "sweep"
)

// Keep runs a container's first process.
func Keep(ctx context.Context) error {
	self, log, err := enter(logs.KeeperLog)
	if err != nil {
		return err
	}
	settleSmall()
	m, err := receiveManifest(self)
	if err != nil {
		return err
	}
	forWorkers, forDaemon := 0, 2 // Thrift and HTTP
	if self.Role == state.Supervisor {
		// Twice as many as workers can run, so a new worker need not wait for one that stops. And HTTP.
		forWorkers, forDaemon = 2*self.Grant.VCores, 1
	}
	workers, err := ports.Reserve(forWorkers, m.Spec.Ports)
	if err != nil {
		return err
	}
	defer workers.Release()
	own, err := ports.Reserve(forDaemon, cmp.Or(m.Spec.DaemonPorts, m.Spec.Ports))
	if err != nil {
		return err
	}
	defer own.Release()
	program, err := os.Executable()
	if err != nil {
		return err
	}
	sentinel := 0
	if self.Role == state.Supervisor {
		var lifeline io.Closer
		if sentinel, lifeline, err = startSentinel(program, string(self.ID)); err != nil {
			return err
		}
		defer lifeline.Close()
	}
	return keeper.Run(ctx, keeper.Config{
		Container: string(self.ID), Sentinel: sentinel, Dir: self.Dir, Command: []string{program, DaemonVerb},
		Ports: slices.Concat(workers.Ports, own.Ports), Timeout: m.Spec.Timeouts.Daemon, Log: log,
	})
}

func receiveManifest(self container.Self) (manifest.Manifest, error) {
	creds, err := credentials.ReadFile(self.TokenFile)
	if err == nil {
		err = manifest.Receive(self.Dir, creds)
	}
	if err != nil {
		return manifest.Manifest{}, err
	}
	return manifest.Load(self.Dir)
}

// startSentinel leaves a shell outside the container's process group, to Sweep
// when this process dies. A SIGKILL to the group would otherwise spare a
// worker's child that has left it, and nobody to end that child.
func startSentinel(program, container string) (pid int, lifeline io.Closer, err error) {
	cmd := exec.Command("/bin/sh", "-c", `read -r _; exec "$0" `+SweepVerb, program)
	cmd.Env = append(os.Environ(), procs.ContainerMark+"="+container)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if lifeline, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return 0, nil, err
	}
	return cmd.Process.Pid, lifeline, nil
}

// Sweep ends every other process of the container that this one belongs to.
func Sweep() { procs.Kill(procs.Is(os.Getenv(procs.ContainerMark)), procs.All) }

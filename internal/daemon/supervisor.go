package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/container"
	"github.com/jstorm-yarn/jstorm-yarn/container/keeper"
	"github.com/jstorm-yarn/jstorm-yarn/container/supervisor"
	"github.com/jstorm-yarn/jstorm-yarn/container/worker"
	"github.com/jstorm-yarn/jstorm-yarn/internal/blobs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/jvm"
	"github.com/jstorm-yarn/jstorm-yarn/internal/manifest"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkconn"
)

// supervisorLoopLimit is short, since that loop waits for no other server.
const supervisorLoopLimit = 5 * time.Second

func (h *host) supervise(ctx context.Context, orphans <-chan keeper.Notice) error {
	settleSmall()
	java, err := h.findJava()
	if err != nil {
		return fmt.Errorf("on %s: %w", h.self.Host, err)
	}
	self := h.identity()
	site := &worker.Site{
		Supervisor: self.Container, Dir: h.self.Path("jstorm"), LogDir: h.self.LogDir, JavaHome: java,
		Runtime: h.runtime, Conf: h.manifest.StormConf(), Secret: h.secret, User: h.manifest.User,
		Tether: fmt.Sprintf("/proc/%d/cwd/%s", self.KeeperPID, container.DaemonBeats),
	}
	installer, err := worker.NewInstaller(site, blobs.Dir{Files: h.files, Path: h.manifest.BlobDir()})
	if err != nil {
		return err
	}
	limit := h.self.Limit(h.manifest.VirtualRatio)
	ports := keeper.Ports()
	last := len(ports) - 1
	self.Capacity, self.Ports, self.URL = limit.Minus(footprint.Control), ports[:last], h.serveSupervisor(ctx, ports[last], site)
	work := make(chan state.Work)
	go h.watchWork(ctx, work)
	turn := h.link.Follow("supervisor", supervisorLoopLimit)
	supervisor.Run(ctx, supervisor.Config{
		Site: site, Installer: installer, Platform: h.manifest.Platform(), Limit: limit, Work: work, Orphans: orphans,
		Record: h.presence.recorder(), Log: h.log,
		Report: func(report supervisor.Report) {
			turn()
			self.Workers, self.Trouble, self.Drained, self.Outdated = report.Workers, report.Trouble, report.Drained, report.Outdated
			if report.RollFailure != "" {
				self.Refusal, self.RefusedSerial = report.RollFailure, h.release.Serial
			}
			h.presence.announce(self)
		},
	})
	return nil
}

// findJava prefers a shipped JDK, which may sit one directory down in its archive.
func (h *host) findJava() (string, error) {
	if _, shipped := h.manifest.Resources[manifest.JDKName]; !shipped {
		return jvm.Find(h.manifest.Spec.Java)
	}
	home := filepath.Join(h.release.Dir, manifest.JDKName)
	entries, _ := os.ReadDir(home) // Find reports a JDK that is not there
	if len(entries) == 1 {
		home = filepath.Join(home, entries[0].Name())
	}
	return jvm.Find(home)
}

// watchWork passes on the supervisor's work. While there is none to read, the
// supervisor carries on with what it has.
func (h *host) watchWork(ctx context.Context, deliver chan<- state.Work) {
	changes := h.session.Subscribe()
	for {
		var retry <-chan time.Time
		switch work, err := h.store.Work(string(h.self.ID)); {
		case err == nil:
			select {
			case deliver <- work:
			case <-ctx.Done():
			}
		case errors.Is(err, zkconn.ErrUnavailable):
			retry = time.After(retryPeriod)
		}
		select {
		case <-ctx.Done():
			return
		case <-changes:
		case <-retry:
		}
	}
}

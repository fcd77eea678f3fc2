package supervisor

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/container/worker"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

// installation is the state of one topology's files. Its methods accept nil.
type installation struct {
	busy bool
	// done is the job whose files were installed last.
	done      *state.Job
	failures  int
	notBefore time.Time
	err       error
}

type installResult struct {
	job       state.Job
	installed worker.Installed
	err       error
}

func (i *installation) holds(job state.Job) bool {
	return i != nil && i.done != nil && sameFiles(*i.done, job)
}

func sameFiles(a, b state.Job) bool {
	return a.Topology == b.Topology && a.ReloadMillis == b.ReloadMillis && slices.Equal(a.Files.Blobs(), b.Files.Blobs())
}

func (i *installation) problem() string {
	if i == nil || i.err == nil {
		return ""
	}
	return "cannot install its files: " + rootCause(i.err).Error()
}

// install checks a topology's files in the background. Every launch goes
// through it, which is what repairs a damaged cache.
func (s *supervisor) install(ctx context.Context, job state.Job, now time.Time) {
	i := s.topologies[job.Topology]
	if i == nil {
		i = &installation{}
		s.topologies[job.Topology] = i
	}
	if i.busy || now.Before(i.notBefore) {
		return
	}
	i.busy = true
	go func() {
		installed, err := s.Installer.Install(job)
		select {
		case s.installed <- installResult{job, installed, err}:
		case <-ctx.Done():
		}
	}()
}

func (s *supervisor) onInstalled(ctx context.Context, result installResult) {
	now, i := time.Now(), s.topologies[result.job.Topology]
	if result.err != nil {
		if i.failures++; i.failures == 1 {
			s.Record.Say(state.WorkerEvent, result.job.Name, "%s cannot install the topology's files, and keeps trying: %v", s.Site.Supervisor, result.err)
		}
		i.busy, i.err, i.notBefore = false, result.err, now.Add(installBackoff.After(i.failures))
		return
	}
	*i = installation{done: &result.job}
	for _, slot := range s.slots {
		if ctx.Err() == nil && s.mayLaunch(slot, now) && sameFiles(*slot.job, result.job) {
			s.launch(ctx, slot, result.installed, now)
		}
	}
}

func (s *supervisor) forgetInstallations(inUse []state.Job) {
	for _, i := range s.topologies {
		if i.busy {
			return
		}
	}
	maps.DeleteFunc(s.topologies, func(id string, _ *installation) bool {
		return !slices.ContainsFunc(inUse, func(job state.Job) bool { return job.Topology == id })
	})
	s.Installer.Retain(inUse)
}

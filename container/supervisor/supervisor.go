// Package supervisor makes a container's worker JVMs match the work that Nimbus
// has given it. It needs neither Nimbus nor ZooKeeper to keep them running.
package supervisor

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/container/keeper"
	"github.com/jstorm-yarn/jstorm-yarn/container/worker"
	"github.com/jstorm-yarn/jstorm-yarn/hbdir"
	"github.com/jstorm-yarn/jstorm-yarn/internal/backoff"
	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/procs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

const (
	// checkPeriod is well inside the three seconds of YARN's own memory check.
	checkPeriod = 500 * time.Millisecond
	tidyPeriod  = 3 * time.Second
	// A worker that has lived this long is relaunched without a wait.
	steadyAfter = 20 * time.Second
)

var (
	relaunchBackoff = backoff.Policy{Free: 2, First: time.Second, Max: 30 * time.Second}
	installBackoff  = backoff.Policy{First: 250 * time.Millisecond, Max: 5 * time.Second}
)

// Config connects a supervisor to its surroundings.
type Config struct {
	Site      *worker.Site
	Installer *worker.Installer
	// Platform identifies the runtime and the JDK in Site.
	Platform string
	// Limit is what YARN lets the whole container use.
	Limit footprint.Resources
	// Work delivers each new version of the supervisor's work.
	Work <-chan state.Work
	// Orphans delivers the exits of workers that an earlier daemon started.
	Orphans <-chan keeper.Notice
	// Report is told the supervisor's state after each turn of its loop.
	Report func(Report)
	Record state.Recorder
	Log    *slog.Logger
}

// Report is what a supervisor has to tell Nimbus.
type Report struct {
	Workers []state.WorkerReport
	Trouble string
	Drained bool
	// Outdated counts the workers that have yet to run well on this platform, and
	// RollFailure says why one does not.
	Outdated    int
	RollFailure string
}

// supervisor is owned by the goroutine in Run. Slow work is done elsewhere, and
// reports back through a channel.
type supervisor struct {
	Config
	slots      map[int]*slot
	topologies map[string]*installation
	closed     bool
	trouble    string

	exits     chan keeper.Notice
	installed chan installResult
	processes procs.Table
	guard     memoryGuard
}

// slot is one port, with the worker that should run there and the one that does.
type slot struct {
	job      *state.Job
	running  *process
	restarts int
	// failures counts the short lives in a row that set notBefore.
	failures  int
	notBefore time.Time
	lastExit  string
	// rolling is set until its worker has proven itself on a new platform.
	rolling bool
}

// Run returns when ctx ends, and leaves the workers running.
func Run(ctx context.Context, config Config) {
	s := &supervisor{
		Config: config, slots: map[int]*slot{}, topologies: map[string]*installation{},
		exits: make(chan keeper.Notice), installed: make(chan installResult),
	}
	s.adopt()
	s.tidy()
	check, tidy := time.NewTicker(checkPeriod), time.NewTicker(tidyPeriod)
	defer check.Stop()
	defer tidy.Stop()
	for ctx.Err() == nil {
		s.reconcile(ctx, time.Now())
		report := s.report()
		report.Outdated, report.RollFailure = s.roll(time.Now())
		s.Report(report)
		select {
		case <-ctx.Done():
		case work := <-s.Work:
			s.assign(work)
		case exit := <-s.exits:
			s.onExit(exit.PID, exit.Exit)
		case exit := <-s.Orphans:
			s.onExit(exit.PID, exit.Exit)
		case result := <-s.installed:
			s.onInstalled(ctx, result)
		case now := <-check.C:
			s.check(now)
		case <-tidy.C:
			s.tidy()
		}
	}
}

func (s *supervisor) assign(work state.Work) {
	s.closed = work.Closed
	previous := map[int]*state.Job{}
	for port, slot := range s.slots {
		previous[port], slot.job = slot.job, nil
	}
	for _, job := range work.Jobs {
		if old := previous[job.Port]; old == nil || !sameProcess(*old, job) {
			s.slots[job.Port] = &slot{running: s.runningAt(job.Port)}
		}
		s.slots[job.Port].job = &job
	}
}

func (s *supervisor) runningAt(port int) *process {
	if slot := s.slots[port]; slot != nil {
		return slot.running
	}
	return nil
}

// sameProcess reports whether a JVM that was started for one job can serve the
// other. It can reload its conf and its tasks, but not its jars or its size.
func sameProcess(a, b state.Job) bool {
	sameLib := func(x, y state.Lib) bool { return x.Name == y.Name && x.SHA256 == y.SHA256 }
	return a.Topology == b.Topology && a.Size == b.Size && a.Generation == b.Generation &&
		a.Files.Jar.SHA256 == b.Files.Jar.SHA256 && slices.EqualFunc(a.Files.Libs, b.Files.Libs, sameLib)
}

func (s *supervisor) reconcile(ctx context.Context, now time.Time) {
	for port, slot := range s.slots {
		switch {
		case slot.running == nil && slot.job == nil:
			delete(s.slots, port)
		case slot.running == nil:
			if s.mayLaunch(slot, now) {
				s.install(ctx, *slot.job, now)
			}
		case slot.job == nil || !sameProcess(slot.running.Job, *slot.job):
			slot.running.retire(now)
		case !s.topologies[slot.job.Topology].holds(*slot.job):
			s.install(ctx, *slot.job, now)
		}
	}
}

// mayLaunch makes a worker wait for the memory of one that is still stopping.
func (s *supervisor) mayLaunch(slot *slot, now time.Time) bool {
	if slot.running != nil || slot.job == nil || now.Before(slot.notBefore) {
		return false
	}
	free := s.Limit.Minus(footprint.Control)
	for _, other := range s.slots {
		if other.running != nil {
			free = free.Minus(other.running.Job.Size.Share())
		}
	}
	return free.Holds(slot.job.Size.Share())
}

func (s *supervisor) report() Report {
	report := Report{Trouble: s.trouble, Drained: s.closed && len(s.slots) == 0}
	for _, port := range slices.Sorted(maps.Keys(s.slots)) {
		slot := s.slots[port]
		entry := state.WorkerReport{Port: port, Restarts: slot.restarts, LastExit: slot.lastExit}
		if p := slot.running; p != nil {
			entry.Topology, entry.PID, entry.Started = p.Job.Topology, p.pid, p.Started
		} else {
			entry.Topology = slot.job.Topology
			entry.Waiting = cmp.Or(s.topologies[entry.Topology].problem(), slot.waiting())
		}
		report.Workers = append(report.Workers, entry)
	}
	return report
}

func (s *slot) waiting() string {
	if wait := relaunchBackoff.After(s.failures); wait > 0 {
		return "it keeps failing, and is relaunched after " + wait.String()
	}
	return "starting"
}

// tidy looks after the disk: it checks that it can be written, and frees it.
func (s *supervisor) tidy() {
	trouble := ""
	if err := errors.Join(hbdir.Probe(s.Site.Dir), hbdir.Probe(s.Site.LogDir), s.Site.Tie()); err != nil {
		trouble = "it cannot write to its disk: " + rootCause(err).Error()
	}
	switch {
	case trouble != "" && s.trouble == "":
		s.Record.Say(state.DaemonEvent, s.Site.Supervisor, "takes no new workers: %s", trouble)
	case trouble == "" && s.trouble != "":
		s.Record.Say(state.DaemonEvent, s.Site.Supervisor, "can write again, and takes workers")
	}
	s.trouble = trouble

	var jobs []state.Job
	workers, logs := map[string]bool{}, map[string]bool{}
	for _, slot := range s.slots {
		if slot.job != nil {
			jobs = append(jobs, *slot.job)
		}
		if p := slot.running; p != nil {
			jobs = append(jobs, p.Job)
			workers[p.ID], logs[worker.LogName(p.Job.Name, p.Job.Port)] = true, true
		}
	}
	worker.RemoveOthers(s.Site.WorkersDir(), workers)
	s.forgetInstallations(jobs)
	capLogs(s.Site.LogDir, logs, defaultLogCaps)
}

// rootCause drops the paths around an error, which differ with each probe.
func rootCause(err error) error {
	switch wrapper := err.(type) { //nolint:errorlint // this is the unwrapping
	case interface{ Unwrap() []error }:
		return rootCause(wrapper.Unwrap()[0])
	case interface{ Unwrap() error }:
		return rootCause(wrapper.Unwrap())
	}
	return err
}

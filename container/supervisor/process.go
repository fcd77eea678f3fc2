package supervisor

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/container/keeper"
	"github.com/jstorm-yarn/jstorm-yarn/container/worker"
	"github.com/jstorm-yarn/jstorm-yarn/hbdir"
	"github.com/jstorm-yarn/jstorm-yarn/internal/manifest"
	"github.com/jstorm-yarn/jstorm-yarn/internal/procs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

// identity travels in the worker's environment. A restarted daemon reads it
// from there, so no file needs to survive for a worker to be taken back.
type identity struct {
	ID       string    `json:"id"`
	Job      state.Job `json:"job"`
	Started  time.Time `json:"started"`
	Platform string    `json:"platform"`
	// The worker may be silent for StartTimeout before its first beat, and for
	// Timeout after it. It gets StopTimeout to close its tasks.
	StartTimeout time.Duration `json:"start_timeout"`
	Timeout      time.Duration `json:"timeout"`
	StopTimeout  time.Duration `json:"stop_timeout"`
	// LogStart and OutputStart are where this life's lines begin.
	LogStart    int64 `json:"log_start"`
	OutputStart int64 `json:"output_start"`
}

// process is a running worker JVM.
type process struct {
	identity
	// mark is the encoded identity, which its children inherit.
	mark  string
	pid   int
	beats hbdir.Reader
	// killAt is set once it has been asked to stop.
	killAt time.Time
	// verdict says why we killed it.
	verdict string
	// missing is set when a check finds it gone before its exit is reported.
	missing bool
}

func (s *supervisor) launch(ctx context.Context, slot *slot, topology worker.Installed, now time.Time) {
	job, conf := *slot.job, topology.Conf
	logPath := s.logPath(job)
	id := identity{
		ID: rand.Text(), Job: job, Started: now, Platform: s.Platform,
		StartTimeout: manifest.Seconds(conf, "supervisor.worker.start.timeout.secs"),
		// A worker that is told to beat seldom is not late for it.
		Timeout:     max(manifest.Seconds(conf, "supervisor.worker.timeout.secs"), 2*manifest.Seconds(conf, "worker.heartbeat.frequency.secs")),
		StopTimeout: manifest.Seconds(conf, "task.cleanup.timeout.sec"),
		LogStart:    fileSize(logPath), OutputStart: fileSize(logPath + worker.OutputSuffix),
	}
	mark, _ := json.Marshal(id) // plain data
	cmd := s.Site.Command(job, id.ID, topology)
	cmd.Env = append(cmd.Env, procs.WorkerMark+"="+string(mark))
	// A file and not a pipe, so that the worker can outlive this daemon.
	output, err := os.OpenFile(logPath+worker.OutputSuffix, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
	if err == nil {
		defer output.Close()
		cmd.Stdout, cmd.Stderr = output, output
		err = cmd.Start()
	}
	if err != nil {
		s.failed(slot, job, "could not be started: "+err.Error(), now)
		return
	}
	s.track(slot, id, string(mark), cmd.Process.Pid)
	s.Log.Info("started a worker", "topology", job.Topology, "port", job.Port, "pid", cmd.Process.Pid)
	go func() {
		_ = cmd.Wait() // the status says it all
		exit := keeper.Notice{PID: cmd.Process.Pid, Exit: procs.Describe(cmd.ProcessState.Sys().(syscall.WaitStatus))}
		select {
		case s.exits <- exit:
		case <-ctx.Done():
		}
	}()
}

func (s *supervisor) logPath(job state.Job) string {
	return filepath.Join(s.Site.LogDir, worker.LogName(job.Name, job.Port))
}

func (s *supervisor) track(slot *slot, id identity, mark string, pid int) {
	slot.running = &process{identity: id, mark: mark, pid: pid, beats: hbdir.Reader{Dir: s.Site.BeatsDir(id.ID)}}
}

// adopt takes back the workers of an earlier daemon. Until Nimbus says
// otherwise, what runs is taken to be what should run.
func (s *supervisor) adopt() {
	adopted := map[string]bool{"": true}
	found := s.processes.Scan(procs.Is(s.Site.Supervisor))
	for _, p := range found {
		var id identity
		if json.Unmarshal([]byte(p.Worker), &id) != nil || adopted[p.Worker] || !procs.HasArgument(p.PID, worker.EntryClass) {
			continue
		}
		adopted[p.Worker] = true
		s.slots[id.Job.Port] = &slot{job: &id.Job}
		s.track(s.slots[id.Job.Port], id, p.Worker, p.PID)
		s.Log.Info("took back a worker", "topology", id.Job.Topology, "port", id.Job.Port, "pid", p.PID)
	}
	// What remains are children of workers that died in the meantime.
	if stray := func(p procs.Process) bool { return !adopted[p.Worker] }; slices.ContainsFunc(found, stray) {
		procs.Kill(procs.Is(s.Site.Supervisor), stray)
	}
}

// retire asks a worker to close its tasks, and kills it if that takes too long.
func (p *process) retire(now time.Time) {
	switch {
	case p.killAt.IsZero():
		p.killAt = now.Add(p.StopTimeout)
		_ = syscall.Kill(p.pid, syscall.SIGTERM) // its exit is on its way if this fails
	case now.After(p.killAt):
		p.kill("did not stop in time")
	}
}

func (p *process) kill(verdict string) {
	p.verdict = cmp.Or(p.verdict, verdict)
	_ = syscall.Kill(p.pid, syscall.SIGKILL) // its exit is on its way if this fails
}

// check finds the workers that hang, that use too much memory, or that have
// gone without word.
func (s *supervisor) check(now time.Time) {
	var running []*process
	for _, slot := range s.slots {
		if slot.running != nil {
			running = append(running, slot.running)
		}
	}
	if len(running) == 0 {
		return
	}
	if culprit, verdict := s.guard.inspect(running, s.processes.Scan(procs.Is(s.Site.Supervisor)), s.Limit); culprit != nil {
		culprit.kill(verdict)
	}
	for _, p := range running {
		silent, limit := p.beats.Silent(now), p.Timeout
		if !p.beats.Heard() {
			limit = p.StartTimeout
		}
		switch {
		case p.missing:
			s.onExit(p.pid, "is gone")
		case !procs.Alive(p.pid):
			p.missing = true
		case silent >= limit:
			p.kill(fmt.Sprintf("wrote no heartbeat for %s", limit))
		case !p.killAt.IsZero():
			p.retire(now)
		}
	}
}

func (s *supervisor) onExit(pid int, exit string) {
	for _, slot := range s.slots {
		p := slot.running
		if p == nil || p.pid != pid {
			continue
		}
		slot.running = nil
		go procs.Kill(procs.Is(s.Site.Supervisor), func(child procs.Process) bool { return child.Worker == p.mark })
		if !p.killAt.IsZero() {
			s.Log.Info("stopped a worker", "topology", p.Job.Topology, "port", p.Job.Port, "exit", cmp.Or(p.verdict, exit))
			return
		}
		if p.verdict != "" {
			exit = "was killed because it " + p.verdict
		} else if words := lastWords(s.logPath(p.Job), p.LogStart, p.OutputStart); words != "" {
			exit += "; its last errors: " + words
		}
		now := time.Now()
		if now.Sub(p.Started) > steadyAfter {
			slot.failures = 0
		}
		s.failed(slot, p.Job, exit, now)
	}
}

func (s *supervisor) failed(slot *slot, job state.Job, exit string, now time.Time) {
	slot.restarts++
	slot.failures++
	wait := relaunchBackoff.After(slot.failures)
	slot.lastExit, slot.notBefore = exit, now.Add(wait)
	when := "at once"
	if wait > 0 {
		when = "in " + wait.String()
	}
	s.Record.Say(state.WorkerEvent, job.Name, "relaunching the worker on port %d of %s %s: it %s", job.Port, s.Site.Supervisor, when, exit)
}

package simulation

import (
	"slices"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

const maxPorts = 8

// Worker is a worker's process, and its relaunches.
type Worker struct {
	// Silent stops its tasks' heartbeats.
	Silent bool
	// Crashing makes it exit, again and again, before its tasks start.
	Crashing bool

	job           state.Job
	pid, restarts int
	// stopAt is set once it has been told to stop.
	stopAt time.Time
}

func (c *Container) capacity() footprint.Resources {
	return footprint.Container(c.size.MemoryMiB, c.size.VCores, 0).Minus(footprint.Control)
}

func (c *Container) ports() (ports []int) {
	for i := range 2 * c.size.VCores {
		ports = append(ports, i+1)
	}
	return ports
}

func (c *Container) running() (workers []*Worker) {
	for _, worker := range c.workers {
		if worker != nil && worker.pid != 0 {
			workers = append(workers, worker)
		}
	}
	return workers
}

// Worker finds the process in a slot, or gives nil.
func (w *World) Worker(slot state.Slot) *Worker {
	if c := w.Container(slot.Supervisor); c != nil {
		return c.workers[slot.Port]
	}
	return nil
}

// supervise makes the workers match the work. Without any, it carries on with what runs.
func (d *daemon) supervise() {
	c := d.container
	if work, err := d.store.Work(c.ID); err == nil {
		d.work = &work
	}
	if d.self.Workers, d.self.Trouble = nil, ""; c.diskFull {
		d.self.Trouble = "it cannot write to its disk"
	}
	for _, port := range d.self.Ports {
		if d.work != nil {
			d.follow(port)
		}
		if worker := c.workers[port]; worker != nil {
			d.self.Workers = append(d.self.Workers, state.WorkerReport{Topology: worker.job.Topology, Port: port, PID: worker.pid, Restarts: worker.restarts})
		}
	}
	d.self.Drained = d.work != nil && d.work.Closed && len(d.self.Workers) == 0
}

func (d *daemon) follow(port int) {
	w, c := d.w, d.container
	i := slices.IndexFunc(d.work.Jobs, func(job state.Job) bool { return job.Port == port })
	switch worker := c.workers[port]; {
	case worker == nil:
		if i >= 0 {
			c.workers[port] = &Worker{job: d.work.Jobs[i]}
		}
	case !worker.stopAt.IsZero():
		if !w.now.Before(worker.stopAt) {
			c.workers[port] = nil
		}
	case i < 0 || d.work.Jobs[i].Topology != worker.job.Topology || d.work.Jobs[i].Generation != worker.job.Generation:
		w.checkStop(c, worker)
		worker.stopAt = w.now.Add(w.between(0, 2*time.Second))
	case worker.pid == 0 && w.files.outages == 0 && !c.diskFull:
		w.pids++
		worker.pid = w.pids
	case worker.Crashing:
		worker.pid = 0
		worker.restarts++
	}
}

// passOnBeats does what each running topology master does.
func (w *World) passOnBeats() {
	l := w.seated().leading()
	if l == nil {
		return
	}
	for _, t := range w.placed {
		uptimes := map[int]int32{}
		for _, assigned := range t.Workers {
			worker := w.Worker(assigned.Slot)
			if worker == nil || worker.pid == 0 || worker.Silent || worker.Crashing || worker.job.Topology != t.ID || w.Container(assigned.Supervisor).paused() {
				continue
			}
			for _, task := range assigned.Tasks {
				uptimes[task] = 1
			}
		}
		if _, masterRuns := uptimes[t.Tasks(state.MasterComponent)[0]]; masterRuns {
			l.Heartbeat(t.ID, uptimes)
		}
	}
}

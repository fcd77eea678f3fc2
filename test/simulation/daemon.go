package simulation

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"strconv"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/appmaster"
	"github.com/jstorm-yarn/jstorm-yarn/internal/blobs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormconf"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkconn"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/election"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/leader"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/topology"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

const (
	// TaskTimeout is how long a task may be silent.
	TaskTimeout = 8 * time.Second
	sweepPeriod = 20 * time.Second
)

var (
	nimbusSize  = yarnclient.Resource{MemoryMiB: 1024, VCores: 1}
	clusterConf = stock.Overlay(stormconf.Tuned(), stock.Conf{
		"worker.memory.size": int64(512 << 20), "worker.cpu.slot.num": int64(1),
		"nimbus.task.timeout.secs": int64(TaskTimeout.Seconds()), "nimbus.task.launch.secs": int64(2 * TaskTimeout.Seconds()),
	})
)

// daemon is one process, wired as package daemon wires the real one.
type daemon struct {
	w         *World
	container *Container
	conn      *conn
	store     *zkstate.Store
	// A dead daemon runs on to the end of its step, but none of its calls do anything.
	dead, stalled bool

	self, announced state.Daemon
	announcedOn     zkconn.Link

	candidate *nimbus.Candidate
	// lifeline is the leader that it watches, which leads in lifelineEpoch.
	lifeline      *daemon
	lifelineEpoch int32
	nextSweep     time.Time
	// serving is the user's call that it is in.
	serving *call

	master   *appmaster.Master
	yarn     *yarnClient
	launches []func()

	// work is nil until a supervisor has read some.
	work *state.Work
}

func newDaemon(c *Container) *daemon {
	w := c.w
	d := &daemon{w: w, container: c}
	d.conn = w.zk.connect(d)
	d.store = zkstate.New(d.conn, root, "")
	d.self = state.Daemon{Container: c.ID, Application: application, Role: c.Role, Host: c.Host, Release: c.Release, Started: w.now}
	if c.Role == state.Supervisor {
		d.self.Capacity, d.self.Ports = c.capacity(), c.ports()
		return d
	}
	d.candidate = &nimbus.Candidate{
		Election: election.Candidate{Store: d.store, Self: state.Leader{Container: c.ID, Application: application}, Record: d.record},
		Leading: leader.Config{
			Store: d.store, Blobs: blobs.Dir{Files: w.files, Path: blobDir}, Conf: clusterConf, Spec: w.spec, Container: c.ID,
			Validate: func(topology.Action, *state.Topology, stock.Conf) error { return nil },
			Notify:   func(topology.Action, *state.Topology) {},
			Wake:     func() {}, Sweep: func() { d.nextSweep = w.now },
			FailAttempt: w.YARN.failAttempt, Now: w.Now, Record: d.record,
		},
	}
	if c.Role == state.Master {
		d.becomeMaster()
	}
	return d
}

func (d *daemon) becomeMaster() {
	w, c := d.w, d.container
	attempt := yarnclient.ContainerID(c.ID).Attempt()
	journal := appmaster.ReadJournal(c.journal, yarnclient.MasterSession{Attempt: attempt})
	d.yarn = &yarnClient{y: w.YARN, owner: d, attempt: attempt.Number(), session: journal.Session}
	d.master = appmaster.New(appmaster.Config{
		YARN: d.yarn, Nodes: d.yarn.nodes, Store: d.store, Journal: journal,
		Save: func(data []byte) error {
			if !d.dead {
				c.journal = data
			}
			return nil
		},
		Self: state.Container{ID: c.ID, Role: state.Master, Host: c.Host, Seen: true}, StandbySize: nimbusSize,
		Launch: func(role state.Role, grant yarnclient.Resource) yarnclient.LaunchContext {
			return yarnclient.LaunchContext{Env: map[string]string{"role": string(role), "release": d.self.Release, "vcores": strconv.Itoa(grant.VCores)}}
		},
		Patience: w.spec.Timeouts.Container, Go: func(launch func()) { d.launches = append(d.launches, launch) },
		Record: d.record, Log: slog.New(slog.DiscardHandler),
	}, w.now)
}

func (d *daemon) record(e state.Event) {
	if !d.dead {
		d.w.note("%s: %s: %s", d.container.ID, e.Subject, e.Message)
		d.w.checkDrained(e)
	}
}

func (d *daemon) awake() bool { return d != nil && !d.dead && !d.stalled && !d.container.paused() }

// leading is nil unless the daemon can take a call and believes that it leads.
func (d *daemon) leading() *leader.Leader {
	if !d.awake() || d.candidate == nil {
		return nil
	}
	l, _ := d.candidate.Leader()
	return l
}

// call is every call that changes another server. Until flaky, a Nimbus may die
// on either side of it, lose the request or the reply, or stall while the rest
// of the world runs on.
func (d *daemon) call(what string, flaky time.Time, unanswered error, do func() error) error {
	w := d.w
	if d.dead {
		return unanswered
	}
	if d.candidate == nil || !w.now.Before(flaky) || !w.oneIn(3) {
		return do()
	}
	mishap := pick(w, "loses the request of", "loses the reply to", "loses the reply to", "dies before", "dies after", "stalls before")
	w.note("FAULT %s %s %s", d.container.ID, mishap, what)
	switch mishap {
	case "stalls before":
		d.stalled = true
		w.Run(w.between(0, 2*w.spec.Timeouts.Session))
		if d.stalled = false; d.dead {
			return unanswered
		}
		if d.yarn != nil {
			d.yarn.inStep = 0
		}
		w.zk.tick()
		return do()
	case "loses the reply to":
		_ = do()
	case "dies after":
		_ = do()
		fallthrough
	case "dies before":
		d.container.KillDaemon()
	}
	return unanswered
}

func (d *daemon) step() {
	d.followRollout()
	if d.candidate == nil {
		d.supervise()
	}
	d.announce()
	if d.master != nil {
		d.stepMaster()
	}
	if d.candidate != nil {
		d.stepNimbus()
	}
}

func (d *daemon) announce() {
	link, err := d.conn.Link()
	if err == nil && (link != d.announcedOn || !reflect.DeepEqual(&d.self, &d.announced)) && d.store.Register(d.self) == nil {
		d.announced, d.announcedOn = d.self, link
	}
}

func (d *daemon) followRollout() {
	wanted, err := d.store.Wanted()
	c, r := d.container, wanted.Rollout
	switch {
	case err != nil || d.w.files.outages > 0 || r.Serial == d.self.RefusedSerial || !r.Calls(c.ID, c.Release):
	case d.w.refusers[r.Release.ID()] == c.Role:
		d.self.RefusedSerial, d.self.Refusal = r.Serial, "it cannot start"
	default:
		c.Release = r.Release.ID()
		d.w.note("%s hands over to release %s", c.ID, c.Release)
		d.conn.expire()
		c.KillDaemon()
	}
}

func (d *daemon) stepMaster() {
	launches := d.launches
	d.launches = nil
	for _, launch := range launches {
		launch()
	}
	if _, err := d.conn.Link(); err != nil || d.conn.stale != nil {
		d.yarn.inStep = 0
	}
	_, err := d.master.Step(context.Background(), d.w.now)
	switch {
	case d.dead:
	case errors.Is(err, appmaster.ErrDone):
		d.w.note("%s retires: %v", d.container.ID, err)
		d.conn.expire()
		d.container.End(yarnclient.ExitSuccess)
	case d.yarn.inStep > 1 && !d.w.now.Before(d.w.flakyZooKeeper):
		d.w.checkAsks()
	}
}

func (d *daemon) stepNimbus() {
	// A dead process refuses connections only while its host is up.
	if l := d.lifeline; l != nil && l.dead && !d.w.YARN.nodeOf(l.container.Host).down {
		d.candidate.Election.HolderDied(d.lifelineEpoch)
	}
	seat, _, _ := d.candidate.Step() // an error ends the term, and the next step stands again
	if seat.Taken() && seat.Epoch != d.lifelineEpoch {
		d.lifeline, d.lifelineEpoch = nil, seat.Epoch
		if holder := d.w.Container(seat.Holder.Container); holder != nil && holder != d.container {
			d.lifeline = holder.daemon
		}
	}
	if l := d.leading(); l != nil && !d.w.now.Before(d.nextSweep) {
		d.nextSweep = d.w.now.Add(sweepPeriod)
		_, _ = l.SweepZnodes(), l.SweepBlobs() // the next sweep makes up for a failure
		d.w.checkBlobsKept()
	}
}

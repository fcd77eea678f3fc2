// Package appmaster makes the containers that a cluster holds match the ones
// that it wants. Start-up, loss, resize and takeover are one code path: each
// step compares the two, and tells YARN the difference.
package appmaster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/hbdir"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkconn"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

const (
	// YARN tells a master of grants and exits only when it calls.
	eagerPeriod = 20 * time.Millisecond
	idlePeriod  = 200 * time.Millisecond
	// eagerFor is how long after an ask its grant is awaited eagerly.
	eagerFor    = 10 * time.Second
	callTimeout = 10 * time.Second
	// stopPatience is how long a stop waits for workers to close their tasks.
	stopPatience = 15 * time.Second
)

// ErrDone means that this master has no more to do, for the reason that wraps it.
var ErrDone = errors.New("the application master is done")

// YARN is the ResourceManager and the NodeManagers, as a master sees them.
type YARN interface {
	Register(context.Context, yarnclient.Registration) (yarnclient.Registered, error)
	Allocate(context.Context, yarnclient.AllocateRequest) (yarnclient.AllocateReply, error)
	Start(context.Context, yarnclient.Container, yarnclient.LaunchContext) error
	Finish(ctx context.Context, succeeded bool, diagnostics string) error
	Session() yarnclient.MasterSession
}

// Config connects a master to its surroundings.
type Config struct {
	YARN  YARN
	Nodes func(context.Context) ([]yarnclient.Node, error)
	Store *zkstate.Store
	// Journal is what an earlier daemon of this container saved, if anything.
	Journal Journal
	Save    func([]byte) error

	Self         state.Container
	Registration yarnclient.Registration
	StandbySize  yarnclient.Resource
	// NodeHeartbeat is how often a node calls the ResourceManager, which grants only then.
	NodeHeartbeat time.Duration
	Launch        func(state.Role, yarnclient.Resource) yarnclient.LaunchContext
	// Patience is how long a daemon may be absent before it is replaced.
	Patience time.Duration
	// Go runs a launch in the background.
	Go     func(func())
	Record state.Recorder
	Log    *slog.Logger
}

// Master is one attempt's application master. Only one goroutine may use it.
type Master struct {
	config  Config
	planner planner
	link    zkconn.Link
	// launching holds a channel for each launch under way.
	launching map[yarnclient.ContainerID]chan error
	stopBy    time.Time
	lastError string
}

// maxLaunches bounds the connections that a large start opens at once.
const maxLaunches = 100

// New makes a master, or resumes the one in the journal.
func New(config Config, now time.Time) *Master {
	l := config.Journal.Ledger
	if l == nil {
		l = &ledger{Since: now}
	} else if l.InFlight == nil {
		// If the last heartbeat went unrecorded, YARN ignores the next one's body.
		l.InFlight = &yarnclient.AllocateRequest{}
	}
	l.record = config.Record
	return &Master{
		config: config, launching: map[yarnclient.ContainerID]chan error{},
		planner: planner{
			ledger: l, self: config.Self, standbySize: config.StandbySize, nodeHeartbeat: config.NodeHeartbeat, patience: config.Patience,
			silent: map[string]time.Time{},
			mayHaveWork: func(id yarnclient.ContainerID) bool {
				_, err := config.Store.Work(string(id))
				return !errors.Is(err, zkstate.ErrNoWork)
			},
		},
	}
}

// Run steps until ctx ends or the master is done. It never unregisters because
// ctx ends: YARN then starts another attempt, which adopts the containers.
func (m *Master) Run(ctx context.Context, changes <-chan struct{}, turn func()) error {
	for {
		turn()
		wait, err := m.Step(ctx, time.Now())
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-changes:
		case <-time.After(wait):
		}
	}
}

// Step plans, calls YARN once and publishes the fleet. It returns the time until
// the next step, and no error but ErrDone.
func (m *Master) Step(ctx context.Context, now time.Time) (time.Duration, error) {
	callCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	l := m.planner.ledger
	m.collectLaunches(now)
	err := m.register(callCtx)
	if err == nil {
		err = m.plan(callCtx, now)
	}
	if err == nil {
		err = m.heartbeat(callCtx, now)
	}
	if err := m.handle(err, now); err != nil {
		return 0, err
	}
	m.launch(ctx)
	if l.Inherited {
		attempt := m.self().Attempt()
		if err := m.config.Store.PublishFleet(l.fleet(m.config.Self, attempt)); errors.Is(err, zkstate.ErrSuperseded) {
			return 0, fmt.Errorf("%w: %w", ErrDone, err)
		}
	}
	if err == nil && m.expectsNews(now) {
		return eagerPeriod, nil
	}
	return idlePeriod, nil
}

func (m *Master) self() yarnclient.ContainerID { return yarnclient.ContainerID(m.config.Self.ID) }

func (m *Master) expectsNews(now time.Time) bool {
	l := m.planner.ledger
	for _, a := range l.Asks {
		if now.Sub(a.Since) < eagerFor {
			return true
		}
	}
	return len(l.Outbox.Release) > 0
}

func (m *Master) register(ctx context.Context) error {
	l := m.planner.ledger
	if l.Registered {
		return nil
	}
	registered, err := m.config.YARN.Register(ctx, m.config.Registration)
	if err != nil && !errors.Is(err, yarnclient.ErrAlreadyRegistered) {
		return err
	}
	l.Registered, l.CountsVCores = true, l.CountsVCores || registered.CountsVCores
	l.adopt(registered.Survivors, m.self())
	m.save()
	return nil
}

// plan decides nothing while ZooKeeper is away, and afterwards gives every
// daemon its full time to come back.
func (m *Master) plan(ctx context.Context, now time.Time) error {
	link, _ := m.config.Store.Link()
	observed, err := m.config.Store.Observe()
	if link != m.link || err != nil || m.planner.absent == nil {
		m.link, m.planner.absent = link, map[yarnclient.ContainerID]*hbdir.Silence[bool]{}
	}
	switch {
	case err != nil:
		return nil //nolint:nilerr // the heartbeat to YARN must go on
	case observed.Wanted.Application != string(m.self().Attempt().Application()):
		return m.finish(ctx, "the cluster was started again as "+observed.Wanted.Application)
	case observed.Wanted.Stopping:
		return m.stop(ctx, observed, now)
	}
	m.planner.nodes = sync.OnceValue(func() []yarnclient.Node {
		nodes, _ := m.config.Nodes(ctx) // without them, YARN chooses the hosts
		return nodes
	})
	m.planner.plan(observed, now)
	return nil
}

func (m *Master) stop(ctx context.Context, observed state.Observed, now time.Time) error {
	if m.stopBy.IsZero() {
		m.stopBy = now.Add(stopPatience)
	}
	for _, d := range observed.Daemons {
		if len(d.Workers) > 0 && now.Before(m.stopBy) {
			return nil
		}
	}
	return m.finish(ctx, "stopped by its owner")
}

func (m *Master) finish(ctx context.Context, why string) error {
	if err := m.config.YARN.Finish(ctx, true, why); err != nil {
		return err
	}
	return fmt.Errorf("%w: %s", ErrDone, why)
}

func (m *Master) heartbeat(ctx context.Context, now time.Time) error {
	l := m.planner.ledger
	if l.InFlight == nil {
		request := l.Outbox
		l.InFlight, l.Outbox = &request, yarnclient.AllocateRequest{}
		if len(request.Asks)+len(request.Release)+len(request.Avoid)+len(request.Readmit) > 0 {
			m.save()
		}
	}
	reply, err := m.config.YARN.Allocate(ctx, *l.InFlight)
	if err != nil {
		return err
	}
	l.apply(reply, m.self(), now)
	m.save()
	return nil
}

// handle sorts a failure by what must happen next.
func (m *Master) handle(err error, now time.Time) error {
	l := m.planner.ledger
	switch {
	case errors.Is(err, ErrDone):
		return err
	case errors.Is(err, yarnclient.ErrAttemptOver):
		return fmt.Errorf("%w: %w", ErrDone, err)
	case errors.Is(err, yarnclient.ErrNotRegistered):
		m.config.Record.Say(state.ClusterEvent, m.config.Self.ID, "the ResourceManager has restarted or failed over; registering again")
		l.resync()
		m.save()
	case errors.Is(err, yarnclient.ErrInvalidAsk) && l.InFlight != nil:
		m.config.Record.Say(state.ClusterEvent, m.config.Self.ID, "YARN refused to grant a container: %v", err)
		l.refused(err, now)
	case err != nil && err.Error() != m.lastError:
		m.config.Log.Warn("cannot reach the ResourceManager; trying again", "error", err)
	}
	if m.lastError = ""; err != nil {
		m.lastError = err.Error()
	}
	return nil
}

func (m *Master) launch(ctx context.Context) {
	for _, h := range m.planner.Held {
		if h.Started || m.launching[h.ID] != nil || len(m.launching) >= maxLaunches {
			continue
		}
		result, c, launch := make(chan error, 1), h.Container, m.config.Launch(h.Role, h.Resource)
		m.launching[h.ID] = result
		m.config.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, callTimeout)
			defer cancel()
			result <- m.config.YARN.Start(ctx, c, launch)
		})
	}
}

func (m *Master) collectLaunches(now time.Time) {
	l := m.planner.ledger
	results := map[yarnclient.ContainerID]error{}
	for id, result := range m.launching {
		if len(result) > 0 {
			results[id] = <-result
			delete(m.launching, id)
		}
	}
	for _, h := range append([]*held(nil), l.Held...) {
		switch err, done := results[h.ID]; {
		case !done:
		case err == nil || h.Seen:
			h.Started = true
		case errors.Is(err, yarnclient.ErrUnavailable) && now.Sub(h.Granted) < m.config.Patience:
			// It may be running, and be given work at any moment. A launch is safe to repeat.
		default:
			l.release(h, "it could not be started: "+err.Error(), true)
			l.blame(h, now)
		}
	}
}

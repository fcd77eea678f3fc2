package daemon

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
)

const (
	retryPeriod = time.Second
	// maxEventLength keeps a failure's text from filling ZooKeeper.
	maxEventLength = 2000
)

// presence keeps a daemon registered and stores its events, so that the loops
// that produce either never wait for ZooKeeper.
type presence struct {
	store       *zkstate.Store
	application string
	log         *slog.Logger
	self        atomic.Pointer[state.Daemon]
	refusal     atomic.Pointer[refusal]
	// registered is closed after the first registration.
	registered chan struct{}
	changed    chan struct{}
	events     chan state.Event
}

type refusal struct {
	serial int
	why    string
}

func newPresence(store *zkstate.Store, application string, log *slog.Logger) *presence {
	return &presence{
		store: store, application: application, log: log,
		registered: make(chan struct{}), changed: make(chan struct{}, 1), events: make(chan state.Event, zkstate.KeptEvents),
	}
}

// announce sets what the daemon says of itself.
func (p *presence) announce(self state.Daemon) {
	p.self.Store(&self)
	p.wake()
}

// refuse says why the daemon cannot run the release of a rollout.
func (p *presence) refuse(serial int, why string) {
	p.refusal.Store(&refusal{serial, why})
	p.wake()
}

func (p *presence) register(self state.Daemon) error {
	if r := p.refusal.Load(); r != nil {
		self.RefusedSerial, self.Refusal = r.serial, r.why
	}
	return p.store.Register(self)
}

func (p *presence) wake() {
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

func (p *presence) recorder() state.Recorder {
	return func(event state.Event) {
		p.log.Info(event.Message, string(event.Kind), event.Subject)
		event.Time, event.Message = time.Now(), event.Message[:min(len(event.Message), maxEventLength)]
		select {
		case p.events <- event:
		default: // the log has it
		}
	}
}

// run returns errSuperseded once another application owns the cluster.
func (p *presence) run(ctx context.Context, changes <-chan struct{}) error {
	var unsent *state.Event
	markRegistered := sync.OnceFunc(func() { close(p.registered) })
	for {
		wanted, err := p.store.Wanted()
		if err == nil && wanted.Application != p.application {
			return errSuperseded
		}
		if self := p.self.Load(); err == nil && self != nil {
			if err = p.register(*self); err == nil {
				markRegistered()
			}
		}
		if err == nil && unsent != nil {
			if err = p.store.Append(*unsent); err == nil {
				unsent = nil
			}
		}
		events, retry := p.events, (<-chan time.Time)(nil)
		if err != nil {
			events, retry = nil, time.After(retryPeriod)
		}
		select {
		case <-ctx.Done():
			return nil
		case event := <-events:
			unsent = &event
		case <-retry:
		case <-changes:
		case <-p.changed:
		}
	}
}

// Package leader is what Nimbus does during one term: it takes requests, places
// workers, and keeps every topology whole as supervisors come and go.
//
// Its memory is a copy of what ZooKeeper holds. Each change is stored first and
// applied after, and a write that fails ends the term, so the two never differ.
package leader

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/hbdir"
	"github.com/jstorm-yarn/jstorm-yarn/internal/blobs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/spec"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/scheduler"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/topology"
)

// Config is what stays the same from term to term.
type Config struct {
	Store *zkstate.Store
	Blobs blobs.Dir
	// Conf is the cluster's, with the runtime's defaults.
	Conf stock.Conf
	Spec spec.Spec
	// VirtualRatio is YARN's limit on virtual memory, or zero for none.
	VirtualRatio float64
	// Container is this Nimbus's own.
	Container string
	// Validate may refuse a topology, and Notify hears of each action taken.
	Validate func(action topology.Action, t *state.Topology, conf stock.Conf) error
	Notify   func(action topology.Action, t *state.Topology)
	// FailAttempt has YARN replace a lost application master. It must not block.
	FailAttempt func(attempt string)
	// Wake asks for a Reconcile, and Sweep for a SweepBlobs. Neither may block.
	Wake, Sweep func()
	Now         func() time.Time
	Record      state.Recorder
}

// Leader is safe for concurrent use.
type Leader struct {
	config Config
	term   *zkstate.Term
	began  time.Time
	ledger *blobs.Ledger
	beats  taskBeats
	view   atomic.Pointer[View]
	serial atomic.Int32

	// writing orders the changes to topologies. It is held across a ZooKeeper write,
	// and never across HDFS, YARN or a hook. Readers use the view and take no lock.
	writing  sync.Mutex
	requests []string

	// planning guards the fields below, and is taken before writing. Reading the
	// supervisors and rehearsing a submit or a resize take this alone, so that no kill waits.
	planning sync.Mutex
	roster   roster
	// offered keeps the offers from one placement to the next, or is nil.
	offered []scheduler.Offer
	absent  map[string]*hbdir.Silence[bool]
	// retired holds the last placement of killed topologies, by name.
	retired map[string][]state.Worker
	sizing  sizing
	// failedAttempt is when YARN was last asked to replace the master.
	failedAttempt time.Time
}

// Begin takes over from whatever earlier leaders stored. Every supervisor and
// task starts with its full time to be heard from.
func Begin(config Config, term *zkstate.Term) (*Leader, error) {
	stored, err := config.Store.Load()
	if err != nil {
		return nil, err
	}
	if err := term.Repair(stored.Topologies); err != nil {
		return nil, err
	}
	l := &Leader{
		config: config, term: term, began: config.Now(), requests: stored.Requests,
		roster: newRoster(stored), absent: map[string]*hbdir.Silence[bool]{}, retired: map[string][]state.Worker{},
	}
	view := &View{
		Topologies: stored.Topologies, Unreadable: stored.Unreadable, Blobs: stored.Blobs, Blacklist: stored.Blacklist,
		Replaced: make(chan struct{}), names: map[string]*state.Topology{}, partial: stored.Partial,
	}
	for _, t := range stored.Topologies {
		view.names[t.Name] = t
	}
	for _, id := range slices.Sorted(maps.Keys(stored.Unreadable)) {
		config.Record.Say(state.TopologyEvent, topology.NameOf(id), "left as it runs, and not managed: %v", stored.Unreadable[id])
	}
	view.sort()
	l.view.Store(view)
	l.ledger = blobs.NewLedger(config.Blobs, term.Epoch, view.usedBlobs())
	return l, l.observe()
}

// Over reports whether the term has ended.
func (l *Leader) Over() bool { return l.term.Over() }

// Ended is closed when the term ends.
func (l *Leader) Ended() <-chan struct{} { return l.term.Ended() }

// View returns the present view.
func (l *Leader) View() *View { return l.view.Load() }

// SweepBlobs deletes the blobs that nothing uses.
func (l *Leader) SweepBlobs() error {
	return l.ledger.Sweep(func() ([]state.Blob, bool) {
		view := l.View()
		return view.usedBlobs(), !view.partial && !l.Over()
	})
}

// SweepZnodes deletes old events, expired task errors, and the errors of
// topologies that are gone.
func (l *Leader) SweepZnodes() error {
	now := l.config.Now().Unix()
	for id := range l.View().Topologies {
		// They are shown for a day after they have stopped counting as current.
		const grace = 24 * 60 * 60
		if err := l.term.ExpireErrors(id, func(e stock.TaskError) bool { return e.TimeSecs+int64(e.DurationSecs)+grace < now }); err != nil {
			return err
		}
	}
	err := l.term.SweepErrors(func(id string) bool {
		if l.View().Topologies[id] != nil {
			return true
		}
		// Under the lock, a submit's znodes and its place in the view go together.
		l.writing.Lock()
		defer l.writing.Unlock()
		return l.View().Topologies[id] != nil || l.View().Unreadable[id] != nil
	})
	if err != nil {
		return err
	}
	return l.term.TrimEvents()
}

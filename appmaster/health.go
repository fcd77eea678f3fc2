package appmaster

import (
	"slices"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/backoff"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

const (
	// A host with faultsToAvoid failures within avoidFor is avoided for as long.
	faultsToAvoid = 3
	avoidFor      = 10 * time.Minute
)

var askBackoff = backoff.Policy{Free: 3, First: 500 * time.Millisecond, Max: 30 * time.Second}

// health tracks failures, to steer asks away from bad nodes and to slow them
// when containers fail everywhere.
type health struct {
	Nodes   int
	Faults  []fault
	Avoided []state.AvoidedHost
	// Stillborn counts the containers in a row whose daemon never came up.
	Stillborn int
	NotBefore time.Time
}

type fault struct {
	Host string
	Time time.Time
}

func (h *health) avoids(host string) bool {
	return slices.ContainsFunc(h.Avoided, func(a state.AvoidedHost) bool { return a.Host == host })
}

func (l *ledger) blame(failed *held, now time.Time) {
	h := &l.Health
	if !failed.Seen {
		h.Stillborn++
		h.NotBefore = now.Add(askBackoff.After(h.Stillborn))
	}
	h.Faults = slices.DeleteFunc(append(h.Faults, fault{failed.Host, now}), func(f fault) bool { return now.Sub(f.Time) > avoidFor })
	count := 0
	for _, f := range h.Faults {
		if f.Host == failed.Host {
			count++
		}
	}
	// If over half of the nodes fail, the fault is more likely ours than theirs.
	if count < faultsToAvoid || h.avoids(failed.Host) || len(h.Avoided) >= h.Nodes/2 {
		return
	}
	h.Avoided = append(h.Avoided, state.AvoidedHost{Host: failed.Host, Until: now.Add(avoidFor)})
	l.Outbox.Avoid = append(l.Outbox.Avoid, failed.Host)
	l.record.Say(state.ClusterEvent, failed.Host, "avoiding this node for %s, because %d containers have failed on it", avoidFor, count)
}

// starvedAfter is how long an ask waits before a suspect node beats none.
const starvedAfter = 30 * time.Second

func (l *ledger) readmit(now time.Time) {
	starved := slices.ContainsFunc(l.Asks, func(a ask) bool { return now.Sub(a.Since) > starvedAfter })
	l.Health.Avoided = slices.DeleteFunc(l.Health.Avoided, func(a state.AvoidedHost) bool {
		if now.Before(a.Until) && !starved {
			return false
		}
		l.Outbox.Readmit = append(l.Outbox.Readmit, a.Host)
		l.record.Say(state.ClusterEvent, a.Host, "no longer avoiding this node")
		return true
	})
}

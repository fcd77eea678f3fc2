// Package election makes one Nimbus the leader, through ZooKeeper.
//
// Every write of a leader checks its epoch, so deposing one is always safe. A
// candidate therefore takes over as soon as it knows that the leader's process
// is dead, without waiting for that leader's ZooKeeper session to end.
package election

import (
	"errors"
	"fmt"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkconn"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
)

// Courtesy is how long a restarted leader leaves the seat to a standby, which
// has not just crashed.
const Courtesy = 300 * time.Millisecond

// Candidate is one Nimbus's part in the election. Only one goroutine may use it.
type Candidate struct {
	Store  *zkstate.Store
	Self   state.Leader
	Record state.Recorder

	term *zkstate.Term
	link zkconn.Link
	// deadEpoch is that of a holder whose process is known to be gone.
	deadEpoch int32
	notBefore time.Time
	// last is the latest holder that was seen, to word the next election's cause.
	last state.Leader
}

// HolderDied reports that the leader of an epoch no longer runs.
func (c *Candidate) HolderDied(epoch int32) { c.deadEpoch = epoch }

// Step returns this candidate's term, or nil while it does not lead, and the
// seat as it last saw it. Call it after each change in ZooKeeper, and again
// within Courtesy while the seat is empty.
//
// Any break in the connection ends a term. The same candidate usually begins
// the next one, and so comes out of every outage as a fresh leader would.
func (c *Candidate) Step(now time.Time) (*zkstate.Term, zkstate.Seat) {
	link, linkErr := c.Store.Link()
	seat, seatErr := c.Store.Seat()
	wanted, wantedErr := c.Store.Wanted()
	sound := errors.Join(linkErr, seatErr, wantedErr) == nil && wanted.Application == c.Self.Application
	if c.term != nil && (!sound || c.term.Over() || link != c.link || seat.Epoch != c.term.Epoch || seat.Session != link.Session) {
		c.term.End()
		c.term = nil
	}
	if c.term != nil || !sound {
		return c.term, seat
	}
	if seat.Taken() {
		c.last = seat.Holder
	}
	if seat.Taken() && seat.Holder.Container == c.Self.Container && seat.Session != link.Session && c.hasRivals() {
		if c.Store.Vacate(seat) == nil {
			c.notBefore = now.Add(Courtesy)
		}
		return nil, zkstate.Seat{}
	}
	if cause := c.opening(seat, link); cause != "" && !now.Before(c.notBefore) {
		// A claim that fails is tried again after the change that made it fail.
		if c.term, _ = c.Store.Claim(seat, c.Self); c.term != nil {
			c.link, c.last = link, c.Self
			c.Record.Say(state.ElectionEvent, c.Self.Container, "leads in epoch %d, because %s", c.term.Epoch, cause)
		}
	}
	return c.term, seat
}

// opening says why the seat may be claimed, or nothing if it may not.
func (c *Candidate) opening(seat zkstate.Seat, link zkconn.Link) string {
	holder := seat.Holder.Container
	switch {
	case !seat.Taken() && c.last.Container == "":
		return "there was no leader"
	case !seat.Taken():
		return fmt.Sprintf("the leader %s lost or closed its ZooKeeper session", c.last.Container)
	case seat.Session == link.Session:
		return "its last term was cut short by trouble with ZooKeeper"
	case holder == c.Self.Container:
		return "its earlier daemon, the leader, has died"
	case seat.Holder.Application != c.Self.Application:
		return "the leader belonged to an earlier start of the cluster"
	case seat.Epoch == c.deadEpoch:
		return fmt.Sprintf("the process of the leader %s has died", holder)
	}
	fleet, _ := c.Store.Fleet(c.Self.Application) // an unread fleet names no exit
	if ended, ok := fleet.EndOf(holder); ok {
		return fmt.Sprintf("the container of the leader %s has ended: %s", holder, ended.Cause)
	}
	return ""
}

func (c *Candidate) hasRivals() bool {
	observed, _ := c.Store.Observe()
	for id, d := range observed.Daemons {
		if d.Role != state.Supervisor && id != c.Self.Container {
			return true
		}
	}
	return false
}

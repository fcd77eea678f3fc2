package nimbus

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/election"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/leader"
)

// Candidate stands for election, and leads when it wins.
type Candidate struct {
	Election election.Candidate
	Leading  leader.Config

	// stepping is held while the election is stepped and a term is begun.
	stepping sync.RWMutex
	current  atomic.Pointer[leader.Leader]
}

// Step does one round of whatever is due. It returns the seat as last seen, and
// the time until the next step. Only one goroutine may call it.
func (c *Candidate) Step() (zkstate.Seat, time.Duration, error) {
	l, seat, err := c.elect()
	if l == nil || err != nil {
		return seat, election.Courtesy, err
	}
	wait, err := l.Reconcile()
	return seat, wait, err
}

func (c *Candidate) elect() (*leader.Leader, zkstate.Seat, error) {
	c.stepping.Lock()
	defer c.stepping.Unlock()
	term, seat := c.Election.Step(c.Leading.Now())
	if l := c.current.Load(); l != nil && !l.Over() {
		return l, seat, nil
	}
	c.current.Store(nil)
	if term == nil {
		return nil, seat, nil
	}
	l, err := leader.Begin(c.Leading, term)
	if err != nil {
		term.End()
		return nil, seat, err
	}
	c.current.Store(l)
	c.Leading.Sweep()
	return l, seat, nil
}

// Leader returns the present term's leader. Clients find a winner's address
// before it has read the state, so a call that comes then waits for it.
func (c *Candidate) Leader() (*leader.Leader, error) {
	l := c.current.Load()
	if l == nil || l.Over() {
		c.stepping.RLock()
		l = c.current.Load()
		c.stepping.RUnlock()
	}
	if l == nil || l.Over() {
		return nil, zkstate.ErrTermOver
	}
	return l, nil
}

package zkstate

import (
	"errors"

	"github.com/go-zookeeper/zk"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

// Seat is the state of the leadership.
type Seat struct {
	// Epoch rises whenever the seat is claimed or vacated.
	Epoch int32
	// Session is the holder's ZooKeeper session, or zero if the seat is empty.
	Session int64
	Holder  state.Leader
}

// Taken reports whether some Nimbus holds the seat.
func (s Seat) Taken() bool { return s.Session != 0 }

// Seat reads, and watches, the leadership.
func (s *Store) Seat() (Seat, error) {
	// The epoch is read first, so a claim that rests on a stale holder fails.
	epoch, err := s.conn.Watch(s.root + epochPath)
	if err != nil {
		return Seat{}, err
	}
	holder, node, err := read[state.Leader](s.conn.Watch, s.root+leaderPath)
	if node == nil {
		return Seat{Epoch: epoch.Version}, ignore(err, zk.ErrNoNode)
	}
	return Seat{Epoch: epoch.Version, Session: node.Owner, Holder: holder}, nil
}

// ErrSeatChanged means that the seat is no longer as the caller saw it.
var ErrSeatChanged = errors.New("the leadership has changed")

// Claim takes the seat as it was seen, deposing its holder if there is one.
func (s *Store) Claim(seen Seat, self state.Leader) (*Term, error) {
	err := s.changeSeat(seen,
		s.createEphemeral(leaderPath, state.Encode(self), s.private),
		s.createEphemeral(nimbusAddressPath, []byte(self.Address), s.public))
	if err != nil {
		return nil, err
	}
	return &Term{store: s, Epoch: seen.Epoch + 1, ended: make(chan struct{})}, nil
}

// Vacate deposes the holder and leaves the seat to the others.
func (s *Store) Vacate(seen Seat) error { return s.changeSeat(seen) }

func (s *Store) changeSeat(seen Seat, then ...any) error {
	ops := []any{s.set(epochPath, nil, seen.Epoch)}
	// Looked at one by one, since an operator may have deleted either.
	for _, path := range []string{leaderPath, nimbusAddressPath} {
		if _, err := s.conn.Watch(s.root + path); err == nil {
			ops = append(ops, s.remove(path))
		} else if !errors.Is(err, zk.ErrNoNode) {
			return err
		}
	}
	err := s.conn.Multi(append(ops, then...)...)
	if errors.Is(err, zk.ErrBadVersion) || errors.Is(err, zk.ErrNoNode) || errors.Is(err, zk.ErrNodeExists) {
		return ErrSeatChanged
	}
	return err
}

package hbdir

import "time"

// maxStep is the most silence that one observation can add.
const maxStep = 2 * Period

// Silence measures for how long a sign of life has stayed the same. Only time
// during which the observer itself was running counts, so that processes that
// were paused together do not take each other for dead.
type Silence[T comparable] struct {
	sign     T
	observed time.Time
	total    time.Duration
}

// Observe takes the present sign and returns the silence so far.
func (s *Silence[T]) Observe(sign T, now time.Time) time.Duration {
	if s.observed.IsZero() || sign != s.sign {
		s.total = 0
	} else {
		s.total += min(max(now.Sub(s.observed), 0), maxStep)
	}
	s.sign, s.observed = sign, now
	return s.total
}

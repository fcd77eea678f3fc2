// Package backoff turns a count of failures into a wait. It keeps no state and
// reads no clock, so deciders can use it.
package backoff

import "time"

// Policy doubles the wait with each failure.
type Policy struct {
	// Free is how many failures in a row cost no wait.
	Free       int
	First, Max time.Duration
}

// After is the wait that follows the given number of failures in a row.
func (p Policy) After(failures int) time.Duration {
	if failures <= p.Free {
		return 0
	}
	return min(p.First<<min(failures-p.Free-1, 20), p.Max)
}

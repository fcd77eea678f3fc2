package supervisor

import (
	"maps"
	"slices"
	"time"
)

const (
	// provenAfter is how long a worker must run on a new runtime before the next goes.
	provenAfter = 5 * time.Second
	// rollFailures is how often one may fail there before the runtime is blamed.
	rollFailures = 3
)

// roll relaunches, one at a time, the workers that an earlier release started on
// another runtime or JDK. It returns how many are left, and why it has stalled.
func (s *supervisor) roll(now time.Time) (outdated int, failure string) {
	var next *slot
	busy := false
	for _, port := range slices.Sorted(maps.Keys(s.slots)) {
		slot := s.slots[port]
		p := slot.running
		switch {
		case slot.job == nil:
			continue
		case p != nil && p.Platform != s.Platform:
			next = slot
		case !slot.rolling:
			continue
		case p != nil && p.beats.Heard() && now.Sub(p.Started) > provenAfter:
			slot.rolling = false
			continue
		case slot.failures >= rollFailures:
			failure = "a worker " + slot.lastExit
		}
		outdated++
		busy = busy || slot.rolling
	}
	if next != nil && !busy {
		next.rolling, next.failures = true, 0
		next.running.retire(now)
	}
	return outdated, failure
}

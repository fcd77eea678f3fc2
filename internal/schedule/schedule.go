// Package schedule says which of a spec's cron entries is in force, and which is
// next. It reads no clock, so a missed firing is no different from any other.
package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // nodes need nothing installed but Java

	"github.com/robfig/cron/v3"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

// Entry sets the bounds of the size each time that it fires.
type Entry struct {
	Cron string `json:"cron"`
	// TimeZone is an IANA name, or empty for UTC.
	TimeZone string `json:"timezone,omitempty"`
	state.Bounds
}

// Schedule is a list of entries. Of two that fire together, the later wins.
type Schedule []Entry

// Firing is an entry at one of its times.
type Firing struct {
	Entry
	Time time.Time `json:"time"`
}

var parser = cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)

func (e Entry) String() string { return fmt.Sprintf("%q %s", e.Cron, cmp.Or(e.TimeZone, "UTC")) }

func (e Entry) parse() (cron.Schedule, error) {
	if strings.Contains(e.Cron, "TZ=") || strings.HasPrefix(e.Cron, "@every") {
		return nil, errors.New("give times of day, and put a time zone in `timezone`")
	}
	zone, err := time.LoadLocation(e.TimeZone)
	if err != nil || zone == time.Local {
		return nil, fmt.Errorf("%q is not a time zone; give one such as Europe/Paris", e.TimeZone)
	}
	return parser.Parse("CRON_TZ=" + zone.String() + " " + e.Cron)
}

// Check says what is wrong with an entry.
func (e Entry) Check() error {
	times, err := e.parse()
	if err == nil && times.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		err = errors.New("it never fires")
	}
	if err != nil {
		return fmt.Errorf("cron %q: %w; an entry reads like \"0 8 * * MON-FRI\"", e.Cron, err)
	}
	return nil
}

// Next is the first firing after now.
func (s Schedule) Next(now time.Time) (next Firing, ok bool) {
	for _, e := range s {
		if times, err := e.parse(); err == nil {
			if at := times.Next(now); !at.IsZero() && (!ok || !at.After(next.Time)) {
				next, ok = Firing{e, at}, true
			}
		}
	}
	return next, ok
}

// lookBack covers an entry that fires only on the 29th of February.
const lookBack = 9 * 365 * 24 * time.Hour

// InForce is the last firing at or before now.
func (s Schedule) InForce(now time.Time) (last Firing, ok bool) {
	for _, e := range s {
		if times, err := e.parse(); err == nil {
			if at := lastFiring(times, now); !at.IsZero() && (!ok || !at.Before(last.Time)) {
				last, ok = Firing{e, at}, true
			}
		}
	}
	return last, ok
}

// lastFiring searches, since cron can only look forward.
func lastFiring(times cron.Schedule, now time.Time) (last time.Time) {
	for from, to := now.Add(-lookBack), now; to.Sub(from) > time.Second/2; {
		middle := from.Add(to.Sub(from) / 2)
		if at := times.Next(middle); !at.IsZero() && !at.After(now) {
			last, from = at, middle
		} else {
			to = middle
		}
	}
	return last
}

// Apply gives the size the bounds of the entry in force, unless they were set
// after it fired. It reports whether they changed hands.
func (s Schedule) Apply(size *state.Size, now time.Time) bool {
	firing, ok := s.InForce(now)
	if !ok || !firing.Time.After(size.SetAt) {
		return false
	}
	size.Bounds, size.SetBy, size.SetAt = firing.Bounds, "the schedule entry "+firing.String(), firing.Time
	return true
}

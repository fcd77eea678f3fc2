package schedule

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

func TestNothingFiresBetweenTheEntryInForceAndTheNext(t *testing.T) {
	entries := rapid.Custom(func(t *rapid.T) Entry {
		return Entry{
			Cron:     rapid.SampledFrom([]string{"* * * * * *", "*/7 * * * *", "30 2 * * *", "0 8 * * MON-FRI", "0 0 1 1 *", "@weekly"}).Draw(t, "cron"),
			TimeZone: rapid.SampledFrom([]string{"", "Europe/Paris", "America/New_York", "Asia/Kolkata"}).Draw(t, "zone"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		s := Schedule(rapid.SliceOfN(entries, 1, 3).Draw(t, "schedule"))
		now := time.UnixMilli(rapid.Int64Range(1.7e12, 2e12).Draw(t, "now"))
		last, fired := s.InForce(now)
		next, _ := s.Next(now)
		afterLast, _ := s.Next(last.Time)
		if !fired || last.Time.After(now) || !next.Time.After(now) || !afterLast.Time.Equal(next.Time) {
			t.Fatalf("at %v: in force since %v, then %v, but next %v", now, last.Time, afterLast.Time, next.Time)
		}
	})
}

func TestWhicheverCameLastSetsTheSize(t *testing.T) {
	s := Schedule{{"0 8 * * *", "Europe/Paris", state.Exactly(12)}, {"0 20 * * *", "Europe/Paris", state.Bounds{Max: 4}}}
	at := func(hour int) time.Time { return time.Date(2027, 7, 1, hour, 0, 0, 0, time.UTC) }
	size := state.Size{Bounds: state.Exactly(2)}
	if !s.Apply(&size, at(6)) || size.Bounds != state.Exactly(12) || s.Apply(&size, at(7)) {
		t.Errorf("at 8 in Paris, once: %+v", size)
	}
	size = state.Size{Bounds: state.Exactly(3), SetAt: at(9)}
	if s.Apply(&size, at(17)) {
		t.Errorf("an earlier entry overrode a resize: %+v", size)
	}
	if !s.Apply(&size, at(23)) || size.Bounds != (state.Bounds{Max: 4}) {
		t.Errorf("a later entry did not: %+v", size)
	}
}

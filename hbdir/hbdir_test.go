package hbdir

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const (
	firstSecond = 1_800_000_000
	timeout     = 6 * Period
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func names(dir string) (found []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		found = append(found, entry.Name())
	}
	return found
}

// pair is a writer and its reader. The writer names its beats by a wall clock
// that can step, and the reader measures with one that cannot.
type pair struct {
	reader Reader
	wall   int64
	now    time.Time
}

func newPair(parent string) *pair {
	return &pair{reader: Reader{Dir: filepath.Join(parent, "beats")}, wall: firstSecond, now: time.Unix(0, 1)}
}

func (p *pair) beat() error {
	p.wall++
	return Writer{p.reader.Dir}.Beat(time.Unix(p.wall, 0))
}

func (p *pair) look() time.Duration {
	p.now = p.now.Add(Period)
	return p.reader.Silent(p.now)
}

func TestTheNewestTenBeatsAreKeptAsEmptyFiles(t *testing.T) {
	p := newPair(t.TempDir())
	var want []string
	for range 25 {
		must(t, p.beat())
		want = append(want, strconv.FormatInt(p.wall, 10))
		if got := names(p.reader.Dir); !slices.Equal(got, want[max(0, len(want)-10):]) {
			t.Fatalf("after %v the directory holds %v", want, got)
		}
	}
	if data, err := os.ReadFile(filepath.Join(p.reader.Dir, want[24])); err != nil || len(data) > 0 {
		t.Errorf("a beat holds %q, %v", data, err)
	}
}

func TestOnlyANumberedFileIsABeat(t *testing.T) {
	p := newPair(t.TempDir())
	must(t, os.MkdirAll(filepath.Join(p.reader.Dir, "123"), 0o700))
	must(t, os.WriteFile(filepath.Join(p.reader.Dir, "core"), nil, 0o600))
	if p.look(); p.reader.Heard() {
		t.Error("a stray was taken for a beat")
	}
	must(t, os.WriteFile(filepath.Join(p.reader.Dir, "1800000000123"), nil, 0o600))
	if p.look(); !p.reader.Heard() {
		t.Error("a worker's beat, in milliseconds, was not heard")
	}
}

func TestSilenceCountsOnlyTimeThatTheObserverSaw(t *testing.T) {
	var silence Silence[int]
	now := time.Unix(firstSecond, 0)
	for i, step := range []struct {
		sign        int
		after, want time.Duration
	}{
		{0, 0, 0},
		{0, Period, Period},
		{0, time.Hour, 3 * Period},
		{0, -time.Hour, 3 * Period},
		{1, Period, 0},
	} {
		now = now.Add(step.after)
		if got := silence.Observe(step.sign, now); got != step.want {
			t.Errorf("step %d: silent for %v, want %v", i, got, step.want)
		}
	}
}

// mishaps befall a pair between two beats. Their errors do not matter: a stray
// cannot be made where an earlier one stands.
var mishaps = []func(*rapid.T, *pair){
	func(*rapid.T, *pair) {},
	func(t *rapid.T, p *pair) {
		if step := rapid.SampledFrom([]int64{-firstSecond + 99, -3600, -5, -2, 5, 3600, firstSecond}).Draw(t, "clock step"); p.wall+step > 0 {
			p.wall += step
		}
	},
	func(_ *rapid.T, p *pair) { p.now = p.now.Add(time.Hour) },
	func(t *rapid.T, p *pair) { _ = os.WriteFile(strayPath(t, p), []byte("x"), 0o600) },
	func(t *rapid.T, p *pair) { _ = os.MkdirAll(filepath.Join(strayPath(t, p), "inner"), 0o700) },
	func(_ *rapid.T, p *pair) { _ = os.RemoveAll(p.reader.Dir) },
	func(_ *rapid.T, p *pair) {
		_ = os.RemoveAll(p.reader.Dir)
		_ = os.WriteFile(p.reader.Dir, nil, 0o600)
	},
}

func strayPath(t *rapid.T, p *pair) string {
	strays := []string{"zzz", ".nfs1", "999", "-5", "007", "99999999999999999999", strconv.FormatInt(p.wall+1, 10)}
	return filepath.Join(p.reader.Dir, rapid.SampledFrom(strays).Draw(t, "stray"))
}

func suffer(t *rapid.T, p *pair) { mishaps[rapid.IntRange(0, len(mishaps)-1).Draw(t, "mishap")](t, p) }

// fallsSilent checks that a peer that has stopped is found out on time.
func fallsSilent(t rapid.TB, p *pair) {
	t.Helper()
	p.look()
	for range timeout/Period - 1 {
		p.look()
	}
	if silent := p.look(); silent < timeout {
		t.Fatalf("a peer that stopped %v ago counts as silent for %v", timeout, silent)
	}
}

func TestOnlyAStoppedPeerIsSilent(t *testing.T) {
	parent := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		p := newPair(parent)
		must(t, os.RemoveAll(p.reader.Dir))
		for range rapid.IntRange(0, 15).Draw(t, "beats") {
			suffer(t, p)
			must(t, p.beat())
			if silent := p.look(); silent >= timeout {
				t.Fatalf("a beating peer counts as silent for %v", silent)
			}
			// A stock reader takes the name that sorts last.
			if found := names(p.reader.Dir); len(found) > keptBeats || slices.Max(found) != strconv.FormatInt(p.wall, 10) {
				t.Fatalf("at %d the directory holds %v", p.wall, found)
			}
		}
		suffer(t, p)
		fallsSilent(t, p)
	})
}

//go:build services

package hbdir

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stock/stocktest"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
)

func TestStockJStormReadsOurBeatsAndWeReadIts(t *testing.T) {
	fresh, stale, theirs := t.TempDir(), t.TempDir(), t.TempDir()
	for _, stray := range []string{"999", "zzz"} {
		must(t, os.WriteFile(filepath.Join(fresh, stray), nil, 0o600))
	}
	must(t, Writer{fresh}.Beat(time.Now().Add(time.Hour)))
	must(t, Writer{fresh}.Beat(time.Now()))
	must(t, Writer{stale}.Beat(time.Now().Add(-time.Hour)))
	reader := Reader{Dir: theirs}
	reader.Silent(time.Now())

	verdicts := stocktest.Java(t, testenv.JDKs()[0], "StockPeer", nil, theirs, fresh, stale)

	if want := []string{"alive", "silent"}; !slices.Equal(verdicts, want) {
		t.Errorf("JStorm finds a fresh and a stale directory %v, want %v", verdicts, want)
	}
	if silent := reader.Silent(time.Now()); silent != 0 || !reader.Heard() {
		t.Errorf("JStorm's beats %v were not heard", names(theirs))
	}
}

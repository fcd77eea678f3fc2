// Package hbdir ties processes together with heartbeat directories, in the
// format of JStorm's SyncContainerHb: a beat is an empty file named by its
// epoch second, and the newest ten are kept.
//
// A process writes one directory (handleWriteDir) and reads its peer's
// (handleReadDir). Unlike JStorm, a reader never compares a name with the
// clock. It asks only whether the names have changed, so a clock step fools
// nobody.
package hbdir

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// Period is how often a live process beats.
	Period    = time.Second
	keptBeats = 10
)

// Writer beats into a directory.
type Writer struct{ Dir string }

// Beat records that this process is alive at the given time.
func (w Writer) Beat(now time.Time) error { return handleWriteDir(w.Dir, now.Unix()) }

// handleWriteDir adds a beat and leaves nothing else but the nine before it.
func handleWriteDir(dir string, second int64) error {
	if err := EnsureDir(dir); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	newest := strconv.FormatInt(second, 10)
	var earlier []int64
	for _, entry := range entries {
		beat, ok := parseBeat(entry)
		switch {
		case !ok || beat > second || entry.Name() > newest:
			// A stray file, or a beat from before a clock step, would hide the
			// newest beat from a stock reader, which sorts the names as text.
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		case beat < second:
			earlier = append(earlier, beat)
		}
	}
	slices.Sort(earlier)
	path := func(beat int64) string { return filepath.Join(dir, strconv.FormatInt(beat, 10)) }
	if createErr := os.WriteFile(path(second), nil, 0o600); createErr != nil {
		// A full disk has no room for a new file, but lets an old one be renamed.
		if len(earlier) == 0 || os.Rename(path(earlier[0]), path(second)) != nil {
			return createErr
		}
		earlier = earlier[1:]
	}
	for _, beat := range earlier[:max(0, len(earlier)-(keptBeats-1))] {
		err = errors.Join(err, os.Remove(path(beat)))
	}
	return err
}

// EnsureDir makes a directory, in place of a file if one has its name.
func EnsureDir(dir string) error {
	if os.MkdirAll(dir, 0o700) == nil {
		return nil
	}
	if parent := filepath.Dir(dir); parent != dir {
		if err := EnsureDir(parent); err != nil {
			return err
		}
	}
	_ = os.Remove(dir) // MkdirAll reports whatever still stands in the way
	return os.MkdirAll(dir, 0o700)
}

func parseBeat(entry os.DirEntry) (int64, bool) {
	beat, err := strconv.ParseInt(entry.Name(), 10, 64)
	return beat, err == nil && beat >= 0 && strconv.FormatInt(beat, 10) == entry.Name() && entry.Type().IsRegular()
}

// Reader follows the beats in a directory. It also reads a stock worker's
// heartbeat directory, whose files are named by epoch milliseconds.
type Reader struct {
	Dir     string
	silence Silence[string]
	heard   bool
}

// Silent looks at the directory and says for how long it has not changed. Call
// it about once a Period.
func (r *Reader) Silent(now time.Time) time.Duration {
	beats := handleReadDir(r.Dir)
	r.heard = r.heard || beats != ""
	silent := r.silence.Observe(beats, now)
	if silent > 2*Period && !writable(r.Dir) {
		// The peer could not beat if it wanted to, so its silence proves nothing.
		r.silence = Silence[string]{}
		return 0
	}
	return silent
}

// Heard reports whether the directory has ever held a beat.
func (r *Reader) Heard() bool { return r.heard }

// handleReadDir returns the names of the beats, in one string.
func handleReadDir(dir string) string {
	entries, _ := os.ReadDir(dir) // a missing directory is a silent one
	var beats strings.Builder
	for _, entry := range entries {
		if _, ok := parseBeat(entry); ok {
			beats.WriteString(entry.Name() + " ")
		}
	}
	return beats.String()
}

// writable probes beside the directory, because a stock worker fails on a file
// that it does not know among its beats.
func writable(dir string) bool { return Probe(filepath.Dir(dir)) == nil }

// Probe checks that a file can be written in a directory.
func Probe(dir string) error {
	if err := EnsureDir(dir); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, ".probe")
	if err != nil {
		return err
	}
	defer os.Remove(probe.Name())
	_, err = probe.WriteString("probe")
	return errors.Join(err, probe.Close())
}

//go:build services

package hbdir

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.Main(m, func() error {
		_, err := testenv.BuildJar(filepath.Join("testdata", "java"))
		return err
	})
}

// disk is the mount point of a small file system.
type disk string

func newDisk(t *testing.T) disk {
	dir := t.TempDir()
	must(t, unix.Mount("tmpfs", dir, "tmpfs", 0, "size=64k,nr_inodes=32"))
	t.Cleanup(func() { must(t, unix.Unmount(dir, 0)) })
	return disk(dir)
}

// fill leaves no block and no inode free.
func (d disk) fill(t rapid.TB) {
	_ = os.WriteFile(filepath.Join(string(d), "filler"), make([]byte, 128<<10), 0o600)
	for i := 0; ; i++ {
		if err := os.WriteFile(filepath.Join(string(d), "filler"+strconv.Itoa(i)), nil, 0o600); err != nil {
			if !errors.Is(err, unix.ENOSPC) && !errors.Is(err, unix.EROFS) {
				t.Fatal(err)
			}
			return
		}
	}
}

func (d disk) makeReadOnly(t rapid.TB) {
	must(t, unix.Mount("", string(d), "", unix.MS_REMOUNT|unix.MS_RDONLY, ""))
}

func (d disk) heal(t rapid.TB) {
	must(t, unix.Mount("", string(d), "", unix.MS_REMOUNT, ""))
	fillers, _ := filepath.Glob(filepath.Join(string(d), "filler*"))
	for _, filler := range fillers {
		must(t, os.Remove(filler))
	}
}

func TestABadDiskSilencesNobody(t *testing.T) {
	for name, c := range map[string]struct {
		earlierBeats int
		spoil        func(disk, rapid.TB)
		beatError    error
	}{
		"full":                {3, disk.fill, nil},
		"full from the first": {0, disk.fill, unix.ENOSPC},
		"read-only":           {3, disk.makeReadOnly, unix.EROFS},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDisk(t)
			p := newPair(string(d))
			for range c.earlierBeats {
				must(t, p.beat())
			}
			c.spoil(d, t)
			if Probe(string(d)) == nil {
				t.Fatal("the probe finds nothing wrong")
			}
			for range 3 * timeout / Period {
				if err := p.beat(); !errors.Is(err, c.beatError) {
					t.Fatalf("a beat gave %v, want %v", err, c.beatError)
				}
				if silent := p.look(); silent >= timeout {
					t.Fatalf("the peer counts as silent for %v", silent)
				}
			}
			d.heal(t)
			fallsSilent(t, p)
		})
	}
}

func TestOnlyAStoppedPeerIsSilentOnAnUnreliableDisk(t *testing.T) {
	d := newDisk(t)
	rapid.Check(t, func(t *rapid.T) {
		p := newPair(string(d))
		d.heal(t)
		must(t, os.RemoveAll(p.reader.Dir))
		faults := []func(rapid.TB){d.heal, d.fill, d.makeReadOnly}
		for range rapid.IntRange(1, 6).Draw(t, "spells") {
			faults[rapid.IntRange(0, len(faults)-1).Draw(t, "disk")](t)
			for range rapid.IntRange(1, 10).Draw(t, "beats") {
				suffer(t, p)
				_ = p.beat() // a daemon carries on too
				if silent := p.look(); silent >= timeout {
					t.Fatalf("a beating peer counts as silent for %v", silent)
				}
			}
		}
		d.heal(t)
		fallsSilent(t, p)
	})
}

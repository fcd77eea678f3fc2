package procs

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// mapFile maps a new file of ones privately, and reads each page.
func mapFile(t *testing.T, size, protection int) []byte {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "mapped"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.Write(bytes.Repeat([]byte{1}, size)); err != nil {
		t.Fatal(err)
	}
	mapped, err := unix.Mmap(int(file.Fd()), 0, size, protection, unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(mapped) })
	if ones := bytes.Count(mapped, []byte{1}); ones != size {
		t.Fatalf("%d of %d bytes are read back", ones, size)
	}
	return mapped
}

func residentFileBytes(t *testing.T) int {
	t.Helper()
	self, err := procfs.Self()
	if err != nil {
		t.Fatal(err)
	}
	status, err := self.NewStatus()
	if err != nil {
		t.Fatal(err)
	}
	return int(status.RssFile + status.RssShmem)
}

func TestSheddingUnmapsWhatAFileCanGiveBack(t *testing.T) {
	const size = 32 << 20
	mapped := mapFile(t, size, unix.PROT_READ)
	before := residentFileBytes(t)
	ShedProgram()
	if shed := before - residentFileBytes(t); shed < size*3/4 {
		t.Errorf("only %d bytes were shed, with %d mapped", shed, size)
	}
	if ones := bytes.Count(mapped, []byte{1}); ones != size {
		t.Errorf("%d of %d bytes came back", ones, size)
	}
}

func TestSheddingKeepsWhatALoaderHasWritten(t *testing.T) {
	relocated := mapFile(t, os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE)
	relocated[0] = 2
	if err := unix.Mprotect(relocated, unix.PROT_READ); err != nil {
		t.Fatal(err)
	}
	ShedProgram()
	if relocated[0] != 2 {
		t.Error("the write is lost")
	}
}

func FuzzUnchangedFiles(f *testing.F) {
	f.Add("00400000-00c00000 r-xp 00000000 fe:00 1234 /a b\nRss: 8 kB\nAnonymous: 0 kB\nVmFlags: rd ex mr mw me\n")
	f.Fuzz(func(t *testing.T, smaps string) {
		if spans := unchangedFiles(smaps); len(spans) > bytes.Count([]byte(smaps), []byte("Anonymous:")) {
			t.Errorf("%v are not all said to be unchanged", spans)
		}
	})
}

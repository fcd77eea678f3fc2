//go:build services && bench

package versus_test

import (
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/test/bench/figures"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

// memory is counted in two ways, since a keeper and its daemon are one program
// and share its pages. YARN's check counts those twice.
type memory struct{ summed, distinct figures.Samples }

func (m *memory) add(b *testing.B, pids []int) {
	summed, shared, private := 0, map[page]bool{}, 0
	for _, pid := range pids {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
		harness.Check(b, err)
		var virtual, resident int
		_, err = fmt.Sscan(string(text), &virtual, &resident)
		harness.Check(b, err)
		pages := filePages(b, pid)
		maps.Copy(shared, pages)
		summed, private = summed+resident, private+resident-len(pages)
	}
	mib := func(pages int) float64 { return float64(pages*os.Getpagesize()) / (1 << 20) }
	m.summed, m.distinct = append(m.summed, mib(summed)), append(m.distinct, mib(private+len(shared)))
}

func (m memory) record(s system, of string, target float64) {
	targets := map[system]float64{untuned: target, tuned: target}
	measure{"Resident memory of " + of + ", each page once", figures.MiB, targets}.record(s, m.distinct)
	measure{"Resident memory of " + of + ", summed by process", figures.MiB, targets}.record(s, m.summed)
}

type page struct{ inode, number int64 }

// filePages lists the resident pages that a process shares with files.
func filePages(b *testing.B, pid int) map[page]bool {
	const presentAndFile = 1<<63 | 1<<61 // see proc_pid_pagemap(5)
	mappings, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	harness.Check(b, err)
	pagemap, err := os.Open(fmt.Sprintf("/proc/%d/pagemap", pid))
	harness.Check(b, err)
	defer pagemap.Close()
	pages, size := map[page]bool{}, int64(os.Getpagesize())
	for line := range strings.Lines(string(mappings)) {
		var from, to, offset, inode int64
		var mode, device string
		if _, err := fmt.Sscanf(line, "%x-%x %s %x %s %d", &from, &to, &mode, &offset, &device, &inode); err != nil || inode == 0 {
			continue
		}
		entries := make([]byte, (to-from)/size*8)
		_, err := pagemap.ReadAt(entries, from/size*8)
		harness.Check(b, err)
		for i := range (to - from) / size {
			if binary.NativeEndian.Uint64(entries[8*i:])&presentAndFile == presentAndFile {
				pages[page{inode, offset/size + i}] = true
			}
		}
	}
	return pages
}

package procs

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// ShedProgram unmaps the pages of this process's program. Those that it still
// uses come back from the page cache.
//
// Starting up maps most of a program in, and YARN charges that to a container
// once for each of its processes.
func ShedProgram() {
	mappings, _ := os.ReadFile("/proc/self/smaps") // without it nothing is shed
	for _, span := range unchangedFiles(string(mappings)) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, span.start, span.end-span.start, unix.MADV_DONTNEED) // only advice
	}
}

type span struct{ start, end uintptr }

// unchangedFiles lists the mappings, in the text of smaps, that hold nothing but
// what their file does. A loader writes to some before it makes them read-only.
func unchangedFiles(smaps string) (spans []span) {
	var last span
	var readOnlyFile bool
	for line := range strings.Lines(smaps) {
		const mode, inode = 1, 4
		switch fields := strings.Fields(line); {
		case len(fields) > inode && !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &last.start, &last.end)
			readOnlyFile = err == nil && strings.HasPrefix(fields[mode], "r-") && fields[inode] != "0"
		case readOnlyFile && len(fields) > 1 && fields[0] == "Anonymous:" && fields[1] == "0":
			spans = append(spans, last)
		}
	}
	return spans
}

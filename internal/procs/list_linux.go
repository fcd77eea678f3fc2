package procs

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// listPIDs maps each pid to the inode of its /proc entry. Package os would
// need a system call per entry for that.
func listPIDs() map[int]uint64 {
	inodes := map[int]uint64{}
	dir, err := unix.Open("/proc", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return inodes
	}
	defer unix.Close(dir)
	const lengthAt, nameAt = unsafe.Offsetof(unix.Dirent{}.Reclen), unsafe.Offsetof(unix.Dirent{}.Name)
	buffer := make([]byte, 16<<10)
	for {
		n, err := unix.Getdents(dir, buffer)
		if n <= 0 || err != nil {
			return inodes
		}
		for entries := buffer[:n]; len(entries) > 0; {
			length := binary.NativeEndian.Uint16(entries[lengthAt:])
			name, _, _ := bytes.Cut(entries[nameAt:length], []byte{0})
			if pid, err := strconv.Atoi(string(name)); err == nil {
				inodes[pid] = binary.NativeEndian.Uint64(entries)
			}
			entries = entries[length:]
		}
	}
}

// AdoptOrphans makes this process the parent of descendants that lose theirs.
func AdoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

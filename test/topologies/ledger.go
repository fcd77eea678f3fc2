// Package topologies holds Java topologies for fault tests, which
// testenv.BuildJar compiles from this directory, and reads the books that
// probe.Ledger keeps.
package topologies

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Acked returns how many different inputs have been acked, or 0 while that cannot be read.
func Acked(dir string) int {
	acked, _ := readIDs(dir, "acked")
	return len(acked)
}

// Missing returns, in order, the inputs that were emitted but never counted.
// Some are always in flight, so call Stop and poll until none is left.
// It is an error if nothing has been emitted.
func Missing(dir string) ([]int, error) {
	missing, err := readIDs(dir, "emitted")
	if err != nil {
		return nil, err
	}
	if len(missing) == 0 {
		return nil, fmt.Errorf("the ledger in %s has emitted nothing", dir)
	}
	counted, err := readIDs(dir, "counted-*")
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(missing, func(id int, _ bool) bool { return counted[id] })
	return slices.Sorted(maps.Keys(missing)), nil
}

// Stop tells the spout to make no new inputs. It still replays failed ones.
func Stop(dir string) error {
	return os.WriteFile(filepath.Join(dir, "stop"), nil, 0o644)
}

// readIDs returns the ids in all files of dir that match pattern.
func readIDs(dir, pattern string) (map[int]bool, error) {
	names, err := fs.Glob(os.DirFS(dir), pattern)
	if err != nil {
		return nil, err
	}
	ids := map[int]bool{}
	for _, name := range names {
		path := filepath.Join(dir, name)
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		lines := strings.Split(string(text), "\n")
		for _, line := range lines[:len(lines)-1] { // What follows the last newline is still being written.
			id, err := strconv.Atoi(line)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			ids[id] = true
		}
	}
	return ids, nil
}

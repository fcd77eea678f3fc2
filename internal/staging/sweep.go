package staging

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/catalog"
	"github.com/jstorm-yarn/jstorm-yarn/internal/filestore"
	"github.com/jstorm-yarn/jstorm-yarn/internal/manifest"
)

// KeptFor is how long a file that no cluster uses stays staged.
const KeptFor = 24 * time.Hour

// Sweep deletes old staged files that no cluster's record names.
func Sweep(files filestore.Store, now time.Time) error {
	return Unstage(files, func(staged fs.FileInfo) bool { return now.Sub(staged.ModTime()) > KeptFor })
}

// Unstage deletes the chosen staged files, bar those that a record names.
//
// A start names a file before it looks for it. So a file is moved aside and the
// records are read again: either they now name it and it is put back, or a
// later start will find it missing and upload it.
func Unstage(files filestore.Store, chosen func(fs.FileInfo) bool) error {
	staged, err := files.List(manifest.StagedDir)
	if err != nil {
		return err
	}
	used, err := inUse(files)
	if err != nil {
		return err
	}
	for _, entry := range staged {
		// What is being uploaded, or is aside, has its hash before the first dot.
		hash, _, _ := strings.Cut(entry.Name(), ".")
		if used[hash] || !chosen(entry) {
			continue
		}
		dir := path.Join(manifest.StagedDir, entry.Name())
		aside := path.Join(manifest.StagedDir, hash+"."+rand.Text()+filestore.PartialSuffix)
		if files.Rename(dir, aside) != nil {
			continue // another sweep has taken it
		}
		if used, err = inUse(files); err != nil || used[hash] {
			if err := putBack(files, aside, dir); err != nil {
				return err
			}
		}
		if err := errors.Join(err, files.RemoveAll(aside)); err != nil {
			return err
		}
	}
	return nil
}

// putBack also succeeds if a start has uploaded the file again.
func putBack(files filestore.Store, aside, dir string) error {
	err := files.Rename(aside, dir)
	if err != nil {
		if _, missing := files.Stat(dir); missing != nil {
			return fmt.Errorf("cannot move %s back to %s: %w", files.URL(aside), files.URL(dir), err)
		}
	}
	return nil
}

func inUse(files filestore.Store) (map[string]bool, error) {
	names, err := catalog.Names(files)
	used := map[string]bool{}
	for _, name := range names {
		record, err := catalog.Load(files, name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, hash := range record.Staged {
			used[hash] = true
		}
	}
	return used, err
}

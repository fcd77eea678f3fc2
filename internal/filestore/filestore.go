// Package filestore is the shared file system of a user's clusters: a directory
// in HDFS, or a local one in local mode. Only its owner can enter it.
package filestore

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
)

// Store names files by slash-separated paths below its root.
type Store interface {
	// Create writes a new file, and makes its parents.
	Create(name string, content io.Reader) error
	Open(name string) (io.ReadCloser, error)
	Stat(name string) (fs.FileInfo, error)
	// List takes a missing directory as empty.
	List(dir string) ([]fs.FileInfo, error)
	// Rename replaces a file, but not a directory that holds something.
	Rename(from, to string) error
	RemoveAll(name string) error
	// URL is the file's address for YARN and for people.
	URL(name string) string
}

// PartialSuffix ends the name of whatever is still being written.
const PartialSuffix = ".partial"

func partial(name string) string { return name + "." + rand.Text() + PartialSuffix }

// Publish writes a file so that readers see all of it or none.
func Publish(s Store, name string, content io.Reader) error {
	temp := partial(name)
	err := s.Create(temp, content)
	if err == nil {
		err = s.Rename(temp, name)
	}
	if err != nil {
		_ = s.RemoveAll(temp) // housekeeping gets it if this fails too
	}
	return err
}

// PublishOnce makes a file together with its directory. Of several callers one
// wins, and the others get fs.ErrExist and change nothing.
func PublishOnce(s Store, name string, content io.Reader) error {
	dir, base := path.Dir(name), path.Base(name)
	temp := partial(dir)
	err := s.Create(path.Join(temp, base), content)
	if err == nil {
		if err = s.Rename(temp, dir); err == nil {
			return nil
		}
		if _, statErr := s.Stat(name); statErr == nil {
			err = fs.ErrExist
		} else if others, _ := s.List(dir); len(others) > 0 {
			err = fmt.Errorf("%s is in the way: it holds files, but no %s; delete it", s.URL(dir), base)
		}
	}
	_ = s.RemoveAll(temp) // housekeeping gets it if this fails too
	return err
}

// ReadFile reads a whole file.
func ReadFile(s Store, name string) ([]byte, error) {
	file, err := s.Open(name)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(file)
	return data, errors.Join(err, file.Close())
}

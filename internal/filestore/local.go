package filestore

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Local is a Store in a directory of this machine.
type Local string

func (l Local) path(name string) string { return filepath.Join(string(l), name) }

func (l Local) Create(name string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(l.path(name)), 0o700); err != nil {
		return err
	}
	// Executable, as YARN leaves the files that it localizes.
	file, err := os.OpenFile(l.path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}

func (l Local) List(dir string) ([]fs.FileInfo, error) {
	entries, err := os.ReadDir(l.path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var infos []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	return infos, err
}

// Rename does not use os.Rename, which refuses to replace an empty directory.
func (l Local) Rename(from, to string) error {
	if err := syscall.Rename(l.path(from), l.path(to)); err != nil {
		return &os.LinkError{Op: "rename", Old: l.path(from), New: l.path(to), Err: err}
	}
	return nil
}

func (l Local) Open(name string) (io.ReadCloser, error) { return os.Open(l.path(name)) }
func (l Local) Stat(name string) (fs.FileInfo, error)   { return os.Stat(l.path(name)) }
func (l Local) RemoveAll(name string) error             { return os.RemoveAll(l.path(name)) }
func (l Local) URL(name string) string                  { return l.path(name) }

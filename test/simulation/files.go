package simulation

import (
	"bytes"
	"io"
	"io/fs"
	"sync"
	"testing/fstest"

	"github.com/jstorm-yarn/jstorm-yarn/internal/filestore"
)

const blobDir = "blobs"

// fileStore is a filestore.Store in memory. A leader stores the files of one
// request in parallel, so it has a lock and draws no random number.
type fileStore struct {
	mu      sync.Mutex
	files   fstest.MapFS
	outages int
}

func newFileStore() *fileStore {
	return &fileStore{files: fstest.MapFS{blobDir: {Mode: fs.ModeDir}}}
}

func (s *fileStore) use(do func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outages > 0 {
		return filestore.ErrUnavailable
	}
	return do()
}

func (s *fileStore) Create(name string, content io.Reader) error {
	return s.use(func() error {
		data, err := io.ReadAll(content)
		s.files[name] = &fstest.MapFile{Data: data}
		return err
	})
}

func (s *fileStore) Open(name string) (io.ReadCloser, error) {
	var data []byte
	err := s.use(func() (err error) { data, err = s.files.ReadFile(name); return err })
	return io.NopCloser(bytes.NewReader(data)), err
}

func (s *fileStore) Stat(name string) (info fs.FileInfo, err error) {
	err = s.use(func() error { info, err = s.files.Stat(name); return err })
	return info, err
}

func (s *fileStore) List(dir string) (infos []fs.FileInfo, err error) {
	err = s.use(func() error {
		entries, err := s.files.ReadDir(dir)
		for _, entry := range entries {
			info, _ := entry.Info() // it is in memory
			infos = append(infos, info)
		}
		return err
	})
	return infos, err
}

func (s *fileStore) Rename(from, to string) error {
	return s.use(func() error {
		s.files[to] = s.files[from]
		delete(s.files, from)
		return nil
	})
}

func (s *fileStore) RemoveAll(name string) error {
	return s.use(func() error { delete(s.files, name); return nil })
}

func (s *fileStore) URL(name string) string { return name }

package transfer

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"

	"github.com/dustin/go-humanize"

	"github.com/jstorm-yarn/jstorm-yarn/internal/blobs"
)

// MaxFileBytes bounds one jar or blob.
const MaxFileBytes = 4 << 30

// Spool takes an upload to local disk, hashing it on the way. Nothing reaches
// HDFS until it is accepted, and nothing does if an equal file is there.
type Spool struct {
	file     *os.File
	hash     hash.Hash
	size     int64
	finished bool
	// broken is the failure that has left the file incomplete.
	broken error
}

// NewSpool makes a file with no name, which cannot outlive this process.
func NewSpool(dir string) (*Spool, error) {
	file, err := os.CreateTemp(dir, "upload")
	if err != nil {
		return nil, fmt.Errorf("cannot take an upload: %w", err)
	}
	return &Spool{file: file, hash: sha256.New()}, os.Remove(file.Name())
}

// Append adds a chunk.
func (s *Spool) Append(chunk []byte) error {
	if s.finished {
		return errors.New("this upload is already finished")
	}
	if s.size += int64(len(chunk)); s.size > MaxFileBytes {
		s.broken = fmt.Errorf("the file is over the limit of %s; keep large data in HDFS instead", humanize.IBytes(MaxFileBytes))
	}
	if s.broken == nil {
		s.hash.Write(chunk)
		_, s.broken = s.file.Write(chunk)
	}
	return s.broken
}

// Finish ends the upload.
func (s *Spool) Finish() error {
	s.finished = s.broken == nil
	return s.broken
}

// Content can be read until the spool is closed.
func (s *Spool) Content() blobs.Content {
	return blobs.Content{SHA256: hex.EncodeToString(s.hash.Sum(nil)), Size: s.size, Open: func() (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(s.file, 0, s.size)), nil
	}}
}

func (s *Spool) Close() error { return s.file.Close() }

// Package blobs keeps topologies' files in the file store, and checks their
// hashes on the way back.
package blobs

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"path"

	"github.com/jstorm-yarn/jstorm-yarn/internal/filestore"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

// Dir is the directory of a cluster's blobs.
type Dir struct {
	Files filestore.Store
	Path  string
}

// Content is a file that can be stored as a blob.
type Content struct {
	SHA256 string
	Size   int64
	Open   func() (io.ReadCloser, error)
}

// Bytes is content that is in memory.
func Bytes(data []byte) Content {
	sum := sha256.Sum256(data)
	return Content{hex.EncodeToString(sum[:]), int64(len(data)), func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(data)), nil
	}}
}

// ErrDamaged means that a file does not have the hash that was recorded for it.
var ErrDamaged = errors.New("its content does not match its hash")

// Open streams a blob. The last read fails if the content is damaged.
func (d Dir) Open(blob state.Blob) (io.ReadCloser, error) {
	file, err := d.Files.Open(path.Join(d.Path, blob.Key))
	if err != nil {
		return nil, err
	}
	return Verified(file, blob.SHA256), nil
}

// Read returns a whole blob.
func (d Dir) Read(blob state.Blob) ([]byte, error) {
	file, err := d.Open(blob)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// Replication counts the copies that the file store keeps of a blob.
func (d Dir) Replication(blob state.Blob) (int32, error) {
	info, err := d.Files.Stat(path.Join(d.Path, blob.Key))
	if replicated, ok := info.(interface{ Replication() int }); ok && err == nil {
		return int32(replicated.Replication()), nil
	}
	return 1, err
}

// Verified makes a reader end with ErrDamaged unless it had the given hash.
func Verified(r io.ReadCloser, sha string) io.ReadCloser {
	return &verifier{r, sha256.New(), sha}
}

type verifier struct {
	io.ReadCloser
	hash hash.Hash
	want string
}

func (v *verifier) Read(p []byte) (int, error) {
	n, err := v.ReadCloser.Read(p)
	v.hash.Write(p[:n])
	if errors.Is(err, io.EOF) && hex.EncodeToString(v.hash.Sum(nil)) != v.want {
		return n, fmt.Errorf("blob %.12s: %w", v.want, ErrDamaged)
	}
	return n, err
}

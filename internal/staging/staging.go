// Package staging puts the files that containers run from into the file store,
// each under its hash. A staged file never changes, since YARN refuses to launch
// from one that has, and all of a user's clusters share it.
package staging

import (
	"archive/zip"
	"compress/flate"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/jstorm-yarn/jstorm-yarn/internal/blobs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/filestore"
	"github.com/jstorm-yarn/jstorm-yarn/internal/manifest"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

// Item is a file to stage.
type Item struct {
	// Name is its file name, whose suffix tells YARN how to unpack an archive.
	Name    string
	Archive bool
	blobs.Content
}

// File hashes a local file.
func File(name, source string, archive bool) (Item, error) {
	return hashed(name, archive, func() (io.ReadCloser, error) { return os.Open(source) })
}

// Bytes hashes a file that is in memory.
func Bytes(name string, data []byte) Item { return Item{Name: name, Content: blobs.Bytes(data)} }

// Zip hashes an archive of the named files of a directory. Equal files give an
// equal archive, whatever their order, times and modes.
func Zip(name, dir string, files []string) (Item, error) {
	return hashed(name, true, func() (io.ReadCloser, error) {
		reader, writer := io.Pipe()
		go func() { writer.CloseWithError(writeZip(writer, dir, files)) }()
		return reader, nil
	})
}

func writeZip(w io.Writer, dir string, files []string) error {
	archive := zip.NewWriter(w)
	// Jars are compressed already. Java's ZipInputStream cannot read a stored
	// entry of unknown length, so they are deflated at level 0 instead.
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.NoCompression) })
	for _, name := range slices.Sorted(slices.Values(files)) {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		entry, err := archive.Create(filepath.ToSlash(name))
		if err == nil {
			_, err = entry.Write(data)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

func hashed(name string, archive bool, open func() (io.ReadCloser, error)) (Item, error) {
	source, err := open()
	if err != nil {
		return Item{}, err
	}
	defer source.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, source)
	return Item{name, archive, blobs.Content{SHA256: hex.EncodeToString(hash.Sum(nil)), Size: size, Open: open}}, err
}

// Progress wraps the upload of an item.
type Progress func(item Item, content io.Reader) io.Reader

// Stage uploads the items that are not there yet. Their hashes must be in a
// cluster's record first, or Sweep may take them.
func Stage(files filestore.Store, items map[string]Item, progress Progress) (map[string]yarnclient.LocalResource, error) {
	var uploads errgroup.Group
	staged := map[string]*yarnclient.LocalResource{}
	for key, item := range items {
		resource := new(yarnclient.LocalResource)
		staged[key] = resource
		uploads.Go(func() (err error) {
			*resource, err = stage(files, item, progress)
			return err
		})
	}
	err := uploads.Wait()
	resources := map[string]yarnclient.LocalResource{}
	for key, resource := range staged {
		resources[key] = *resource
	}
	return resources, err
}

func stage(files filestore.Store, item Item, progress Progress) (yarnclient.LocalResource, error) {
	name := path.Join(manifest.StagedDir, item.SHA256, item.Name)
	info, err := files.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		if err = upload(files, name, item, progress); err == nil || errors.Is(err, fs.ErrExist) {
			info, err = files.Stat(name)
		}
	}
	if err != nil {
		return yarnclient.LocalResource{}, fmt.Errorf("cannot stage %s: %w", item.Name, err)
	}
	return yarnclient.LocalResource{URL: files.URL(name), Size: info.Size(), ModTimeMillis: info.ModTime().UnixMilli(), Archive: item.Archive}, nil
}

func upload(files filestore.Store, name string, item Item, progress Progress) error {
	siblings, err := files.List(path.Dir(name))
	if err != nil {
		return err
	}
	publish := filestore.PublishOnce
	if slices.ContainsFunc(siblings, func(f fs.FileInfo) bool { return f.Name() == item.Name }) {
		return fs.ErrExist
	} else if len(siblings) > 0 {
		// The same content is staged under another name, so its directory exists.
		publish = filestore.Publish
	}
	source, err := item.Open()
	if err != nil {
		return err
	}
	defer source.Close()
	return publish(files, name, progress(item, blobs.Verified(source, item.SHA256)))
}

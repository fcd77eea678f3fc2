// Package catalog keeps one record for each of a user's clusters, in the file
// store. A record is how a cluster is found by its name, running or not.
package catalog

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/jstorm-yarn/jstorm-yarn/internal/filestore"
	"github.com/jstorm-yarn/jstorm-yarn/internal/manifest"
	"github.com/jstorm-yarn/jstorm-yarn/internal/spec"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

// Record is readable by its owner alone, since it holds the secret.
type Record struct {
	Name   string    `json:"name"`
	Secret string    `json:"secret"`
	Spec   spec.Spec `json:"spec"`
	// ZooKeeper and Root say where the cluster's state is.
	ZooKeeper []string `json:"zookeeper"`
	Root      string   `json:"root"`
	// Staged lists the hashes of the staged files that the cluster runs from.
	Staged []string `json:"staged,omitempty"`
}

// New makes up the identity of a new cluster. Its root has a random part, so
// nobody can make it first, and two Hadoops can share one ZooKeeper.
func New(name, user string) Record {
	root := fmt.Sprintf("/jstorm-yarn/%s.%s.%s", url.QueryEscape(user), name, strings.ToLower(rand.Text()[:8]))
	return Record{Name: name, Secret: rand.Text(), Root: root}
}

func fileOf(name string) string { return path.Join(manifest.ClusterDir(name), "cluster.json") }

// Load reads a record, or fails with fs.ErrNotExist.
func Load(files filestore.Store, name string) (Record, error) {
	data, err := filestore.ReadFile(files, fileOf(name))
	if err != nil {
		return Record{}, err
	}
	record, err := state.Decode[Record](data)
	if err != nil {
		return record, fmt.Errorf("cannot read %s: %w", files.URL(fileOf(name)), err)
	}
	return record, nil
}

// Create stores a new record, or fails with fs.ErrExist.
func Create(files filestore.Store, record Record) error {
	return filestore.PublishOnce(files, fileOf(record.Name), bytes.NewReader(state.Encode(record)))
}

// Save replaces a record.
func Save(files filestore.Store, record Record) error {
	return filestore.Publish(files, fileOf(record.Name), bytes.NewReader(state.Encode(record)))
}

// Delete removes a cluster's record and all of its files.
func Delete(files filestore.Store, name string) error {
	return files.RemoveAll(manifest.ClusterDir(name))
}

// Names lists the clusters.
func Names(files filestore.Store) (names []string, err error) {
	entries, err := files.List(manifest.ClustersDir)
	for _, entry := range entries {
		if spec.CheckName(entry.Name()) == nil {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

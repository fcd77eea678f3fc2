package cluster

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/catalog"
	"github.com/jstorm-yarn/jstorm-yarn/internal/filestore"
)

// sparePatience is short, since a copy may name a ZooKeeper that is no more.
const sparePatience = 500 * time.Millisecond

// spare is this machine's copy of the site's records, with which topologies can
// be listed and killed without HDFS.
func (s *Site) spare() filestore.Store {
	local, err := LocalSite()
	if s.Local() || err != nil {
		return nil
	}
	// Not by fs.defaultFS: many Hadoops have one name for their name service.
	nameNodes, _ := s.Hadoop.NameNodes() // the site's files have checked them
	key := sha256.Sum256(fmt.Append(nil, slices.Sorted(slices.Values(nameNodes)), s.Home))
	return filestore.Local(filepath.Join(local.Home, "spare", fmt.Sprintf("%.8x", key)))
}

// openSpare gives nil unless the copy of a record leads to a leader. That proves it
// to be of the cluster that now has the name, since no two ever have the same root.
func (s *Site) openSpare(ctx context.Context, name string) *Cluster {
	spare := s.spare()
	if spare == nil {
		return nil
	}
	record, err := catalog.Load(spare, name)
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, sparePatience)
	defer cancel()
	c := &Cluster{Site: s, Record: record}
	if store, err := c.Store(ctx); err == nil {
		if seat, err := store.Seat(); err == nil && seat.Taken() {
			return c
		}
	}
	c.Close()
	return nil
}

func (s *Site) load(name string) (catalog.Record, error) {
	record, err := catalog.Load(s.Files, name)
	spare := s.spare()
	if spare == nil {
		return record, err
	}
	// The copy is a convenience, so its own failures are not reported.
	switch copied, copyErr := catalog.Load(spare, name); {
	case errors.Is(err, filestore.ErrUnavailable) && copyErr == nil:
		return copied, nil
	case errors.Is(err, fs.ErrNotExist):
		_ = catalog.Delete(spare, name)
	case err == nil && !reflect.DeepEqual(copied, record):
		_ = catalog.Save(spare, record)
	}
	return record, err
}

func (s *Site) names() ([]string, error) {
	names, err := catalog.Names(s.Files)
	if spare := s.spare(); errors.Is(err, filestore.ErrUnavailable) && spare != nil {
		if copied, _ := catalog.Names(spare); len(copied) > 0 {
			return copied, nil
		}
	}
	return names, err
}

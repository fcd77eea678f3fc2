package leader

import (
	"errors"
	"fmt"
	"maps"

	"github.com/jstorm-yarn/jstorm-yarn/internal/blobs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
)

// MaxUserBlobs keeps the list of their znodes within one ZooKeeper reply.
const MaxUserBlobs = 2000

var (
	ErrNoBlob     = errors.New("there is no such blob")
	ErrBlobExists = errors.New("there is already such a blob")
)

// PutBlob stores content under a user's key, which must be new, or with replace
// must exist.
func (l *Leader) PutBlob(key string, content blobs.Content, replace bool, replication int32) error {
	defer l.config.Sweep()
	defer l.ledger.Hold(content.SHA256)()
	blob, err := l.ledger.Put(content)
	if err != nil {
		return fmt.Errorf("cannot store blob %q: %w", key, err)
	}
	return l.changeBlob(key, replace, func(named *state.NamedBlob) *state.NamedBlob {
		named.Blob, named.Version = blob, max(l.config.Now().UnixMilli(), named.Version+1)
		if !replace {
			named.Replication = replication
		}
		return named
	})
}

// SetBlobReplication notes the replication that a user asks for.
func (l *Leader) SetBlobReplication(key string, replication int32) error {
	return l.changeBlob(key, true, func(named *state.NamedBlob) *state.NamedBlob {
		named.Replication = replication
		return named
	})
}

// DeleteBlob removes a user's blob.
func (l *Leader) DeleteBlob(key string) error {
	defer l.config.Sweep()
	return l.changeBlob(key, true, func(*state.NamedBlob) *state.NamedBlob { return nil })
}

func (l *Leader) changeBlob(key string, mustExist bool, amend func(*state.NamedBlob) *state.NamedBlob) error {
	return l.request("", func(change *zkstate.Change) error {
		all := maps.Clone(l.View().Blobs)
		named, exists := all[key]
		if err := l.View().CheckBlob(key, mustExist); err != nil {
			return err
		}
		if next := amend(&named); next != nil {
			change.PutBlob(key, *next, exists)
			all[key] = *next
		} else {
			change.DeleteBlob(key)
			delete(all, key)
		}
		if err := l.term.Commit(change); err != nil {
			return err
		}
		l.publish(func(v *View) { v.Blobs = all })
		return nil
	})
}

// CheckBlob says whether a user's blob can be changed, or else created.
func (v *View) CheckBlob(key string, mustExist bool) error {
	switch _, exists := v.Blobs[key]; {
	case mustExist && !exists:
		return fmt.Errorf("%w: %.250q", ErrNoBlob, key)
	case !mustExist && exists:
		return fmt.Errorf("%w: %q", ErrBlobExists, key)
	case !exists && len(v.Blobs) >= MaxUserBlobs:
		return fmt.Errorf("the cluster is at its limit of %d blobs; remove some", MaxUserBlobs)
	}
	return nil
}

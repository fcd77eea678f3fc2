package service

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/blobs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/leader"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/transfer"
)

// A topology's files appear among the blobs, read-only, as its id and a suffix.
const (
	jarSuffix  = "-stormjar.jar"
	codeSuffix = "-stormcode.ser"
	confSuffix = "-stormconf.ser"
	libInfix   = "-lib-"
)

const (
	keysPerPage  = 100
	maxKeyLength = 200
)

var blobKeyPattern = regexp.MustCompile(`^[\w \t.:-]+$`)

// topologyKeys maps the key of each topology's file to its topology.
func topologyKeys(view *leader.View) map[string]*state.Topology {
	keys := map[string]*state.Topology{}
	for id, t := range view.Topologies {
		keys[id+jarSuffix], keys[id+codeSuffix], keys[id+confSuffix] = t, t, t
		for _, lib := range t.Files.Libs {
			keys[id+libInfix+lib.Name] = t
		}
	}
	return keys
}

func (s *Service) findBlob(l *leader.Leader, key string) (blobs.Content, state.NamedBlob, error) {
	named, ok := l.View().Blobs[key]
	if !ok {
		t := topologyKeys(l.View())[key]
		if t == nil {
			return blobs.Content{}, named, fmt.Errorf("%w: %.250q", leader.ErrNoBlob, key)
		}
		named = state.NamedBlob{Blob: t.Files.Jar, Version: max(t.Submitted.UnixMilli(), t.Reload.Millis)}
		suffix := key[len(t.ID):]
		if suffix == codeSuffix || suffix == confSuffix {
			data, err := s.serialized(l, t, suffix)
			return blobs.Bytes(data), named, err
		}
		for _, lib := range t.Files.Libs {
			if suffix == libInfix+lib.Name {
				named.Blob = lib.Blob
			}
		}
	}
	return blobs.Content{Size: named.Size, Open: func() (io.ReadCloser, error) { return s.Blobs.Open(named.Blob) }}, named, nil
}

func (s *Service) serialized(l *leader.Leader, t *state.Topology, suffix string) ([]byte, error) {
	def, err := l.Definition(t)
	if err != nil {
		return nil, err
	}
	if suffix == confSuffix {
		return stock.EncodeConf(def.Conf)
	}
	return stock.EncodeTopology(def.Topology, s.TopologyUID)
}

// changeBlob runs a change to a user's blob.
func (s *Service) changeBlob(key string, do func(*leader.Leader) error) error {
	return s.tell(func(l *leader.Leader) error {
		if t := topologyKeys(l.View())[key]; t != nil {
			return fmt.Errorf("blob %q is a file of topology %q; change it with update_topology, or remove it with kill", key, t.Name)
		}
		return do(l)
	})
}

type blobUpload struct {
	*transfer.Spool
	key         string
	replace     bool
	replication int32
	idle        time.Duration
}

func (u *blobUpload) Patience() time.Duration { return u.idle }

func (s *Service) BeginCreateBlob(_ context.Context, key string, meta *stormthrift.SettableBlobMeta) (string, error) {
	if len(key) > maxKeyLength || !blobKeyPattern.MatchString(key) || key == "." || key == ".." {
		return "", fmt.Errorf("%.250q cannot be a blob's key; use up to 200 letters, digits, spaces, '_', '.', ':' and '-'", key)
	}
	return s.beginUpload(&blobUpload{key: key, replication: orZero(meta).GetReplicationFactor()})
}

func (s *Service) BeginUpdateBlob(_ context.Context, key string) (string, error) {
	return s.beginUpload(&blobUpload{key: key, replace: true})
}

func (s *Service) beginUpload(upload *blobUpload) (string, error) {
	session := rand.Text()
	return session, s.changeBlob(upload.key, func(l *leader.Leader) (err error) {
		if err := l.View().CheckBlob(upload.key, upload.replace); err != nil {
			return err
		}
		upload.idle = s.inbox.Idle
		if upload.Spool, err = transfer.NewSpool(s.SpoolDir); err != nil {
			return err
		}
		return s.uploads.Begin(session, upload)
	})
}

func (s *Service) UploadBlobChunk(_ context.Context, session string, chunk []byte) error {
	return s.uploads.Use(session, func(u *blobUpload) (bool, error) {
		err := u.Append(chunk)
		return err != nil, err
	})
}

func (s *Service) FinishBlobUpload(_ context.Context, session string) error {
	return s.uploads.Use(session, func(u *blobUpload) (bool, error) {
		return true, s.tell(func(l *leader.Leader) error { return l.PutBlob(u.key, u.Content(), u.replace, u.replication) })
	})
}

func (s *Service) CancelBlobUpload(_ context.Context, session string) error {
	return s.uploads.Use(session, func(*blobUpload) (bool, error) { return true, nil })
}

func (s *Service) DeleteBlob(_ context.Context, key string) error {
	return s.changeBlob(key, func(l *leader.Leader) error { return l.DeleteBlob(key) })
}

func (s *Service) SetBlobMeta(_ context.Context, key string, meta *stormthrift.SettableBlobMeta) error {
	return s.changeBlob(key, func(l *leader.Leader) error {
		return l.SetBlobReplication(key, orZero(meta).GetReplicationFactor())
	})
}

// UpdateBlobReplication returns the replication in force, which stays HDFS's
// default: equal content is one file, so no one key may lower it.
func (s *Service) UpdateBlobReplication(ctx context.Context, key string, replication int32) (int32, error) {
	if err := s.SetBlobMeta(ctx, key, &stormthrift.SettableBlobMeta{ReplicationFactor: &replication}); err != nil {
		return 0, err
	}
	return s.GetBlobReplication(ctx, key)
}

func (s *Service) GetBlobReplication(_ context.Context, key string) (int32, error) {
	return ask(s, func(l *leader.Leader) (int32, error) {
		_, named, err := s.findBlob(l, key)
		if err != nil {
			return 0, err
		}
		return s.Blobs.Replication(named.Blob)
	})
}

func (s *Service) GetBlobMeta(_ context.Context, key string) (*stormthrift.ReadableBlobMeta, error) {
	return ask(s, func(l *leader.Leader) (*stormthrift.ReadableBlobMeta, error) {
		_, named, err := s.findBlob(l, key)
		meta := &stormthrift.ReadableBlobMeta{Settable: &stormthrift.SettableBlobMeta{}, Version: named.Version}
		if named.Replication != 0 {
			meta.Settable.ReplicationFactor = &named.Replication
		}
		return meta, err
	})
}

// CreateStateInZookeeper has nothing to announce: every Nimbus reads one store.
func (s *Service) CreateStateInZookeeper(context.Context, string) error { return nil }

func (s *Service) BeginBlobDownload(_ context.Context, key string) (*stormthrift.BeginDownloadResult_, error) {
	return ask(s, func(l *leader.Leader) (*stormthrift.BeginDownloadResult_, error) {
		content, named, err := s.findBlob(l, key)
		if err != nil {
			return nil, err
		}
		session, err := s.beginDownload(content)
		return &stormthrift.BeginDownloadResult_{Version: named.Version, Session: session, DataSize: &content.Size}, err
	})
}

// ListBlobs holds nothing between pages: the session is the last key given.
func (s *Service) ListBlobs(_ context.Context, session string) (*stormthrift.ListBlobsResult_, error) {
	const cursorPrefix = "after:"
	return ask(s, func(l *leader.Leader) (*stormthrift.ListBlobsResult_, error) {
		after, ours := strings.CutPrefix(session, cursorPrefix)
		if !ours && session != "" {
			return nil, transfer.ErrNoSession
		}
		view := l.View()
		keys := slices.AppendSeq(slices.Collect(maps.Keys(view.Blobs)), maps.Keys(topologyKeys(view)))
		keys = slices.DeleteFunc(keys, func(key string) bool { return key <= after })
		slices.Sort(keys)
		if keys = keys[:min(len(keys), keysPerPage)]; len(keys) > 0 {
			after = keys[len(keys)-1]
		}
		return &stormthrift.ListBlobsResult_{Keys: keys, Session: cursorPrefix + after}, nil
	})
}

package service

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/blobs"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/leader"
)

// chunkBytes is the size of each piece of a download.
const chunkBytes = 1 << 20

func (s *Service) BeginFileUpload(context.Context) (string, error) {
	return ask(s, func(*leader.Leader) (string, error) { return s.inbox.Begin() })
}

func (s *Service) BeginLibUpload(_ context.Context, path string) error { return s.inbox.BeginLib(path) }

func (s *Service) UploadChunk(_ context.Context, path string, chunk []byte) error {
	return s.inbox.Append(path, chunk)
}

func (s *Service) FinishFileUpload(_ context.Context, path string) error { return s.inbox.Finish(path) }

// BeginFileDownload serves an uploaded file or a blob, and never a file of the host.
func (s *Service) BeginFileDownload(_ context.Context, name string) (string, error) {
	return ask(s, func(l *leader.Leader) (string, error) {
		content, _, err := s.findBlob(l, name)
		if errors.Is(err, leader.ErrNoBlob) {
			content, err = s.inbox.Content(name)
		}
		if err != nil {
			return "", err
		}
		return s.beginDownload(content)
	})
}

func (s *Service) DownloadChunk(ctx context.Context, session string) ([]byte, error) {
	return s.DownloadBlobChunk(ctx, session)
}

func (s *Service) FinishFileDownload(_ context.Context, session string) error {
	s.downloads.End(session)
	return nil
}

type download struct {
	io.ReadCloser
	size int64
	idle time.Duration
}

func (d *download) Patience() time.Duration { return d.idle }

func (s *Service) beginDownload(content blobs.Content) (string, error) {
	reader, err := content.Open()
	if err != nil {
		return "", err
	}
	session := rand.Text()
	return session, s.downloads.Begin(session, &download{reader, content.Size, s.inbox.Idle})
}

// DownloadBlobChunk ends a download with an empty chunk.
func (s *Service) DownloadBlobChunk(_ context.Context, session string) (chunk []byte, err error) {
	err = s.downloads.Use(session, func(d *download) (bool, error) {
		// Sized at once, since growing a buffer costs more than filling it.
		buffer := bytes.NewBuffer(make([]byte, 0, min(d.size, chunkBytes)+bytes.MinRead))
		_, err = buffer.ReadFrom(io.LimitReader(d, chunkBytes))
		chunk = buffer.Bytes()
		return err != nil || len(chunk) == 0, err
	})
	return chunk, err
}

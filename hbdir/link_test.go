package hbdir

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func linked(t *testing.T) (a, b *Link) {
	left, right := filepath.Join(t.TempDir(), "a"), filepath.Join(t.TempDir(), "b")
	log := slog.New(slog.DiscardHandler)
	return &Link{WriteDir: left, ReadDir: right, Timeout: timeout, Log: log}, &Link{WriteDir: right, ReadDir: left, Timeout: timeout, Log: log}
}

func run(ctx context.Context, l *Link) <-chan error {
	ended := make(chan error, 1)
	go func() { ended <- l.Run(ctx) }()
	return ended
}

func expectSilence(t *testing.T, ended <-chan error, after time.Duration) {
	t.Helper()
	select {
	case err := <-ended:
		t.Fatalf("the link ended early: %v", err)
	case <-time.After(after - 2*Period):
	}
	select {
	case err := <-ended:
		if !errors.Is(err, ErrPeerSilent) {
			t.Fatalf("the link ended with %v", err)
		}
	case <-time.After(6 * Period):
		t.Fatal("the silence went unnoticed")
	}
}

func TestALinkLastsUntilItsPeerStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := linked(t)
		const life = 30 * Period
		ctx, cancel := context.WithTimeout(t.Context(), life)
		defer cancel()
		peer := run(ctx, b)
		expectSilence(t, run(t.Context(), a), life+timeout)
		if err := <-peer; err != nil {
			t.Errorf("a cancelled link ended with %v", err)
		}
	})
}

func TestAStuckLoopWithholdsBeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := linked(t)
		const limit, turns = 5 * Period, 6
		turn := b.Follow("main", limit)
		go func() {
			for range turns {
				time.Sleep(limit)
				turn()
			}
		}()
		run(t.Context(), b)
		expectSilence(t, run(t.Context(), a), turns*limit+limit+timeout)
	})
}

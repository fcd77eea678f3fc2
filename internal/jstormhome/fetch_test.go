package jstormhome

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"
)

// fakeMaven puts an mvn on PATH that runs script, with a core jar in $here. The
// returned function counts its runs.
func fakeMaven(t *testing.T, script string) (runs func() int) {
	dir := tree(t, files{"core.jar": coreJar(t, ""), "runs": "", "mvn": "#!/bin/sh\nhere=${0%/*}\necho >>\"$here/runs\"\n" + script})
	t.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
	return func() int {
		lines, err := os.ReadFile(filepath.Join(dir, "runs"))
		check(t, err)
		return len(lines)
	}
}

const download = `mkdir lib && cp "$here/core.jar" lib/`

func TestParallelFetchesRunMavenOnce(t *testing.T) {
	runs, cache := fakeMaven(t, download), filepath.Join(t.TempDir(), "new")
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			_, err := Fetch(t.Context(), cache)
			return err
		})
	}
	check(t, group.Wait())
	expect(t, 1, runs())

	t.Setenv("PATH", "")
	h, err := Fetch(t.Context(), cache)
	check(t, err)
	expect(t, []string{"lib/core.jar"}, h.Files())
}

func TestAFailedFetchLeavesNothingBehind(t *testing.T) {
	cache := t.TempDir()
	for want, script := range map[string]string{"mirror is down": download + "; echo mirror is down; exit 1", "there is no jar": "true"} {
		fakeMaven(t, script)
		_, err := Fetch(t.Context(), cache)
		expectError(t, err, want)
	}
	fakeMaven(t, download)
	_, err := Fetch(t.Context(), cache)
	check(t, err)
}

func TestFetchWithoutMaven(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := Fetch(t.Context(), t.TempDir())
	expectError(t, err, "install Maven, or set JSTORM_HOME")
}

func TestWaitingForAnotherFetchCanBeCancelled(t *testing.T) {
	cache := t.TempDir()
	held, err := lock(t.Context(), filepath.Join(cache, "jstorm-"+Version+".lock"))
	check(t, err)
	defer held.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Fetch(ctx, cache); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

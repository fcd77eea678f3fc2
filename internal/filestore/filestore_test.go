package filestore

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectFile(t *testing.T, s Store, name, want string) {
	t.Helper()
	if data, err := ReadFile(s, name); err != nil || string(data) != want {
		t.Errorf("%s holds %q, %v; want %q", name, data, err, want)
	}
}

func expectOnly(t *testing.T, s Store, dir, name string) {
	t.Helper()
	if entries, err := s.List(dir); err != nil || len(entries) != 1 || entries[0].Name() != name {
		t.Errorf("%q holds %v, %v; want only %s", dir, entries, err, name)
	}
}

func TestLocalKeepsTheStoresContract(t *testing.T) {
	s := Local(t.TempDir())
	if entries, err := s.List("missing"); entries != nil || err != nil {
		t.Errorf("a missing directory lists as %v, %v", entries, err)
	}
	if _, err := ReadFile(s, "missing"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("reading a missing file: %v", err)
	}
	must(t, errors.Join(s.Create("a/file", strings.NewReader("a")), s.Create("b/file", strings.NewReader("b")), s.RemoveAll("missing")))
	if err := s.Create("a/file", strings.NewReader("again")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("creating a file twice: %v", err)
	}
	for _, name := range []string{"a", "a/file"} {
		if info, err := os.Stat(s.URL(name)); err != nil || info.Mode()&0o077 != 0 {
			t.Errorf("%s is open to others: %v, %v", name, info, err)
		}
	}
	if s.Rename("a", "b") == nil {
		t.Error("a directory that held a file was replaced")
	}
	must(t, errors.Join(s.RemoveAll("b/file"), s.Rename("a", "b")))
	expectFile(t, s, "b/file", "a")
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	s, broken := Local(t.TempDir()), errors.New("broken")
	must(t, errors.Join(Publish(s, "file", strings.NewReader("first")), Publish(s, "file", strings.NewReader("second"))))
	for name, publish := range map[string]func(Store, string, io.Reader) error{"file": Publish, "dir/file": PublishOnce} {
		if err := publish(s, name, io.MultiReader(strings.NewReader("half"), iotest.ErrReader(broken))); !errors.Is(err, broken) {
			t.Errorf("%s: %v", name, err)
		}
	}
	expectOnly(t, s, "", "file")
	expectFile(t, s, "file", "second")
}

func TestPublishOnceHasOneWinner(t *testing.T) {
	s, outcomes := Local(t.TempDir()), make([]error, 24)
	var racers sync.WaitGroup
	for i := range outcomes {
		racers.Go(func() { outcomes[i] = PublishOnce(s, "top/dir/file", strings.NewReader(strconv.Itoa(i))) })
	}
	racers.Wait()
	winner := slices.Index(outcomes, nil)
	for i, err := range outcomes {
		if i != winner && !errors.Is(err, fs.ErrExist) {
			t.Errorf("racer %d got %v, though %d had won", i, err, winner)
		}
	}
	expectFile(t, s, "top/dir/file", strconv.Itoa(winner))
	expectOnly(t, s, "top", "dir")
}

func TestPublishOnceNamesADirectoryInItsWay(t *testing.T) {
	s := Local(t.TempDir())
	must(t, s.Create("dir/leftover", strings.NewReader("")))
	if err := PublishOnce(s, "dir/file", strings.NewReader("")); err == nil || errors.Is(err, fs.ErrExist) || !strings.Contains(err.Error(), s.URL("dir")+" is in the way") {
		t.Errorf("got %v", err)
	}
}

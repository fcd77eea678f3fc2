package staging

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"go.uber.org/goleak"

	"github.com/jstorm-yarn/jstorm-yarn/internal/blobs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/catalog"
	"github.com/jstorm-yarn/jstorm-yarn/internal/filestore"
	"github.com/jstorm-yarn/jstorm-yarn/internal/manifest"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func unwatched(_ Item, content io.Reader) io.Reader { return content }

func everything(fs.FileInfo) bool { return true }

var binary = Bytes("binary", []byte("code"))

func stageOne(t *testing.T, files filestore.Store, item Item) yarnclient.LocalResource {
	t.Helper()
	resources, err := Stage(files, map[string]Item{"": item}, unwatched)
	must(t, err)
	return resources[""]
}

// start does what a cluster's start does: it names a file, and then stages it.
func start(t *testing.T, files filestore.Store, item Item) yarnclient.LocalResource {
	t.Helper()
	must(t, catalog.Save(files, catalog.Record{Name: "c", Staged: []string{item.SHA256}}))
	return stageOne(t, files, item)
}

// launchable makes YARN's check.
func launchable(r yarnclient.LocalResource) bool {
	info, err := os.Stat(r.URL)
	return err == nil && info.Size() == r.Size && info.ModTime().UnixMilli() == r.ModTimeMillis
}

func TestEqualFilesGiveAnEqualZip(t *testing.T) {
	tree := fstest.MapFS{"lib/a.jar": {Data: []byte("a")}, "b": {Data: []byte("b")}}
	one, other := t.TempDir(), t.TempDir()
	odd := filepath.Join(other, "b")
	must(t, errors.Join(os.CopyFS(one, tree), os.CopyFS(other, tree), os.Chmod(odd, 0o700), os.Chtimes(odd, time.Time{}, time.Unix(1, 0))))
	first, firstErr := Zip("r.zip", one, []string{"lib/a.jar", "b"})
	second, secondErr := Zip("r.zip", other, []string{"b", "lib/a.jar"})
	must(t, errors.Join(firstErr, secondErr))
	if first.SHA256 != second.SHA256 {
		t.Error("the hashes differ")
	}
	staged := stageOne(t, filestore.Local(t.TempDir()), first)
	archive, err := zip.OpenReader(staged.URL)
	must(t, err)
	defer archive.Close()
	if data, err := fs.ReadFile(archive, "lib/a.jar"); err != nil || !bytes.Equal(data, []byte("a")) || !staged.Archive {
		t.Errorf("%+v holds %q, %v", staged, data, err)
	}
	if _, err := Zip("r.zip", one, []string{"missing"}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("zipping a missing file: %v", err)
	}
}

func TestASecondStageUploadsNothing(t *testing.T) {
	files := filestore.Local(t.TempDir())
	items := map[string]Item{"binary": binary, "conf": Bytes("conf", nil)}
	var uploads atomic.Int32
	for range 2 {
		resources, err := Stage(files, items, func(_ Item, content io.Reader) io.Reader {
			uploads.Add(1)
			return content
		})
		if err != nil || uploads.Load() != 2 || !launchable(resources["binary"]) || !launchable(resources["conf"]) {
			t.Fatalf("%d uploads gave %v, %v", uploads.Load(), resources, err)
		}
	}
}

func TestEqualContentCanHaveTwoNames(t *testing.T) {
	files := filestore.Local(t.TempDir())
	first, second := stageOne(t, files, Bytes("jdk.zip", []byte("x"))), stageOne(t, files, Bytes("jdk.tgz", []byte("x")))
	if !launchable(first) || !launchable(second) || !strings.HasSuffix(second.URL, ".tgz") {
		t.Errorf("staged %v and %v", first, second)
	}
}

func TestAFileThatChangesAfterHashingIsRefused(t *testing.T) {
	files, source := filestore.Local(t.TempDir()), filepath.Join(t.TempDir(), "f")
	must(t, os.WriteFile(source, []byte("before"), 0o600))
	item, err := File("f", source, false)
	must(t, errors.Join(err, os.WriteFile(source, []byte("after"), 0o600)))
	_, err = Stage(files, map[string]Item{"": item}, unwatched)
	if left, _ := files.List(manifest.StagedDir); !errors.Is(err, blobs.ErrDamaged) || len(left) > 0 {
		t.Errorf("got %v, and %v is left", err, left)
	}
}

func TestSweepTakesOnlyOldFilesThatNoRecordCanName(t *testing.T) {
	files, later := filestore.Local(t.TempDir()), time.Now().Add(2*KeptFor)
	used, unused := start(t, files, binary), stageOne(t, files, Bytes("old", nil))
	must(t, Sweep(files, time.Now()))
	must(t, files.Create("clusters/newer/cluster.json", strings.NewReader(`{"format":2}`)))
	if err := Sweep(files, later); err == nil || !launchable(unused) {
		t.Fatalf("a young file, or one that an unreadable record may name, was swept: %v", err)
	}
	must(t, errors.Join(catalog.Delete(files, "newer"), Sweep(files, later)))
	if left, _ := files.List(manifest.StagedDir); len(left) != 1 || !launchable(used) {
		t.Errorf("%v is left", left)
	}
}

// interrupted lets a test act before each rename and removal, or fail it.
type interrupted struct {
	filestore.Store
	calls  int
	before map[int]func() error
}

func (s *interrupted) step(call func() error) error {
	s.calls++
	if act := s.before[s.calls]; act != nil {
		if err := act(); err != nil {
			return err
		}
	}
	return call()
}

func (s *interrupted) Rename(from, to string) error {
	return s.step(func() error { return s.Store.Rename(from, to) })
}

func (s *interrupted) RemoveAll(name string) error {
	return s.step(func() error { return s.Store.RemoveAll(name) })
}

func TestUnstageLeavesARacingStartItsFile(t *testing.T) {
	for startAt := 1; startAt <= 2; startAt++ {
		for rivalAt := startAt + 1; rivalAt <= 4; rivalAt++ {
			files := filestore.Local(t.TempDir())
			stageOne(t, files, binary)
			var relied yarnclient.LocalResource
			must(t, Unstage(&interrupted{Store: files, before: map[int]func() error{
				startAt: func() error { relied = start(t, files, binary); return nil },
				rivalAt: func() error { return Unstage(files, everything) },
			}}, everything))
			if !launchable(relied) {
				t.Errorf("with a start before step %d and another sweep before step %d, the file is lost", startAt, rivalAt)
			}
		}
	}
}

func TestAFileThatCannotBePutBackIsNotDeleted(t *testing.T) {
	files, outage := filestore.Local(t.TempDir()), errors.New("outage")
	stageOne(t, files, binary)
	err := Unstage(&interrupted{Store: files, before: map[int]func() error{
		1: func() error { start(t, files, binary); return nil },
		2: func() error { return outage },
	}}, everything)
	if left, _ := files.List(manifest.StagedDir); !errors.Is(err, outage) || len(left) != 1 {
		t.Errorf("got %v, and %v is left", err, left)
	}
}

package blobs

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/jstorm-yarn/jstorm-yarn/internal/filestore"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDir(t *testing.T) Dir { return Dir{filestore.Local(t.TempDir()), "blobs"} }

func put(t rapid.TB, l *Ledger, text string) state.Blob {
	t.Helper()
	blob, err := l.Put(Bytes([]byte(text)))
	must(t, err)
	return blob
}

func using(blobs ...state.Blob) func() ([]state.Blob, bool) {
	return func() ([]state.Blob, bool) { return blobs, true }
}

func expectFiles(t *testing.T, d Dir, want ...string) {
	t.Helper()
	entries, err := d.Files.List(d.Path)
	must(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("the directory holds %v, want %v", got, want)
	}
}

func TestEqualContentIsStoredOnceAcrossTerms(t *testing.T) {
	dir := newDir(t)
	first := NewLedger(dir, 1, nil)
	blob := put(t, first, "jar")
	if again, later := put(t, first, "jar"), put(t, NewLedger(dir, 2, []state.Blob{blob}), "jar"); again != blob || later != blob {
		t.Errorf("%v became %v and %v", blob, again, later)
	}
	expectFiles(t, dir, blob.Key)
}

func TestSweepTakesOnlyWhatIsCertainlyUnused(t *testing.T) {
	dir := newDir(t)
	ledger := NewLedger(dir, 2, nil)
	used, held, unused := put(t, ledger, "used"), put(t, ledger, "held"), put(t, NewLedger(dir, 1, nil), "unused")
	later, halfWritten := put(t, NewLedger(dir, 3, nil), "later"), unused.Key+".X"+filestore.PartialSuffix
	for _, name := range []string{halfWritten, "notes"} {
		must(t, dir.Files.Create("blobs/"+name, strings.NewReader("")))
	}
	must(t, ledger.Sweep(func() ([]state.Blob, bool) { return nil, false }))
	expectFiles(t, dir, used.Key, held.Key, unused.Key, later.Key, halfWritten, "notes")

	first, second := ledger.Hold(held.SHA256), ledger.Hold(held.SHA256)
	first()
	first()
	must(t, ledger.Sweep(using(used)))
	expectFiles(t, dir, used.Key, held.Key, later.Key, "notes")
	second()
	must(t, ledger.Sweep(using(used)))
	expectFiles(t, dir, used.Key, later.Key, "notes")
}

func TestDamageIsDetectedAndAPutMendsALoss(t *testing.T) {
	dir := newDir(t)
	ledger := NewLedger(dir, 1, nil)
	mislabelled := Bytes([]byte("jar"))
	mislabelled.Open = Bytes([]byte("other")).Open
	if _, err := ledger.Put(mislabelled); !errors.Is(err, ErrDamaged) {
		t.Errorf("storing content under another's hash: %v", err)
	}
	expectFiles(t, dir)
	for _, c := range []struct {
		spoil func(path string) error
		want  error
	}{
		{os.Remove, fs.ErrNotExist},
		{func(path string) error { return os.Truncate(path, 1) }, ErrDamaged},
		{func(path string) error { return os.WriteFile(path, []byte("jaR"), 0o600) }, ErrDamaged},
	} {
		blob := put(t, ledger, "jar")
		if data, err := dir.Read(blob); err != nil || string(data) != "jar" {
			t.Fatalf("after a put, read %q, %v", data, err)
		}
		must(t, c.spoil(dir.Files.URL("blobs/"+blob.Key)))
		if _, err := dir.Read(blob); !errors.Is(err, c.want) {
			t.Errorf("got %v, want %v", err, c.want)
		}
	}
}

func TestAHeldBlobSurvivesConcurrentSweeps(t *testing.T) {
	dir := newDir(t)
	ledger := NewLedger(dir, 1, nil)
	var records sync.Map
	recorded := func() (blobs []state.Blob, certain bool) {
		for _, blob := range records.Range {
			blobs = append(blobs, blob.(state.Blob))
		}
		return blobs, true
	}
	var requests sync.WaitGroup
	for request := range 6 {
		requests.Go(func() {
			for round := range 40 {
				content := Bytes(fmt.Append(nil, (request+round)%4))
				release := ledger.Hold(content.SHA256)
				blob, putErr := ledger.Put(content)
				records.Store(request, blob)
				release()
				_, readErr := dir.Read(blob)
				records.Delete(request)
				if err := errors.Join(putErr, readErr, ledger.Sweep(recorded)); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	requests.Wait()
	must(t, ledger.Sweep(recorded))
	expectFiles(t, dir)
}

// laggard is a store whose deletions arrive when the test says so.
type laggard struct {
	filestore.Store
	pending []string
}

func (s *laggard) RemoveAll(name string) error {
	s.pending = append(s.pending, name)
	return nil
}

func TestNoLeaderDeletesWhatTheStoredStateUses(t *testing.T) {
	type leader struct {
		*Ledger
		view map[int]state.Blob
	}
	disk := filestore.Local(t.TempDir())
	rapid.Check(t, func(t *rapid.T) {
		must(t, disk.RemoveAll("blobs"))
		files := &laggard{Store: disk}
		dir := Dir{files, "blobs"}
		// The last leader's view is the stored state. The others do not know that they are deposed.
		leaders := []leader{{NewLedger(dir, 0, nil), map[int]state.Blob{}}}
		stored := func() map[int]state.Blob { return leaders[len(leaders)-1].view }
		anyLeader := func(t *rapid.T) leader {
			return leaders[len(leaders)-1-rapid.IntRange(0, len(leaders)-1).Draw(t, "age")]
		}
		topology := rapid.IntRange(0, 1)
		t.Repeat(map[string]func(*rapid.T){
			"elect": func(*rapid.T) {
				leaders = append(leaders, leader{NewLedger(dir, int32(len(leaders)), slices.Collect(maps.Values(stored()))), maps.Clone(stored())})
			},
			"submit": func(t *rapid.T) {
				l := anyLeader(t)
				if blob := put(t, l.Ledger, rapid.SampledFrom([]string{"a", "b"}).Draw(t, "jar")); int(l.epoch) == len(leaders)-1 {
					l.view[topology.Draw(t, "topology")] = blob
				}
			},
			"kill": func(t *rapid.T) { delete(stored(), topology.Draw(t, "topology")) },
			"sweep": func(t *rapid.T) {
				l := anyLeader(t)
				must(t, l.Sweep(using(slices.Collect(maps.Values(l.view))...)))
			},
			"deletions arrive": func(t *rapid.T) {
				for _, name := range files.pending {
					must(t, disk.RemoveAll(name))
				}
				files.pending = nil
			},
			"": func(t *rapid.T) {
				for _, blob := range stored() {
					_, err := dir.Read(blob)
					must(t, err)
				}
			},
		})
	})
}

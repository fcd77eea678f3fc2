package blobs

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/jstorm-yarn/jstorm-yarn/internal/filestore"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

// Ledger adds and deletes blobs for one term of a leader.
//
// The file store cannot check an epoch, so names do the fencing. A key is
// HASH-EPOCH-SERIAL and is never used twice, and a leader deletes no key of a
// later epoch. A deposed leader can therefore delete only what no later leader
// can come to need.
type Ledger struct {
	dir     Dir
	epoch   int32
	writing singleflight.Group

	mu     sync.Mutex
	serial int
	byHash map[string]state.Blob
	// holds counts, by hash, the requests that may yet come to use a blob.
	holds map[string]int
}

// NewLedger starts from the blobs that the stored state uses.
func NewLedger(dir Dir, epoch int32, used []state.Blob) *Ledger {
	l := &Ledger{dir: dir, epoch: epoch, byHash: map[string]state.Blob{}, holds: map[string]int{}}
	for _, blob := range used {
		l.byHash[blob.SHA256] = blob
	}
	return l
}

// Hold keeps Sweep away from content with these hashes until release is called.
func (l *Ledger) Hold(hashes ...string) (release func()) {
	add := func(n int) {
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, hash := range hashes {
			if l.holds[hash] += n; l.holds[hash] == 0 {
				delete(l.holds, hash)
			}
		}
	}
	add(1)
	return sync.OnceFunc(func() { add(-1) })
}

// Put stores content unless an equal blob is there. The caller must Hold its
// hash until a record names the blob.
func (l *Ledger) Put(content Content) (state.Blob, error) {
	stored, err, _ := l.writing.Do(content.SHA256, func() (any, error) {
		l.mu.Lock()
		blob, known := l.byHash[content.SHA256]
		l.serial++
		key := fmt.Sprintf("%s-%d-%d", content.SHA256, l.epoch, l.serial)
		l.mu.Unlock()
		if known {
			// One that is lost or cut short is stored again.
			info, err := l.dir.Files.Stat(path.Join(l.dir.Path, blob.Key))
			if err == nil && info.Size() == blob.Size || err != nil && !errors.Is(err, fs.ErrNotExist) {
				return blob, err
			}
		}
		blob = state.Blob{Key: key, SHA256: content.SHA256, Size: content.Size}
		source, err := content.Open()
		if err != nil {
			return blob, err
		}
		defer source.Close()
		if err := filestore.Publish(l.dir.Files, path.Join(l.dir.Path, key), Verified(source, content.SHA256)); err != nil {
			return blob, err
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.byHash[blob.SHA256] = blob
		return blob, nil
	})
	return stored.(state.Blob), err
}

// Sweep deletes every file that is neither used nor held. Used lists the blobs
// of the stored state; it reports false if that is not known for certain.
func (l *Ledger) Sweep(used func() ([]state.Blob, bool)) error {
	files, err := l.dir.Files.List(l.dir.Path)
	if err != nil {
		return err
	}
	// Under the lock no hold can end, so a blob that a request is about to
	// record is seen either as held or as used.
	l.mu.Lock()
	blobs, certain := used()
	if !certain {
		l.mu.Unlock()
		return nil
	}
	keep := map[string]bool{}
	for _, blob := range blobs {
		keep[blob.Key] = true
	}
	maps.DeleteFunc(l.byHash, func(hash string, blob state.Blob) bool { return !keep[blob.Key] && l.holds[hash] == 0 })
	var orphans []string
	for _, file := range files {
		if hash, epoch, ok := parseKey(file.Name()); ok && epoch <= l.epoch && !keep[file.Name()] && l.holds[hash] == 0 {
			orphans = append(orphans, file.Name())
		}
	}
	l.mu.Unlock()
	for _, name := range orphans {
		err = errors.Join(err, l.dir.Files.RemoveAll(path.Join(l.dir.Path, name)))
	}
	return err
}

// parseKey also reads the name of a blob that was left half-written.
func parseKey(name string) (hash string, epoch int32, ok bool) {
	parts := strings.Split(name, "-")
	if len(parts) != 3 {
		return "", 0, false
	}
	number, err := strconv.ParseInt(parts[1], 10, 32)
	return parts[0], int32(number), err == nil
}

// Package release changes, in place, the release that a container's daemon runs.
//
// YARN cannot give a running container new files, and relaunches an application
// master from its first ones. So a daemon fetches the release itself, below
// releases/ in its container, and exits. The keeper starts the container's first
// program as ever, and that hands over to the release that three links name:
//
//	next     to be tried at the next start
//	trying   started, and not yet confirmed; found at a start, it has failed
//	current  confirmed
package release

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/jstorm-yarn/jstorm-yarn/internal/blobs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/filestore"
	"github.com/jstorm-yarn/jstorm-yarn/internal/manifest"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/unpack"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

const (
	dirVariable = "JSTORM_YARN_RELEASE"
	recordName  = "release.json"
	failureName = "failure"
)

// Shelf is the releases of the container in a directory.
type Shelf struct{ Container string }

func (s Shelf) path(name string) string { return filepath.Join(s.Container, "releases", name) }

// Installed is the release that this process runs.
type Installed struct {
	state.Release
	// Dir holds its files, by the names in package manifest.
	Dir string
	// Serial is that of the rollout that brought it, or zero.
	Serial int
	// OnTrial means that it was not yet confirmed when it started.
	OnTrial bool
}

// Enter replaces this process with the release that the container should run,
// unless it is that already. First is the release that YARN launched.
func (s Shelf) Enter(first state.Release) (Installed, error) {
	if dir := os.Getenv(dirVariable); filepath.Dir(dir) == s.path("") {
		data, err := os.ReadFile(filepath.Join(dir, recordName))
		if err != nil {
			return Installed{}, err
		}
		trying, _ := os.Readlink(s.path("trying"))
		release, err := state.Decode[state.Release](data)
		serial, _ := strconv.Atoi(filepath.Base(dir)) // Fetch named it
		return Installed{release, dir, serial, trying == dir}, err
	}
	cause := errors.New("its daemon did not come up")
	if os.Rename(s.path("next"), s.path("trying")) == nil {
		cause = fmt.Errorf("its program cannot be started: %w", s.exec("trying"))
	}
	if dir, err := os.Readlink(s.path("trying")); err == nil {
		Blame(dir, cause)
		_ = os.Remove(s.path("trying")) // it is blamed again otherwise
	}
	// If this fails, the first release runs and fetches the right one again.
	_ = s.exec("current")
	return Installed{Release: first, Dir: s.Container}, nil
}

func (s Shelf) exec(link string) error {
	dir, err := os.Readlink(s.path(link))
	if err != nil {
		return err
	}
	// First, since the first of two equal variables wins.
	return syscall.Exec(filepath.Join(dir, manifest.BinaryName), os.Args, append([]string{dirVariable + "=" + dir}, os.Environ()...))
}

// Confirm makes the release on trial the container's own.
func (s Shelf) Confirm() error { return os.Rename(s.path("trying"), s.path("current")) }

// Blame records why the release in a directory failed, unless that is known.
func Blame(dir string, cause error) {
	if file, err := os.OpenFile(filepath.Join(dir, failureName), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		defer file.Close()
		_, _ = file.WriteString(cause.Error()) // the file alone says that it failed
	}
}

// Failure says why a rollout's release failed here, or nothing if it has not.
func (s Shelf) Failure(serial int) string {
	cause, err := os.ReadFile(filepath.Join(s.path(strconv.Itoa(serial)), failureName))
	if err != nil {
		return ""
	}
	return cmp.Or(string(cause), "its daemon did not come up")
}

// Fetch readies a rollout's release for the next start. It downloads only the
// files in which that differs from the present one.
func (s Shelf) Fetch(files filestore.Store, rollout state.Rollout, present Installed, role state.Role) error {
	dir := s.path(strconv.Itoa(rollout.Serial))
	if err := cmp.Or(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	if err := download(files, rollout.Release.Manifest, filepath.Join(dir, manifest.FileName)); err != nil {
		return err
	}
	had, hadErr := manifest.Load(present.Dir)
	next, err := manifest.Load(dir)
	if err := cmp.Or(hadErr, err); err != nil {
		return err
	}
	for name, resource := range next.ResourcesFor(role) {
		if had.Resources[name] == resource {
			err = os.Symlink(filepath.Join(present.Dir, name), filepath.Join(dir, name))
		} else {
			err = download(files, resource, filepath.Join(dir, name))
		}
		if err != nil {
			return fmt.Errorf("fetch %s: %w", name, err)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, recordName), state.Encode(rollout.Release), 0o600); err != nil {
		return err
	}
	return renameio.Symlink(dir, s.path("next"))
}

func download(files filestore.Store, resource yarnclient.LocalResource, target string) error {
	hash, name := path.Base(path.Dir(resource.URL)), path.Base(resource.URL)
	source, err := files.Open(path.Join(manifest.StagedDir, hash, name))
	if err != nil {
		return err
	}
	defer source.Close()
	dir := filestore.Local(filepath.Dir(target))
	if err := dir.Create(name, blobs.Verified(source, hash)); err != nil || !resource.Archive {
		return err
	}
	defer os.Remove(dir.URL(name))
	return unpack.Archive(dir.URL(name), target)
}

package localyarn

import (
	"bytes"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/jstorm-yarn/jstorm-yarn/internal/procs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/unpack"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/credentials"
)

const recordName = "container.json"

func (a application) workDir(id yarnclient.ContainerID) string {
	return a.path("containers", string(id))
}
func (a application) logDir(id yarnclient.ContainerID) string { return a.path("logs", string(id)) }

// containers lists those that were launched and whose exit is not yet reported.
func (a application) containers() (launched []yarnclient.Container) {
	entries, _ := os.ReadDir(a.path("containers"))
	for _, entry := range entries {
		if c, err := readRecord[yarnclient.Container](a.path("containers", entry.Name(), recordName)); err == nil {
			launched = append(launched, c)
		}
	}
	return launched
}

// launch does what a NodeManager does, and nothing if it has done so before.
func (a application) launch(c yarnclient.Container, launch yarnclient.LaunchContext) error {
	dir, logs := a.workDir(c.ID), a.logDir(c.ID)
	if err := os.Mkdir(dir, 0o700); errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	tokens := filepath.Join(dir, "container_tokens")
	err := errors.Join(os.MkdirAll(logs, 0o700), os.WriteFile(tokens, launch.Credentials.Marshal(), 0o600))
	for name, resource := range launch.Resources {
		err = errors.Join(err, localize(resource, filepath.Join(dir, name)))
	}
	if err != nil {
		return err
	}
	cmd := exec.Command("/bin/sh", "-c", strings.ReplaceAll(launch.Command, "<LOG_DIR>", `"$LOG_DIRS"`))
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "CONTAINER_ID="+string(c.ID), "NM_HOST="+Host, "LOG_DIRS="+logs, credentials.FileVariable+"="+tokens)
	for name, value := range launch.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	if err := Detach(cmd, string(c.ID)); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, recordName), state.Encode(c), 0o600)
}

// Detach starts a process that outlives this one, and that package procs finds
// by the given mark.
func Detach(cmd *exec.Cmd, mark string) error {
	cmd.Env = append(cmd.Environ(), procs.ContainerMark+"="+mark)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // only so that it leaves no zombie
	return nil
}

// localize links a staged file, or the directory that an archive unpacks to.
func localize(resource yarnclient.LocalResource, link string) error {
	if !resource.Archive {
		return os.Symlink(resource.URL, link)
	}
	unpacked := resource.URL + ".unpacked"
	if _, err := os.Stat(unpacked); err != nil {
		temp := unpacked + rand.Text()
		defer os.RemoveAll(temp)
		if err := unpack.Archive(resource.URL, temp); err != nil {
			return err
		}
		_ = os.Rename(temp, unpacked) // fails only if another launch was first
	}
	return os.Symlink(unpacked, link)
}

// lastWords is the last line that a container wrote to its standard error.
func (a application) lastWords(id yarnclient.ContainerID) string {
	written, _ := os.ReadFile(filepath.Join(a.logDir(id), "stderr"))
	written = bytes.TrimSpace(written)
	return string(written[bytes.LastIndexByte(written, '\n')+1:])
}

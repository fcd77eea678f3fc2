package jstormhome

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// Version is the JStorm release that Fetch gets.
const Version = "2.2.1"

const (
	copyGoal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
	pom      = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>jstorm-yarn</groupId>
  <artifactId>runtime</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>com.alibaba.jstorm</groupId>
      <artifactId>jstorm-core</artifactId>
      <version>` + Version + `</version>
    </dependency>
  </dependencies>
</project>
`
	// mavenExitWait bounds the wait for children of a cancelled Maven that hold its output open.
	mavenExitWait = time.Second
)

// Fetch returns the runtime kept in cacheDir. The first call gets it with the
// user's Maven, and so with their mirrors and proxies. Callers in any process
// take turns, and none sees half a runtime.
func Fetch(ctx context.Context, cacheDir string) (*Home, error) {
	dir := filepath.Join(cacheDir, "jstorm-"+Version)
	if isMissing(dir) {
		if err := install(ctx, dir); err != nil {
			return nil, fmt.Errorf("fetching JStorm %s: %w", Version, err)
		}
	}
	h, err := Open(dir)
	if err != nil {
		return nil, fmt.Errorf("%w, or delete this one to fetch it again", err)
	}
	return h, nil
}

func isMissing(dir string) bool {
	_, err := os.Stat(dir)
	return errors.Is(err, fs.ErrNotExist)
}

func install(ctx context.Context, dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	// Maven's own repository is not safe for two downloads of one artifact.
	held, err := lock(ctx, dir+".lock")
	if err != nil {
		return err
	}
	defer held.Close()
	if !isMissing(dir) {
		return nil
	}

	partial := dir + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o755)); err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if err := runMaven(ctx, partial); err != nil {
		return err
	}
	if _, err := Open(partial); err != nil {
		return err
	}
	return os.Rename(partial, dir)
}

func runMaven(ctx context.Context, dir string) error {
	if err := os.WriteFile(filepath.Join(dir, "pom.xml"), []byte(pom), 0o644); err != nil {
		return err
	}
	const otherwise = "set JSTORM_HOME or the spec's runtime key to an unpacked JStorm release"
	mvn := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", "--strict-checksums", copyGoal, "-DincludeScope=runtime", "-DoutputDirectory=lib")
	mvn.Dir, mvn.WaitDelay = dir, mavenExitWait
	output, err := mvn.CombinedOutput()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("mvn is not on PATH; install Maven, or " + otherwise)
	}
	return fmt.Errorf("mvn failed (%w); fix what it reports, or %s:\n%.2000s", err, otherwise, bytes.TrimSpace(output))
}

// lock waits for an exclusive lock on path, which lasts until the file is closed.
func lock(ctx context.Context, path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return nil, err
	}
	locked := make(chan error, 1)
	go func() { locked <- unix.Flock(int(f.Fd()), unix.LOCK_EX) }()
	select {
	case err := <-locked:
		if err != nil {
			return nil, errors.Join(fmt.Errorf("locking %s: %w", path, err), f.Close())
		}
		return f, nil
	case <-ctx.Done():
		go func() { // flock cannot be interrupted, so give the lock up when it comes
			<-locked
			f.Close()
		}()
		return nil, ctx.Err()
	}
}

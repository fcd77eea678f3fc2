// Package jstormhome finds, or fetches, the jars that stock JStorm workers run on.
package jstormhome

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// workerClass marks the core jar, whatever that is named.
const workerClass = "com/alibaba/jstorm/daemon/worker/Worker.class"

// log4jJar matches what the stock supervisor leaves off a worker's class path
// by default, because it clashes with Logback.
var log4jJar = regexp.MustCompile(`^(slf4j-log4j|log4j)[-._0-9]*\.jar$`)

// Home is a JStorm runtime directory.
type Home struct {
	Dir     string // absolute
	Version string // of the core jar, such as 2.2.1

	// Paths relative to Dir, sorted.
	core       string
	jars, exts []string

	entries coreEntries
}

// Open reads an unpacked JStorm release, or a directory with its jars in lib/.
func Open(dir string) (*Home, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	h := &Home{Dir: abs}
	if err = h.listJars(); err == nil {
		err = h.findCore()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a JStorm runtime: %w; name the directory of an unpacked JStorm %s release", abs, err, Version)
	}
	return h, nil
}

// ClassPath returns the absolute paths of a worker's jars: the core jar, then
// the others in order, without lib/ext and log4j.
func (h *Home) ClassPath() []string {
	paths := []string{filepath.Join(h.Dir, h.core)}
	for _, jar := range h.jars {
		if jar != h.core && !log4jJar.MatchString(filepath.Base(jar)) {
			paths = append(paths, filepath.Join(h.Dir, jar))
		}
	}
	return paths
}

// Files returns every jar that some worker may need, sorted and relative to Dir.
func (h *Home) Files() []string {
	return slices.Sorted(slices.Values(slices.Concat(h.jars, h.exts)))
}

func (h *Home) listJars() error {
	if _, err := os.ReadDir(h.Dir); err != nil {
		return err
	}
	// Unlike a walk, a glob follows links to directories.
	tree := os.DirFS(h.Dir)
	glob := func(patterns ...string) (names []string) {
		for _, pattern := range patterns {
			found, _ := fs.Glob(tree, pattern) // fails only on a bad pattern
			names = append(names, found...)
		}
		slices.Sort(names)
		// An archive made on macOS has a hidden "._" companion for each jar.
		return slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(filepath.Base(name), ".") })
	}
	h.jars, h.exts = glob("*.jar", "lib/*.jar"), glob("lib/ext/*.jar", "lib/ext/*/*.jar")
	if len(h.jars) == 0 {
		return errors.New("there is no jar in it or in its lib/")
	}
	return nil
}

// findCore opens the other jars only if none of those named for JStorm is the core.
func (h *Home) findCore() error {
	var likely, others []string
	for _, jar := range h.jars {
		if strings.Contains(filepath.Base(jar), "jstorm") {
			likely = append(likely, jar)
		} else {
			others = append(others, jar)
		}
	}
	for _, candidates := range [][]string{likely, others} {
		for _, jar := range candidates {
			if err := h.consider(jar); err != nil {
				return err
			}
		}
		if h.core != "" {
			return nil
		}
	}
	return errors.New("none of its jars is jstorm-core")
}

func (h *Home) consider(jar string) error {
	archive, err := zip.OpenReader(filepath.Join(h.Dir, jar))
	if err != nil {
		return fmt.Errorf("%s cannot be read: %w", jar, err)
	}
	defer archive.Close()
	if find(archive, workerClass) == nil {
		return nil
	}
	if h.core != "" {
		return fmt.Errorf("both %s and %s are jstorm-core, and only one may be", h.core, jar)
	}
	version := readEntry(archive, "version")
	if version.err != nil {
		return fmt.Errorf("%s: %w", jar, version.err)
	}
	h.core, h.Version, h.entries = jar, strings.TrimSpace(string(version.content)), readCoreEntries(archive)
	return nil
}

// Package jarfile reads the `resources` directory of a topology's jar, which
// holds the scripts of multilang components.
package jarfile

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// Limits on what a jar's resources may unpack to.
const (
	MaxResourceBytes = 4 << 30
	MaxResources     = 100_000
)

const resourcesDir = "resources/"

// Check says whether a jar is safe to unpack.
func Check(jar *os.File) error {
	return Resources(jar, func(string, func() (io.ReadCloser, error)) error { return nil })
}

// Resources visits each file below resources/. An empty file counts as an empty
// jar: the stock client sends one for a topology that has only lib jars.
func Resources(jar *os.File, visit func(name string, open func() (io.ReadCloser, error)) error) error {
	info, err := jar.Stat()
	if err != nil || info.Size() == 0 {
		return err
	}
	archive, err := zip.NewReader(jar, info.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return fmt.Errorf("it is not a jar (%w); build it again", err)
	}
	var bytes uint64
	count := 0
	for _, entry := range archive.File {
		if slices.Contains(strings.Split(entry.Name, "/"), "..") {
			return fmt.Errorf(`its entry %.200q has ".." in its path; build the jar without it`, entry.Name)
		}
		if !strings.HasPrefix(path.Clean(entry.Name), resourcesDir) || entry.FileInfo().IsDir() {
			continue
		}
		// Package zip fails an entry that outgrows its stated size.
		bytes += min(entry.UncompressedSize64, MaxResourceBytes+1)
		if count++; bytes > MaxResourceBytes || count > MaxResources {
			return fmt.Errorf("its %s unpack to over %s or %d files; keep large data in HDFS instead",
				resourcesDir, humanize.IBytes(MaxResourceBytes), MaxResources)
		}
		if err := visit(entry.Name, entry.Open); err != nil {
			return err
		}
	}
	return nil
}

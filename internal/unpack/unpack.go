// Package unpack opens a staged archive where there is no NodeManager to do it.
package unpack

import (
	"archive/zip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Archive unpacks a zip, or with the system's tar as YARN does, any other kind.
func Archive(archive, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if filepath.Ext(archive) != ".zip" {
		if output, err := exec.Command("tar", "-xf", archive, "-C", dir).CombinedOutput(); err != nil {
			return fmt.Errorf("unpack %s: %w: %.200s", filepath.Base(archive), err, output)
		}
		return nil
	}
	entries, err := zip.OpenReader(archive)
	if err != nil {
		return fmt.Errorf("unpack %s: %w", filepath.Base(archive), err)
	}
	defer entries.Close()
	return os.CopyFS(dir, entries)
}

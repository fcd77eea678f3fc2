package jarfile

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// zipped makes a jar whose entries hold their own names, and claim the given size if it is not zero.
func zipped(t testing.TB, claimed uint64, names ...string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, name := range names {
		create := archive.CreateHeader
		if claimed > 0 {
			create = archive.CreateRaw
		}
		entry, err := create(&zip.FileHeader{Name: name, UncompressedSize64: claimed})
		if err == nil && !strings.HasSuffix(name, "/") {
			_, err = io.WriteString(entry, name)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func unpack(t testing.TB, data []byte) (map[string]string, error) {
	file, err := os.Create(filepath.Join(t.TempDir(), "jar"))
	if err == nil {
		defer file.Close()
		_, err = file.Write(data)
	}
	if err != nil {
		t.Fatal(err)
	}
	if err := Check(file); err != nil {
		return nil, err
	}
	files := map[string]string{}
	return files, Resources(file, func(name string, open func() (io.ReadCloser, error)) error {
		entry, err := open()
		if err != nil {
			return err
		}
		text, err := io.ReadAll(entry)
		files[name] = string(text)
		return errors.Join(err, entry.Close())
	})
}

func TestOnlyFilesBelowResourcesAreVisited(t *testing.T) {
	got, err := unpack(t, zipped(t, 0, "A.class", "/resources/rooted", "resources.txt", "resources/", "resources/.", "resources/a..b", "resources/lib/", "resources/lib/c d.py"))
	want := map[string]string{"resources/a..b": "resources/a..b", "resources/lib/c d.py": "resources/lib/c d.py"}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := unpack(t, nil); err != nil || len(got) > 0 {
		t.Errorf("an empty file gave %q, %v", got, err)
	}
}

func TestRefusals(t *testing.T) {
	many := make([]string, MaxResources+1)
	for i := range many {
		many[i] = fmt.Sprint("resources/", i)
	}
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"text":             {[]byte("text"), "it is not a jar"},
		"cut off":          {zipped(t, 0, "resources/a")[:40], "it is not a jar"},
		"above the jar":    {zipped(t, 0, "../a"), `"../a" has ".."`},
		"out of resources": {zipped(t, 0, "resources/../stormconf.ser"), `has ".."`},
		"too large in sum": {zipped(t, MaxResourceBytes/2+1, "resources/a", "resources/b"), "over 4.0 GiB"},
		"sizes that wrap":  {zipped(t, 1<<63, "resources/a", "resources/b"), "over 4.0 GiB"},
		"too many":         {zipped(t, 0, many...), "100000 files"},
	} {
		if _, err := unpack(t, c.data); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func FuzzResources(f *testing.F) {
	f.Add(zipped(f, 0, "resources/a", "./resources/b", "resources/../c"))
	f.Add(zipped(f, 0, "resources/a", "./resources/b"))
	f.Fuzz(func(t *testing.T, data []byte) {
		files, _ := unpack(t, data)
		for name := range files {
			if !strings.HasPrefix(filepath.Join("/topology", name), "/topology/resources/") {
				t.Errorf("%q would be unpacked outside resources", name)
			}
		}
	})
}

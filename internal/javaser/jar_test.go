//go:build services

package javaser

import (
	"archive/zip"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stock/stocktest"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
)

func TestUIDsMatchTheJVMsForTheWholeCoreJar(t *testing.T) {
	path := filepath.Join(testenv.JStormHome(), "lib", "jstorm-core-2.2.1.jar")
	jar, err := zip.OpenReader(path)
	if err != nil {
		t.Fatal(err)
	}
	defer jar.Close()

	lines := stocktest.Java(t, testenv.JDKs()[0], "ListUIDs", nil, path)
	if len(lines) < 1000 {
		t.Fatalf("the JVM listed only %d classes", len(lines))
	}
	t.Logf("comparing %d classes", len(lines))
	for _, line := range lines {
		name, want, _ := strings.Cut(line, " ")
		class, err := fs.ReadFile(jar, name)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := SerialVersionUID(class); err != nil || strconv.FormatInt(got, 10) != want {
			t.Errorf("%s: got %d, %v; want %s", name, got, err, want)
		}
	}
}

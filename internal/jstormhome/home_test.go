package jstormhome

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
)

type files map[string]string

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func jar(t *testing.T, entries files) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for name, content := range entries {
		entry, err := w.Create(name)
		check(t, err)
		_, err = entry.Write([]byte(content))
		check(t, err)
	}
	check(t, w.Close())
	return b.String()
}

func coreJar(t *testing.T, defaults string) string {
	return jar(t, files{workerClass: "", "version": "2.2.1\r\n", "defaults.yaml": defaults})
}

func tree(t *testing.T, content files) string {
	dir := filepath.Join(t.TempDir(), "a [home]")
	for name, data := range content {
		path := filepath.Join(dir, name)
		check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(data), 0o755)))
	}
	return dir
}

func open(t testing.TB, dir string) *Home {
	t.Helper()
	h, err := Open(dir)
	check(t, err)
	return h
}

func TestARelease(t *testing.T) {
	other := jar(t, nil)
	dir := tree(t, files{
		"jstorm-core-2.2.1.jar": coreJar(t, ""), "._jstorm-core-2.2.1.jar": "", "a.jar": other, "ui.war": "", "example/e.jar": "",
		"lib/clojure.jar": other, "lib/log4j-over-slf4j-1.6.6.jar": other, "lib/log4j-1.2.17.jar": other, "lib/slf4j-log4j12-1.7.5.jar": other,
		"lib/ext/hbase/h.jar": other,
	})
	t.Chdir(dir)
	h := open(t, ".")
	expect(t, "2.2.1", h.Version)
	expect(t, []string{dir + "/jstorm-core-2.2.1.jar", dir + "/a.jar", dir + "/lib/clojure.jar", dir + "/lib/log4j-over-slf4j-1.6.6.jar"}, h.ClassPath())
	expect(t, []string{
		"a.jar", "jstorm-core-2.2.1.jar", "lib/clojure.jar", "lib/ext/hbase/h.jar",
		"lib/log4j-1.2.17.jar", "lib/log4j-over-slf4j-1.6.6.jar", "lib/slf4j-log4j12-1.7.5.jar",
	}, h.Files())
}

func TestTheCoreIsFoundByContentBehindALink(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Symlink(tree(t, files{"jstorm-core.jar": jar(t, nil), "z.jar": coreJar(t, "")}), filepath.Join(dir, "lib")))
	expect(t, []string{dir + "/lib/z.jar", dir + "/lib/jstorm-core.jar"}, open(t, dir).ClassPath())
}

func TestOpenSaysWhatIsWrong(t *testing.T) {
	for want, content := range map[string]files{
		"no such file":                   nil,
		"there is no jar":                {"jstorm-2.2.1/lib/jstorm-core.jar": coreJar(t, "")},
		"none of its jars":               {"lib/storm-core.jar": jar(t, nil)},
		"jstorm-core.jar cannot be read": {"jstorm-core.jar": coreJar(t, "")[:50]},
		"only one may be":                {"jstorm-core-1.jar": coreJar(t, ""), "lib/jstorm-core-2.jar": coreJar(t, "")},
		`no entry "version"`:             {"core.jar": jar(t, files{workerClass: ""})},
		"over the limit":                 {"core.jar": jar(t, files{workerClass: "", "version": strings.Repeat("1", maxEntrySize+1)})},
	} {
		_, err := Open(tree(t, content))
		expectError(t, err, want)
	}
}

func TestEntriesOfTheCoreJar(t *testing.T) {
	h := open(t, tree(t, files{"core.jar": coreJar(t, "\ufeffa: 1\r\nb: [2.0]\r\na: null\r\n")}))
	defaults, err := h.Defaults()
	check(t, err)
	expect(t, stock.Conf{"a": nil, "b": []any{2.0}}, defaults)

	_, err = h.TopologyUID()
	expectError(t, err, "StormTopology.class")
	_, err = open(t, tree(t, files{"core.jar": coreJar(t, "- a")})).Defaults()
	expectError(t, err, "defaults.yaml in ")
}

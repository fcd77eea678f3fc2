package worker

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/jstorm-yarn/jstorm-yarn/internal/blobs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/definition"
	"github.com/jstorm-yarn/jstorm-yarn/internal/filestore"
	"github.com/jstorm-yarn/jstorm-yarn/internal/jstormhome"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// jar takes names and contents in turn.
func jar(t *testing.T, entries ...string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for pair := range slices.Chunk(entries, 2) {
		entry, err := archive.Create(pair[0])
		check(t, err)
		_, err = io.WriteString(entry, pair[1])
		check(t, err)
	}
	check(t, archive.Close())
	return data.Bytes()
}

func TestCommand(t *testing.T) {
	home := t.TempDir()
	check(t, errors.Join(
		os.WriteFile(filepath.Join(home, "jstorm-core.jar"), jar(t, "com/alibaba/jstorm/daemon/worker/Worker.class", "", "version", "2.2.1"), 0o600),
		os.WriteFile(filepath.Join(home, "logback-core.jar"), nil, 0o600),
		os.WriteFile(filepath.Join(home, "netty.jar"), nil, 0o600)))
	runtime, err := jstormhome.Open(home)
	check(t, err)
	site := &Site{Supervisor: "sup", Dir: "/my site", LogDir: "/logs", JavaHome: "/jdk", Runtime: runtime}
	job := state.Job{Topology: "t-1-2", Name: "t", Port: 6800, Size: state.WorkerSize{HeapBytes: 512 << 20, JVMOptions: "-Dslot"}}

	// Each pattern is a run of arguments, with | between them.
	for name, c := range map[string]struct {
		conf stock.Conf
		want []string
	}{
		"plain": {nil, []string{
			"/jdk/bin/java|-XX:+IgnoreUnrecognizedVMOptions", "-Xms524288k|-Xmx524288k", "-Dlogfile.name=t-worker-6800.log",
			"-XX:HeapDumpPath=/logs|-Dslot|-cp|/my site/conf:HOME/jstorm-core.jar:HOME/logback-core.jar:HOME/netty.jar:/lib.jar:/top.jar|jstormyarn.WorkerEntry|t-1-2|sup|6800|id|/lib.jar:/top.jar",
		}},
		"initial heap":      {stock.Conf{"worker.memory.min.size": int64(256 << 20)}, []string{"-Xms262144k|-Xmx524288k"}},
		"cluster options":   {stock.Conf{"worker.gc.childopts": " -Da  -Db=%JSTORM_HOME%/x"}, []string{"-XX:HeapDumpPath=/logs|-Da|-Db=HOME/x|-Dslot"}},
		"topology options":  {stock.Conf{"worker.gc.childopts": "-Da", "topology.worker.childopts": []any{"-Db", "-Dc=$(x)"}}, []string{"-XX:HeapDumpPath=/logs|-Db|-Dc=$(x)|-Dslot"}},
		"options set aside": {stock.Conf{"worker.gc.childopts": "-Xmx9g", "topology.worker.childopts": ""}, []string{"-XX:HeapDumpPath=/logs|-Dslot"}},
		"class loader": {stock.Conf{"topology.enable.classloader": true, "topology.classpath": "/extra"}, []string{
			"--patch-module=jdk.unsupported=/my site/conf/jdk-patch", "/my site/conf:HOME/jstorm-core.jar:HOME/logback-core.jar:HOME/netty.jar", "id|/extra:/lib.jar:/top.jar",
		}},
		"other jars": {stock.Conf{"user.defined.log4j.conf": "/log4j.xml", "exclude.jars": "netty", "worker.external": "hbase"}, []string{
			"-Dlog4j.configuration=file:/log4j.xml", "/my site/conf:HOME/jstorm-core.jar:/lib.jar:/top.jar:HOME/lib/ext/hbase/*",
		}},
	} {
		args := site.Command(job, "id", Installed{Conf: c.conf, Jars: []string{"/lib.jar", "/top.jar"}}).Args
		line := "|" + strings.ReplaceAll(strings.Join(args, "|"), home, "HOME") + "|"
		for _, want := range c.want {
			if !strings.Contains(line, "|"+want+"|") {
				t.Errorf("%s: %s is not in %s", name, want, line)
			}
		}
	}
}

func TestOnlyJDK8IsToldTheSizeOfTheYoungGeneration(t *testing.T) {
	for classes, want := range map[string]bool{"jre/lib/rt.jar": true, "lib/rt.jar": true, "lib/modules": false} {
		site := &Site{JavaHome: t.TempDir(), Runtime: &jstormhome.Home{}}
		check(t, ensureFile(filepath.Join(site.JavaHome, classes), nil))
		if args := site.Command(state.Job{}, "id", Installed{}).Args; slices.Contains(args, "-XX:NewRatio=1") != want {
			t.Errorf("with %s: %q", classes, args)
		}
	}
}

// fixture is an installer, and a store that counts the files read from it.
type fixture struct {
	filestore.Store
	*Installer
	t     *testing.T
	reads atomic.Int32
	job   state.Job
}

func (f *fixture) Open(name string) (io.ReadCloser, error) {
	f.reads.Add(1)
	return f.Store.Open(name)
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{Store: filestore.Local(t.TempDir()), t: t}
	f.Installer = &Installer{site: &Site{Dir: t.TempDir(), Tether: "beats"}, source: blobs.Dir{Files: f, Path: "blobs"}}
	def, err := definition.Definition{Conf: stock.Conf{"colour": "red"}, Topology: &stormthrift.StormTopology{}}.Encode()
	check(t, err)
	f.job = state.Job{Topology: "t-1-2", Files: state.Files{
		Definition: f.put(def),
		Jar:        f.put(jar(t, "resources/bin/run.sh", "first", "resources/old.sh", "old")),
		Libs:       []state.Lib{{Name: "lib.jar", Blob: f.put(jar(t))}},
	}}
	return f
}

func (f *fixture) put(data []byte) state.Blob {
	content := blobs.Bytes(data)
	check(f.t, f.Create("blobs/"+content.SHA256, bytes.NewReader(data)))
	return state.Blob{Key: content.SHA256, SHA256: content.SHA256, Size: content.Size}
}

// install returns each file of the site afterwards.
func (f *fixture) install() map[string]string {
	f.t.Helper()
	_, err := f.Install(f.job)
	check(f.t, err)
	return f.files()
}

func (f *fixture) files() map[string]string {
	files := map[string]string{}
	check(f.t, filepath.WalkDir(f.site.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			files[path] = string(data)
		}
		return err
	}))
	return files
}

func TestEachBlobIsFetchedOnce(t *testing.T) {
	f := newFixture(t)
	var installs sync.WaitGroup
	for _, id := range []string{"a-1-1", "b-1-1", "c-1-1"} {
		installs.Go(func() {
			if installed, err := f.Install(state.Job{Topology: id, Files: f.job.Files}); err != nil || installed.Conf["colour"] != "red" || len(installed.Jars) != 2 {
				t.Errorf("got %+v, %v", installed, err)
			}
		})
	}
	installs.Wait()
	// A restarted daemon finds the cache.
	f.Installer = &Installer{site: f.site, source: f.source}
	f.install()
	if f.reads.Load() != 3 {
		t.Errorf("3 blobs took %d fetches", f.reads.Load())
	}
}

func TestAWrongHashIsRefused(t *testing.T) {
	f := newFixture(t)
	f.job.Files.Jar.Key = f.put(jar(t, "other", "other")).Key
	if _, err := f.Install(f.job); !errors.Is(err, blobs.ErrDamaged) {
		t.Errorf("got %v", err)
	}
	for path := range f.files() {
		if strings.Contains(path, f.job.Files.Jar.SHA256) || strings.Contains(path, ".partial") {
			t.Errorf("%s was kept", path)
		}
	}
}

func TestAnyDamageIsRepaired(t *testing.T) {
	f := newFixture(t)
	want := f.install()
	for name, damage := range map[string]func(path string) error{
		"deleted":   os.Remove,
		"truncated": func(path string) error { return os.Truncate(path, 1) },
		"overwritten": func(path string) error {
			// File times are coarser than this test is quick.
			return errors.Join(os.WriteFile(path, make([]byte, len(want[path])), 0o600), os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)))
		},
		"made a directory": func(path string) error { return errors.Join(os.Remove(path), os.MkdirAll(path+"/below", 0o700)) },
		"in a directory made a file": func(path string) error {
			return errors.Join(os.RemoveAll(filepath.Dir(path)), os.WriteFile(filepath.Dir(path), nil, 0o600))
		},
	} {
		for path := range want {
			check(t, damage(path))
			if diff := cmp.Diff(want, f.install()); diff != "" {
				t.Fatalf("after %s was %s (-want +got):\n%s", path, name, diff)
			}
		}
	}
}

func TestANewJarReplacesTheResources(t *testing.T) {
	f := newFixture(t)
	f.install()
	f.job.Files.Jar = f.put(jar(t, "resources/bin/run.sh", "again"))
	files, dir := f.install(), filepath.Join(f.site.topologiesDir(), f.job.Topology, "resources")
	maps.DeleteFunc(files, func(path, _ string) bool { return !strings.HasPrefix(path, dir) })
	if want := map[string]string{dir + "/bin/run.sh": "again"}; !maps.Equal(files, want) {
		t.Errorf("got %q", files)
	}
}

func TestRetainKeepsOnlyWhatJobsName(t *testing.T) {
	f := newFixture(t)
	want, other := f.install(), f.job
	other.Topology, other.Files.Jar = "other-1-2", f.put(jar(t, "resources/other", "other"))
	_, err := f.Install(other)
	check(t, err)
	f.Retain([]state.Job{f.job})
	if diff := cmp.Diff(want, f.files()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

//go:build services

package nimbus_test

import (
	"archive/zip"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/transfer"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

const (
	mib       = 1 << 20
	eventsDir = "/yarn/events"
	sizesPath = "/yarn/sizes"
)

// znodes lists a znode of the cluster and all below it.
func znodes(c *harness.Cluster, root string) (paths []string) {
	opened := c.Open()
	defer opened.Close()
	store, err := opened.Store(c.T.Context())
	harness.Check(c.T, err)
	for queue := []string{root}; len(queue) > 0; queue = queue[1:] {
		if _, children, err := store.Inspect(queue[0]); err == nil {
			paths = append(paths, queue[0])
			for _, child := range children {
				queue = append(queue, queue[0]+"/"+child)
			}
		}
	}
	return paths
}

func blobFiles(c *harness.Cluster) []fs.FileInfo {
	files, err := c.Open().Site.Files.List("clusters/" + c.Name + "/blobs")
	harness.Check(c.T, err)
	return files
}

func awaitBlobs(c idleCluster, want int) {
	c.T.Helper()
	harness.Eventually(c.T, "the unused blobs to go", func() error {
		got := len(blobFiles(c.Cluster))
		return harness.Expect(got == want, "there are %d, not %d", got, want)
	})
}

// stored lists the cluster's blobs and znodes, but for its histories, which are written later.
func stored(c *harness.Cluster) []string {
	names := slices.DeleteFunc(znodes(c, ""), func(path string) bool { return strings.HasPrefix(path, eventsDir) || path == sizesPath })
	for _, file := range blobFiles(c) {
		names = append(names, file.Name())
	}
	return slices.Sorted(slices.Values(names))
}

// memory reads a figure of /proc/PID/status, in bytes.
func memory(t *testing.T, pid int, field string) (bytes int64) {
	t.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	harness.Check(t, err)
	_, rest, _ := strings.Cut(string(text), field+":")
	_, err = fmt.Sscan(rest, &bytes)
	harness.Check(t, err)
	return bytes << 10
}

// openFiles lists what a daemon holds open, but for the sockets that come and go.
func openFiles(pid int) (files []string, sockets int) {
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, link := range links {
		if target, err := os.Readlink(link); strings.HasPrefix(target, "socket:") {
			sockets++
		} else if err == nil {
			files = append(files, target)
		}
	}
	return slices.Sorted(slices.Values(files)), sockets
}

// cached lists the topologies and blobs on a supervisor's disk.
func cached(pid int) (paths []string) {
	_ = filepath.WalkDir(fmt.Sprintf("/proc/%d/cwd/", pid), func(path string, _ fs.DirEntry, _ error) error {
		if slices.Contains([]string{"cache", "stormdist", "workers"}, filepath.Base(filepath.Dir(path))) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func TestHousekeeping(t *testing.T) {
	// No other test here needs Hadoop, so it ends with this one.
	harness.OwnHadoop(t, testenv.Options{})
	c := idle(harness.OnYARN(t, idleSpec(t, `
standbys: 0
supervisors: {count: 1, memory: 4GiB, vcores: 4}
storm:
  nimbus.cleanup.inbox.freq.secs: 1
  nimbus.file.copy.expiration.secs: 10
  nimbus.inbox.jar.expiration.secs: 10
`)))
	s := c.AwaitWhole()
	supervisor := s.WithRole(state.Supervisor)[0].PID
	daemons := map[string]int{"Nimbus": s.Container(s.Leader).PID, "the supervisor": supervisor}

	c.each(t, "cycles leave nothing behind", func(t *testing.T, c idleCluster) {
		// The first topology makes what all share.
		c.place("first", harness.Graph(1))
		if len(cached(supervisor)) == 0 {
			t.Fatal("the supervisor's files are not where this test looks")
		}
		c.Must("kill", "first", "0")
		type holdings struct {
			files    []string
			sockets  int
			resident int64
		}
		var before []string
		held := map[string]holdings{}
		harness.Eventually(t, "the first topology to go", func() error {
			before = stored(c.Cluster)
			for name, pid := range daemons {
				files, sockets := openFiles(pid)
				held[name] = holdings{files, sockets, memory(t, pid, "VmRSS")}
			}
			all := fmt.Sprint(before, held, cached(supervisor))
			return harness.Expect(!strings.Contains(all, "first-") && !strings.Contains(all, "(deleted)") && len(blobFiles(c.Cluster)) == 0, "there is still %s", all)
		})

		var clients errgroup.Group
		for client := range 4 {
			own := idle(c.Cluster)
			clients.Go(func() error { return cycle(own, client, 50) })
		}
		harness.Check(t, clients.Wait())

		harness.Eventually(t, "everything to be freed", func() error {
			after, events := stored(c.Cluster), len(znodes(c.Cluster, eventsDir))-1
			err := errors.Join(
				harness.Expect(slices.Equal(after, before), "the cluster held %q and now holds %q", before, after),
				harness.Expect(events <= zkstate.KeptEvents, "there are %d events", events),
				harness.Expect(len(cached(supervisor)) == 0, "the supervisor keeps %q", cached(supervisor)))
			for name, pid := range daemons {
				files, sockets := openFiles(pid)
				then, resident := held[name], memory(t, pid, "VmRSS")
				err = errors.Join(err,
					harness.Expect(len(files) <= len(then.files), "%s had %q open and now has %q", name, then.files, files),
					harness.Expect(sockets <= then.sockets, "%s had %d sockets and now has %d", name, then.sockets, sockets),
					harness.Expect(resident < then.resident+16*mib, "%s took %d MiB and now takes %d", name, then.resident/mib, resident/mib))
			}
			return err
		})
		for name, pid := range daemons {
			t.Logf("%s went from %d to %d MiB", name, held[name].resident/mib, memory(t, pid, "VmRSS")/mib)
		}
	})

	c.each(t, "equal jars are stored once", func(t *testing.T, c idleCluster) {
		jars := func() int {
			return len(slices.DeleteFunc(blobFiles(c.Cluster), func(file fs.FileInfo) bool { return file.Size() != int64(len(smallJar)) }))
		}
		c.place("one", harness.Graph(1))
		c.place("two", harness.Graph(1))
		if jars() != 1 {
			t.Errorf("there are %d copies of the jar", jars())
		}
		c.Must("kill", "one", "0")
		if awaitBlobs(c, 2); jars() != 1 {
			t.Error("the jar went with the first of its topologies")
		}
	})

	c.each(t, "a user's blob goes when it is replaced or removed", func(t *testing.T, c idleCluster) {
		for _, text := range []string{"first", "second"} {
			c.Must("blob", "put", "notes", harness.WriteFile(t, "notes", text))
			awaitBlobs(c, 1)
			if got := c.Must("blob", "get", "notes"); got != text {
				t.Errorf("got %q, want %q", got, text)
			}
		}
		c.Must("blob", "remove", "notes")
		awaitBlobs(c, 0)
	})

	c.each(t, "a jar of 1 GiB streams", func(t *testing.T, c idleCluster) {
		before := map[string]int64{}
		for name, pid := range daemons {
			before[name] = memory(t, pid, "VmRSS")
		}
		killAtEnd(t, c.Cluster, "large")
		c.Must("jar", paddedJar(t, 1<<30), "app.Diary", "large", os.DevNull)
		c.AwaitWhole()
		for name, pid := range daemons {
			rise := (memory(t, pid, "VmHWM") - before[name]) / mib
			if t.Logf("%s peaked %d MiB higher", name, rise); rise >= 64 {
				t.Error("that is 64 MiB or more")
			}
		}
	})
}

// cycle submits and kills. Half of the jars are the same for every client, so
// that one is stored again just as the cleaner deletes it.
func cycle(c idleCluster, client, times int) error {
	defer c.nimbus.Close()
	ctx, name := c.T.Context(), fmt.Sprint("cycle", client)
	for i := range times {
		content := smallJar
		if i%2 == 0 {
			content = harness.Zip(map[string]string{"resources/data": rand.Text()})
		}
		if _, err := harness.Submit(ctx, c.nimbus, name, `{"worker.memory.size": "256m"}`, harness.Graph(2), content); err != nil {
			return fmt.Errorf("submit %d of %s: %w", i, name, err)
		}
		if err := readBack(c, name); err != nil {
			return err
		}
		if i%5 == 0 {
			if err := abandon(c, i%10 == 0); err != nil {
				return err
			}
		}
		if err := c.nimbus.KillTopologyWithOpts(ctx, name, &stormthrift.KillOptions{WaitSecs: new(int32(0))}, ""); err != nil {
			return err
		}
	}
	return nil
}

// readBack shows that the cleaner has not taken a live topology's jar.
func readBack(c idleCluster, name string) error {
	ctx := c.T.Context()
	info, err := c.nimbus.GetTopologyInfoByName(ctx, name)
	if err != nil {
		return err
	}
	session, err := c.nimbus.BeginFileDownload(ctx, info.Topology.ID+"-stormjar.jar")
	if err == nil {
		// The download is left open, for the cleaner.
		_, err = c.nimbus.DownloadChunk(ctx, session)
	}
	return err
}

func abandon(c idleCluster, finished bool) error {
	ctx := c.T.Context()
	location, err := c.nimbus.BeginFileUpload(ctx)
	err = errors.Join(err, c.nimbus.BeginLibUpload(ctx, location+"/lib/a.jar"), c.nimbus.UploadChunk(ctx, transfer.JarPath(location), make([]byte, mib)))
	if finished {
		err = errors.Join(err, c.nimbus.FinishFileUpload(ctx, transfer.JarPath(location)))
	}
	return err
}

// paddedJar is testdata/app with a resource of the given size, uncompressed.
func paddedJar(t *testing.T, size int64) string {
	app, err := zip.OpenReader(jar(t, "app"))
	harness.Check(t, err)
	defer app.Close()
	file, err := os.Create(filepath.Join(t.TempDir(), "large.jar"))
	harness.Check(t, err)
	archive := zip.NewWriter(file)
	harness.Check(t, archive.AddFS(app))
	padding, err := archive.CreateHeader(&zip.FileHeader{Name: "resources/padding"})
	harness.Check(t, err)
	_, err = io.CopyN(padding, rand.Reader, size)
	harness.Check(t, errors.Join(err, archive.Close(), file.Close()))
	return file.Name()
}

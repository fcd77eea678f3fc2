//go:build services && bench

// Package start_test times `cluster start` against a minimal Java application
// that starts as many idle containers, on each supported Hadoop.
package start_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/cluster"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/test/bench/figures"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

const nodeHeartbeat = time.Second

func TestMain(m *testing.M) { harness.Main(m, testenv.FetchReleases) }

// BenchmarkStart takes figures.Runs samples, whatever b.N is.
func BenchmarkStart(b *testing.B) {
	releases := testenv.Releases()
	for _, release := range releases {
		b.Run(release.Hadoop, func(b *testing.B) {
			r := newRace(b, release)
			// Hadoop's JVMs warm up, and the nodes cache the program.
			r.java(2)
			r.ours(2)
			if release == releases[len(releases)-1] {
				r.compare(4, release)
			}
			r.compare(8, release)
			b.ReportMetric(0, "ns/op")
		})
	}
}

type race struct {
	b    *testing.B
	yarn cluster.ResourceManager
	// jvm runs a class of the Java application, and is tuned to start quickly.
	jvm []string
}

func newRace(b *testing.B, release testenv.Versions) race {
	classPath, err := release.Fetch()
	harness.Check(b, err)
	classes := b.TempDir()
	if output, err := exec.Command(filepath.Join(release.JDK, "bin", "javac"), "-proc:none", "-cp", classPath, "-d", classes, "testdata/Idle.java").CombinedOutput(); err != nil {
		b.Fatalf("javac: %v\n%s", err, output)
	}
	sandbox := harness.OwnHadoop(b, testenv.Options{Versions: release})
	site, err := cluster.HadoopSite()
	harness.Check(b, err)
	return race{b, site.YARN, []string{
		filepath.Join(release.JDK, "bin", "java"), "-Xmx256m", "-XX:CompressedClassSpaceSize=64m", "-Xshare:auto", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
		"-XX:-UsePerfData", "-Djava.net.preferIPv4Stack=true", "-Djdk.net.hosts.file=" + filepath.Join(sandbox.ConfDir(), "hosts"),
		"-Dsandbox.log.level=WARN", "-cp", strings.Join([]string{classes, sandbox.ConfDir(), classPath}, ":"),
	}}
}

func (r race) compare(supervisors int, release testenv.Versions) {
	row := figures.Row{
		Measure: fmt.Sprintf("`cluster start` with %d supervisors, Hadoop %s", supervisors, release.Hadoop),
		Unit:    figures.Seconds, Against: "a minimal Java master", Target: 2,
	}
	for run := range figures.Runs() {
		// A run ends on a node's heartbeat, so the next would always meet the same phase of it.
		phase := nodeHeartbeat * time.Duration(run) / time.Duration(figures.Runs())
		<-time.After(phase)
		row.Ours = append(row.Ours, r.ours(supervisors).Seconds())
		<-time.After(phase)
		row.Theirs = append(row.Theirs, r.java(supervisors).Seconds())
	}
	row.Print()
}

// ours starts a new cluster, with its default standby.
func (r race) ours(supervisors int) time.Duration {
	c := harness.Unstarted(r.b)
	spec := harness.WriteFile(r.b, "cluster.yaml", fmt.Sprintf("supervisors: {count: %d, memory: 4GiB}", supervisors))
	start := time.Now()
	c.Must("cluster", "start", c.Name, "-f", spec)
	took := time.Since(start)
	r.end(c.AwaitWhole().ApplicationID)
	return took
}

// java starts as many containers as ours does.
func (r race) java(supervisors int) time.Duration {
	count, dir := supervisors+1, r.b.TempDir()
	client := exec.Command(r.jvm[0], append(r.jvm[1:], "Idle", "client", strings.Join(r.jvm, " "), strconv.Itoa(count), dir)...)
	var stderr strings.Builder
	client.Stderr = &stderr
	start := time.Now()
	id, err := client.Output()
	if err != nil {
		r.b.Fatalf("the Java client: %v\n%s", err, &stderr)
	}
	for tick := time.Tick(5 * time.Millisecond); ; <-tick {
		if started, _ := os.ReadDir(dir); len(started) == count {
			break
		} else if time.Since(start) > harness.Patience {
			report, _ := r.yarn.Application(r.b.Context(), yarnclient.ApplicationID(strings.TrimSpace(string(id))))
			r.b.Fatalf("%d of %d containers have started: %+v", len(started), count, report)
		}
	}
	took := time.Since(start)
	r.end(strings.TrimSpace(string(id)))
	return took
}

// end leaves the nodes empty.
func (r race) end(application string) {
	harness.Check(r.b, r.yarn.Kill(r.b.Context(), yarnclient.ApplicationID(application)))
	harness.AwaitNoProcess(r.b, application)
	harness.Eventually(r.b, "the nodes to be empty", func() error {
		nodes, err := r.yarn.Nodes(r.b.Context())
		for _, node := range nodes {
			err = cmp.Or(err, harness.Expect(node.Containers == 0, "%s has %d containers", node.ID, node.Containers))
		}
		return err
	})
}

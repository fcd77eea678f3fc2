//go:build services

// Package nimbus_test tests the life cycle of topologies, and every kind of
// them, on running clusters.
package nimbus_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jstorm-yarn/jstorm-yarn/internal/rpc"
	"github.com/jstorm-yarn/jstorm-yarn/internal/status"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// roomy holds every worker of a test, those that are still stopping included.
const roomy = "standbys: 0\nsupervisors: {count: 2, memory: 8GiB, vcores: 8}\n"

func jar(t *testing.T, name string) string {
	t.Helper()
	return harness.Jar(t, "test/nimbus/testdata/"+name)
}

// output is the file to which a topology of testdata/app prints.
type output struct {
	t    *testing.T
	path string
}

// run submits a class of testdata/app with the stock client, until the test ends.
func run(t *testing.T, c *harness.Cluster, class, name string, args ...string) output {
	t.Helper()
	out := output{t, filepath.Join(harness.WorkerDir(t), "output")}
	for name := range strings.SplitSeq(name, ",") {
		killAtEnd(t, c, name)
	}
	c.In(t).Must(append([]string{"jar", jar(t, "app"), "app." + class, name, out.path}, args...)...)
	return out
}

func killAtEnd(t *testing.T, c *harness.Cluster, name string) {
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(c.Run("logs", name).Stdout)
		}
		c.Run("kill", name, "0")
	})
}

func (o output) lines() []string {
	text, _ := os.ReadFile(o.path) // it is missing until the first line
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

// await waits for as many lines as are wanted, which must be those once arranged.
func (o output) await(arrange func([]string), want []string) {
	o.t.Helper()
	harness.Eventually(o.t, fmt.Sprintf("the lines %q", want), func() error {
		return harness.Expect(len(o.lines()) >= len(want), "there are only %q", o.lines())
	})
	got := o.lines()
	arrange(got)
	if arrange(want); !slices.Equal(got, want) {
		o.t.Fatalf("the output is %q, want %q", got, want)
	}
}

func (o output) inOrder(want ...string) {
	o.t.Helper()
	o.await(func([]string) {}, want)
}

func (o output) inAnyOrder(want ...string) {
	o.t.Helper()
	o.await(slices.Sort, want)
}

func awaitStatus(c *harness.Cluster, name, want string) harness.Status {
	c.T.Helper()
	return c.Await(name+" to be "+want, func(s harness.Status) error {
		if got := s.Topology(name).Status; !strings.EqualFold(got, want) {
			return fmt.Errorf("it is %q", got)
		}
		return s.Whole()
	})
}

// idleCluster runs workers that cost nothing.
type idleCluster struct {
	*harness.Cluster
	nimbus *rpc.Client
}

func idleSpec(t *testing.T, spec string) string { return "java: " + harness.IdleJava(t) + "\n" + spec }

func idle(c *harness.Cluster) idleCluster { return idleCluster{c, c.Nimbus()} }

var smallJar = harness.Zip(map[string]string{"a": "a"})

// submit gives each worker 256 MiB. The settings are the inside of a JSON object.
func (c idleCluster) submit(name string, graph *stormthrift.StormTopology, settings ...string) error {
	conf := "{" + strings.Join(append([]string{`"worker.memory.size": 268435456`}, settings...), ",") + "}"
	_, err := harness.Submit(c.T.Context(), c.nimbus, name, conf, graph, smallJar)
	return err
}

// place submits a topology, until the test ends, and returns it once it runs.
func (c idleCluster) place(name string, graph *stormthrift.StormTopology, settings ...string) status.Topology {
	c.T.Helper()
	harness.Check(c.T, c.submit(name, graph, settings...))
	c.T.Cleanup(func() { c.Run("kill", name, "0") })
	return c.AwaitWhole().Topology(name)
}

// each runs a subtest on the same cluster.
func (c idleCluster) each(t *testing.T, name string, test func(*testing.T, idleCluster)) {
	t.Run(name, func(t *testing.T) { test(t, idleCluster{c.In(t), c.nimbus}) })
}

func wantError(t *testing.T, err error, pattern string) {
	t.Helper()
	if err == nil || !regexp.MustCompile(pattern).MatchString(err.Error()) {
		t.Fatalf("got the error %v, want one like %q", err, pattern)
	}
}

// wantUntouched checks that a topology has the status, the id and the workers that it had.
func wantUntouched(c idleCluster, before status.Topology) {
	c.T.Helper()
	if diff := cmp.Diff(before, c.Status().Topology(before.Name)); diff != "" {
		c.T.Errorf("(-before +now):\n%s", diff)
	}
}

//go:build services

package yarn_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-zookeeper/zk"

	"github.com/jstorm-yarn/jstorm-yarn/internal/cluster"
	"github.com/jstorm-yarn/jstorm-yarn/internal/spec"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

// traces lists all that clusters leave in HDFS and ZooKeeper, and their live applications.
func traces(t *testing.T) (found []string) {
	t.Helper()
	site, err := cluster.HadoopSite()
	harness.Check(t, err)
	for _, dir := range []string{"clusters", "staged"} {
		files, err := site.Files.List(dir)
		harness.Check(t, err)
		for _, file := range files {
			found = append(found, fmt.Sprint(dir, "/", file.Name(), map[bool]any{true: file.ModTime().UnixMilli()}[dir == "staged"]))
		}
	}
	apps, err := site.YARN.Applications(t.Context(), yarnclient.Filter{Live: true})
	harness.Check(t, err)
	for _, app := range apps {
		found = append(found, string(app.ID))
	}
	roots, _, _ := zooKeeper(t).Children("/jstorm-yarn") // which the first cluster makes
	return slices.Sorted(slices.Values(append(found, roots...)))
}

func zooKeeper(t *testing.T) *zk.Conn {
	t.Helper()
	conn, _, err := zk.Connect([]string{harness.Hadoop(t).ZooKeeper()}, harness.Patience, zk.WithLogInfo(false))
	harness.Check(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func TestBadInputIsRefusedAndLeavesNothing(t *testing.T) {
	running := harness.OnYARN(t, "standbys: 0\nsupervisors: {count: 1}")
	before := traces(t)
	for name, bad := range map[string]struct {
		spec, name, says string
		flags, env       []string
	}{
		"unknown key":      {spec: "supervisor: {count: 2}", says: `line 1: unknown key "supervisor"; did you mean "supervisors"\?`},
		"bad size":         {spec: "supervisors: {memory: lots}", says: `"lots" is not a size; write one such as 8GiB`},
		"too small":        {spec: "supervisors: {memory: 512m}", says: `no room for a worker.*raise supervisors.memory to \d+ MiB`},
		"above the most":   {spec: "supervisors: {memory: 9GiB}", says: `9216 MiB is above YARN's maximum of 8192 MiB; lower supervisors.memory`},
		"too many vcores":  {spec: "supervisors: {vcores: 5}", says: `5 vcores is above YARN's maximum of 4`},
		"bad name":         {name: "../x", says: `cannot name a cluster; use up to 63`},
		"name in use":      {name: running.Name, says: `is in use: that cluster is running.*choose another name`},
		"missing queue":    {flags: []string{"--queue", "bach"}, says: `no queue "bach".*did you mean "batch"`},
		"missing runtime":  {spec: "runtime: /nowhere", says: `/nowhere`},
		"no Java on nodes": {spec: "java: /nowhere", says: `no Java at /nowhere/bin/java; set .java. in the spec`},
		"no Java here":     {flags: []string{"--local"}, env: []string{"JAVA_HOME=", "PATH=/nowhere"}, says: `no Java.*install a JDK`},
		"no ZooKeeper":     {spec: "zookeeper: 127.0.0.1:1", says: `ZooKeeper is not answering at 127.0.0.1:1; check`},
		"no YARN":          {env: harness.ConfWith(t, "yarn.resourcemanager.address", "127.0.0.1:1"), says: `127.0.0.1:1.*check that the ResourceManager is up`},
		"no HDFS":          {env: harness.ConfWith(t, "fs.defaultFS", "hdfs://127.0.0.1:1"), says: `cannot reach HDFS at 127.0.0.1:1.*check that a NameNode is up`},
		"no Hadoop":        {env: []string{"HADOOP_CONF_DIR="}, says: `HADOOP_CONF_DIR.*--local`},
	} {
		t.Run(name, func(t *testing.T) {
			shell := harness.Shell{T: t, Program: harness.Program(), Env: bad.env}
			args := append([]string{"cluster", "start", cmp.Or(bad.name, "bad"), "-f", harness.WriteFile(t, "cluster.yaml", bad.spec)}, bad.flags...)
			if result := shell.Refused(bad.says, args...); strings.Count(result.Stderr, "jstorm-yarn: ") != 1 {
				t.Errorf("want one message, got:\n%s", result.Stderr)
			}
			if after := traces(t); !slices.Equal(after, before) {
				t.Errorf("before: %v\nafter:  %v", before, after)
			}
		})
	}
	t.Run("invalid topology", func(t *testing.T) {
		c := running.In(t)
		c.Refused(`^jstorm-yarn: bolt "\w+" subscribes to stream "\w+", which "\w+" does not declare; declare it.*\n$`, "jar", harness.Jar(t, harness.Probes), "probe.Misbehave", "bad", "undeclared-stream")
		if blobs, err := c.Open().Site.Files.List("clusters/" + c.Name + "/blobs"); len(blobs) > 0 || err != nil || len(c.Status().Topologies) > 0 {
			t.Errorf("it left %d blobs (%v) and %v", len(blobs), err, c.Status().Topologies)
		}
	})
}

func TestSecondStartUploadsNothingAndDestroyLeavesNothing(t *testing.T) {
	harness.OnYARN(t, "standbys: 0\nsupervisors: {count: 0}")
	shared := traces(t)
	c := harness.OnYARN(t, "")
	staged := func() []string {
		return slices.DeleteFunc(traces(t), func(trace string) bool { return !strings.HasPrefix(trace, "staged/") })
	}
	first := staged()
	c.Must("cluster", "stop", c.Name)
	if listed := c.Must("cluster", "list"); !regexp.MustCompile(c.Name + ` +stopped`).MatchString(listed) {
		t.Errorf("the list does not show it stopped:\n%s", listed)
	}
	c.Must("cluster", "start", c.Name, "--supervisors", "1")
	if second := staged(); !slices.Equal(first, second) {
		t.Errorf("staged files changed from %v to %v", first, second)
	}
	c.Refused("nothing was destroyed; answer yes, or pass --yes", "cluster", "destroy", c.Name)
	c.Must("cluster", "destroy", c.Name, "--yes")
	if left := traces(t); !slices.Equal(left, shared) {
		t.Errorf("before: %v\nafter:  %v", shared, left)
	}
}

func TestTwoStartsOfOneNameGiveOneCluster(t *testing.T) {
	c := harness.Unstarted(t)
	for _, round := range []string{"new", "stopped"} {
		var starts sync.WaitGroup
		results := make([]harness.Result, 4)
		for i := range results {
			starts.Go(func() { results[i] = c.Run("cluster", "start", c.Name, "--supervisors", "1") })
		}
		starts.Wait()
		won := slices.DeleteFunc(slices.Clone(results), func(r harness.Result) bool { return r.Code != 0 })
		apps, err := c.Open().Site.YARN.Applications(t.Context(), yarnclient.Filter{Live: true})
		if len(won) != 1 || len(apps) != 1 || err != nil {
			t.Fatalf("a %s name gave %d applications (%v): %+v", round, len(apps), err, results)
		}
		c.AwaitWhole()
		c.Must("cluster", "stop", c.Name)
	}
}

// Such a manifest is too large to travel among the credentials, so YARN localizes it.
func TestASpecOfNearlyTheLargestSizeReachesTheDaemons(t *testing.T) {
	value := strings.Repeat("x", spec.MaxFileBytes*9/10)
	c := harness.OnYARN(t, "supervisors: {count: 1}\nstorm: {large.setting: "+value+"}")
	if said := c.Must("remoteconfvalue", "large.setting"); !strings.Contains(said, value) {
		t.Errorf("Nimbus says %.100q", said)
	}
}

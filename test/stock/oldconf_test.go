//go:build services

package stock_test

import (
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

// startFrom starts a cluster from a file of testdata, with one placeholder
// filled, and returns what it said about the file.
func startFrom(t *testing.T, file, placeholder, value string) (c harness.Shell, notes string) {
	t.Helper()
	sample, err := os.ReadFile(filepath.Join("testdata", file))
	harness.Check(t, err)
	name := "from-" + strings.TrimPrefix(filepath.Ext(file), ".")
	c = harness.Shell{T: t, Program: harness.Program(), Env: []string{"JSTORM_CLUSTER=" + name}}
	path := harness.WriteFile(t, file, strings.ReplaceAll(string(sample), placeholder, value))
	t.Cleanup(func() { c.Must("cluster", "destroy", name, "--yes") })
	started := c.Run("cluster", "start", name, "--local", "--standbys", "0", "--supervisors", "1", "-f", path)
	if started.Code != 0 {
		t.Fatal(started.Stderr)
	}
	return c, started.Stderr
}

func expectNamed(t *testing.T, notes string, want ...string) {
	t.Helper()
	var named []string
	for _, match := range regexp.MustCompile(`(?m)^note: (\S+) has no effect: \S`).FindAllStringSubmatch(notes, -1) {
		named = append(named, match[1])
	}
	if !slices.Equal(named, want) {
		t.Errorf("want notes on exactly %v, got:\n%s", want, notes)
	}
}

func TestAClusterStartsFromAStormYAML(t *testing.T) {
	t.Parallel()
	_, port, err := net.SplitHostPort(testenv.ZooKeeper(t).Addr)
	harness.Check(t, err)
	c, notes := startFrom(t, "storm.yaml", "ZOOKEEPER_PORT", port)
	expectNamed(t, notes, "nimbus.childopts", "nimbus.host", "nimbus.topology.validator",
		"storm.local.dir", "storm.zookeeper.root", "supervisor.enable.cgroup", "supervisor.slots.ports")
	for key, value := range map[string]string{
		"storm.zookeeper.port": port, "topology.message.timeout.secs": "77", "topology.debug": "false", "drpc.servers": "[drpc-1, drpc-2]",
	} {
		expect(t, key, c.Must("remoteconfvalue", key), key+": "+value+"\n")
	}
}

func TestAClusterStartsFromAJStormYarnXML(t *testing.T) {
	t.Parallel()
	c, notes := startFrom(t, "jstorm-yarn.xml", "JAVA_HOME", harness.IdleJava(t))
	expectNamed(t, notes, "jstorm.yarn.instance.deploy.dir", "jstorm.yarn.instance.name", "jstorm.yarn.password", "jstorm.yarn.python.home")
	if strings.Contains(notes, "hush-hush") {
		t.Errorf("the notes give a password away:\n%s", notes)
	}
	c.Must("jar", harness.Jar(t, javaSources), "compat.Busy", "busy")
	if port := topologyInfo(c, "busy").Tasks[0].Port; port < 21000 || port > 21099 {
		t.Errorf("a worker has port %d, outside the file's range", port)
	}
}

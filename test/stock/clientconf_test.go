//go:build services

package stock_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/jvm"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

// stockCommand starts a class as the stock script does, with JSTORM_CONF_DIR on
// the class path.
func stockCommand(t *testing.T, confDir, class string, args ...string) (string, error) {
	jar := harness.Jar(t, javaSources)
	flags := []string{
		"-XX:TieredStopAtLevel=1", "-Dstorm.jar=" + jar, "-Dlogback.configurationFile=" + filepath.Join(confDir, "client_logback.xml"),
		"-cp", jar + ":" + stockClassPath(confDir), class,
	}
	output, err := exec.CommandContext(t.Context(), jvm.Program(testenv.JDKs()[0]), append(flags, args...)...).CombinedOutput()
	return string(output), err
}

func TestTheStockCommandsWorkWithClientConf(t *testing.T) {
	t.Parallel()
	c := idleCluster(t, "--standbys", "0")
	dir := clientConf(c)
	if output, err := stockCommand(t, dir, "compat.Busy", "t"); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, step := range []struct{ line, says, status string }{
		// Not `list t`, whose printing reflects into the JDK and fails on 17.
		{"list", `"name": "t"`, "ACTIVE"},
		{"config_value storm.zookeeper.servers", "VALUE: [127.0.0.1]", "ACTIVE"},
		{"deactivate t", "Successfully", "INACTIVE"},
		{"activate t", "Successfully", "ACTIVE"},
		{"metrics_monitor t false", "Successfully", "ACTIVE"},
		{"blacklist add elsewhere", "Successfully", "ACTIVE"},
		{"update_topology t -conf " + harness.WriteFile(t, "a.yaml", "updated: 1"), "Successfully", "ACTIVE"},
		{"update_topology t -jar " + harness.Jar(t, harness.Probes), "Successfully", "ACTIVE"},
		{"restart t " + harness.WriteFile(t, "b.prop", "restarted=2"), "Successfully", "ACTIVE"},
		{"rebalance -r t 3600", "Successfully", "REBALANCING"},
		{"kill_topology t 3600", "Successfully", "KILLED"},
	} {
		words := strings.Fields(step.line)
		if output, err := stockCommand(t, dir, "backtype.storm.command."+words[0], words[1:]...); err != nil || !strings.Contains(output, step.says) {
			t.Fatalf("%s: %v\n%s", step.line, err, output)
		}
		expect(t, "status after "+step.line, topologyInfo(c.Shell, "t").Topology.Status, step.status)
	}
	expect(t, "conf", setting(c, "t", "updated")+setting(c, "t", "restarted"), `1"2"`)

	// The directory alone names the cluster to our own verbs too.
	with(c, "JSTORM_CLUSTER=", "JSTORM_CONF_DIR="+dir).Must("jar", harness.Jar(t, javaSources), "compat.Busy", "second")
	expect(t, "status", topologyInfo(c.Shell, "second").Topology.Status, "ACTIVE")

	secret, err := os.Stat(filepath.Join(dir, "jaas.conf"))
	harness.Check(t, err)
	expect(t, "the secret's mode", secret.Mode(), 0o600)
	c.Must("cluster", "client-conf", c.Name, dir)
	c.Refused("already holds a storm.yaml", "cluster", "client-conf", c.Name, filepath.Dir(harness.WriteFile(t, "storm.yaml", "mine: 1")))
}

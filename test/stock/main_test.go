//go:build services

// Package stock_test holds the product against stock JStorm: its Nimbus, its
// Java client and its script.
package stock_test

import (
	"encoding/json"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const javaSources = "test/stock/testdata/java"

// idleCluster has two supervisors on one host, whose workers only wait.
func idleCluster(t *testing.T, flags ...string) *harness.Cluster {
	t.Helper()
	return harness.Local(t, "java: "+harness.IdleJava(t)+"\nstorm: {worker.memory.size: 268435456, topology.enable.stream.metrics: true}", flags...)
}

// clientConf writes the directory with which stock clients reach a cluster.
func clientConf(c *harness.Cluster) string {
	c.T.Helper()
	dir := c.T.TempDir()
	c.Must("cluster", "client-conf", c.Name, dir)
	return dir
}

// topologyInfo is what `list NAME` prints.
func topologyInfo(c harness.Shell, name string) (info stormthrift.TopologyInfo) {
	c.T.Helper()
	harness.Check(c.T, json.Unmarshal([]byte(c.Must("list", name)), &info))
	return info
}

// submit starts a topology of two bolt tasks whose workers only wait.
func submit(c *harness.Cluster, name string) {
	c.T.Helper()
	_, err := harness.Submit(c.T.Context(), c.Nimbus(), name, `{"topology.message.timeout.secs": 3600}`, harness.Graph(2), harness.Zip(map[string]string{"first": ""}))
	harness.Check(c.T, err)
}

// setting reads a key of a topology's stored conf.
func setting(c *harness.Cluster, name, key string) string {
	c.T.Helper()
	stored, err := c.Nimbus().GetTopologyConf(c.T.Context(), topologyInfo(c.Shell, name).Topology.ID)
	harness.Check(c.T, err)
	var conf map[string]any
	harness.Check(c.T, json.Unmarshal([]byte(stored), &conf))
	return text(conf, key)
}

func expect[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

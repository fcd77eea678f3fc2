//go:build services && compat

// Package compat_test runs one build of the program on each supported Hadoop,
// under each scheduler. -run TestVersions/2.10.2/fair chooses one of them.
package compat_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/user"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m, testenv.FetchReleases) }

func TestVersions(t *testing.T) {
	for _, release := range testenv.Releases() {
		t.Run(release.Hadoop, func(t *testing.T) {
			t.Run("capacity", func(t *testing.T) {
				startHadoop(t, release, "capacity.CapacityScheduler", capacityConf(t))
				t.Run("doctor", testDoctor)
				t.Run("life cycle", testLifeCycle)
				t.Run("a host without memory", testHostWithoutMemory)
				t.Run("node labels", testNodeLabels)
				t.Run("a frozen host", testFrozenHost)
				t.Run("decommission", testDecommission)
			})
			t.Run("fair", func(t *testing.T) {
				startHadoop(t, release, "fair.FairScheduler", fairConf(t))
				t.Run("doctor", testDoctor)
				t.Run("life cycle", testLifeCycle)
				t.Run("a host without memory", testHostWithoutMemory)
				t.Run("a host without vcores", testHostWithoutVCores)
				t.Run("a frozen host", testFrozenHost)
			})
			// Other suites cover 3.5. The sandbox cannot log 2.10's own tools in, which ignore KRB5KEYTAB.
			if release.Hadoop == "3.3.6" {
				t.Run("kerberos and ha", func(t *testing.T) { testKerberosAndHA(t, release) })
			}
		})
	}
}

// capacityConf opens the queues to the owner alone, and gives one the node label "fast".
func capacityConf(t *testing.T) map[string]string {
	const root = "yarn.scheduler.capacity.root."
	return map[string]string{
		root + "acl_submit_applications":                      owner(t),
		root + "acl_administer_queue":                         owner(t),
		root + "accessible-node-labels.fast.capacity":         "100",
		root + "default.accessible-node-labels.fast.capacity": "100",
		"yarn.node-labels.enabled":                            "true",
		"yarn.node-labels.fs-store.root-dir":                  "file://${hadoop.tmp.dir}/labels",
	}
}

// fairConf opens the queues to the owner alone.
func fairConf(t *testing.T) map[string]string {
	allocations := fmt.Sprintf(`<allocations><queue name="root">
		<aclSubmitApps>%s</aclSubmitApps><aclAdministerApps>%[1]s</aclAdministerApps><queue name="batch"/>
	</queue></allocations>`, owner(t))
	return map[string]string{
		"yarn.scheduler.fair.allocation.file": harness.WriteFile(t, "fair-scheduler.xml", allocations),
		// From 3.3 on, the user root would be sent to the queue root, which takes no application.
		"yarn.scheduler.fair.user-as-default-queue": "false",
	}
}

func owner(t *testing.T) string {
	current, err := user.Current()
	harness.Check(t, err)
	return current.Username
}

const resourceManager = "http://127.0.0.1:8088"

func startHadoop(t *testing.T, release testenv.Versions, scheduler string, conf map[string]string) {
	conf["yarn.resourcemanager.scheduler.class"] = "org.apache.hadoop.yarn.server.resourcemanager.scheduler." + scheduler
	conf["yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms"] = "2000"
	if !rejoinsReliably(release.Hadoop) {
		conf["yarn.nodemanager.recovery.enabled"] = "true"
		conf["yarn.nodemanager.recovery.supervised"] = "true"
	}
	harness.OwnHadoop(t, testenv.Options{Versions: release, Conf: conf})
	if running := runningVersion(t); running != release.Hadoop {
		t.Fatalf("the sandbox runs Hadoop %q", running)
	}
}

// rejoinsReliably tells whether a NodeManager can outlast a restart of the ResourceManager. In 2.10.2
// it starts its new heartbeat thread before it clears the flag that stops it, and may fall silent for good.
func rejoinsReliably(hadoop string) bool { return hadoop != "2.10.2" }

func runningVersion(t *testing.T) string {
	var running struct {
		ClusterInfo struct{ HadoopVersion string }
	}
	harness.Check(t, json.Unmarshal(get(t, "/ws/v1/cluster/info"), &running))
	return running.ClusterInfo.HadoopVersion
}

// get reads a page of the ResourceManager, or of its proxy.
func get(t *testing.T, path string) []byte {
	t.Helper()
	response, err := http.Get(resourceManager + path)
	harness.Check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("GET %s: %s, %v\n%s", path, response.Status, err, body)
	}
	return body
}

// awaitAccounts waits until YARN has granted that many containers, and has no
// ask or reservation left over.
func awaitAccounts(t *testing.T, containers int) {
	t.Helper()
	type accounts struct{ ContainersAllocated, ContainersPending, ContainersReserved int }
	harness.Eventually(t, "YARN's accounts to match", func() error {
		var reply struct{ ClusterMetrics accounts }
		harness.Check(t, json.Unmarshal(get(t, "/ws/v1/cluster/metrics"), &reply))
		return harness.Expect(reply.ClusterMetrics == accounts{ContainersAllocated: containers}, "want %d containers; got %+v", containers, reply)
	})
}

//go:build services && chaos

package yarn_test

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/status"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

var nodeManagerOn = map[string]string{"127.0.0.2": testenv.NodeManager1, "127.0.0.3": testenv.NodeManager2}

// outlast checks that a topology keeps acking for as long as a fault lasts.
func outlast(ledger harness.Ledger, fault time.Duration) {
	for began := time.Now(); time.Since(began) < fault; {
		ledger.AwaitAcks()
	}
}

func sameContainers(t *testing.T, before, after harness.Status) {
	t.Helper()
	for _, c := range before.Containers {
		if after.Container(c.ID).PID != c.PID {
			t.Errorf("%s was replaced or restarted: %+v", c.ID, after.Containers)
		}
	}
}

func TestChaosScenario4ZooKeeperAndHDFSAway(t *testing.T) {
	sandbox := harness.OwnHadoop(t, testenv.Options{})
	c := harness.OnYARN(t, "timeouts: {session: 4s, daemon: 4s, container: 8s}\nstorm: {nimbus.supervisor.timeout.secs: 4, nimbus.task.timeout.secs: 8, nimbus.cleanup.inbox.freq.secs: 1}")
	ledger := c.Ledger("ledger")
	before := c.AwaitWhole()
	const pastEveryTimeout = 20 * time.Second
	for _, service := range []string{testenv.ZooKeeperService, testenv.NameNode} {
		harness.Signal(t, sandbox.PID(service), syscall.SIGSTOP)
		outlast(ledger, pastEveryTimeout)
		harness.Signal(t, sandbox.PID(service), syscall.SIGCONT)
		sameContainers(t, before, c.AwaitWhole())

		harness.Check(t, sandbox.Stop(service))
		outlast(ledger, pastEveryTimeout)
		if service == testenv.NameNode {
			c.Must("deactivate", "ledger")
			c.Must("activate", "ledger")
		}
		harness.Check(t, sandbox.Start(service))
		sameContainers(t, before, c.AwaitWhole())
		ledger.Undisturbed(before)
	}
	noEvent(c, "moved the worker|ended|relaunching|restarted")
	if blobs, err := c.Open().Site.Files.List("clusters/" + c.Name + "/blobs"); len(blobs) != 2 {
		t.Errorf("%d blobs are left: %v", len(blobs), err)
	}
	ledger.Settle()
}

func TestChaosScenario7MastersNodeFreezes(t *testing.T) {
	sandbox := harness.OwnHadoop(t, testenv.Options{})
	c := harness.OnYARN(t, "")
	ledger := c.Ledger("ledger")
	before := c.AwaitWhole()
	old := master(before)
	signalNode := func(signal syscall.Signal) {
		harness.Signal(t, sandbox.PID(nodeManagerOn[old.Host]), signal)
		for _, container := range before.Containers {
			if container.Host == old.Host {
				harness.SignalAll(t, container, signal)
			}
		}
	}
	signalNode(syscall.SIGSTOP)
	// The wait is far shorter than the ten or more minutes that YARN would take.
	awaitGone(c, old.ID)
	c.AwaitEvent("asking YARN for a new application master")
	ledger.AwaitAcks()
	recovered := c.AwaitWhole()
	signalNode(syscall.SIGCONT)
	for _, container := range before.Containers {
		if container.Host == old.Host {
			harness.AwaitNoProcess(t, container.ID)
		}
	}
	if after := c.AwaitWhole(); master(after).ID != master(recovered).ID {
		t.Errorf("the old master disturbed the new one: %+v", after.Containers)
	}
	ledger.Undisturbed(recovered)
	ledger.Settle()
}

// carriesOn checks that a resize works, through the same attempt, after a fault.
func carriesOn(c *harness.Cluster, ledger harness.Ledger, before harness.Status) {
	c.T.Helper()
	harness.Eventually(c.T, "a resize", func() error {
		result := c.Run("cluster", "resize", c.Name, "4")
		return harness.Expect(result.Code == 0, "%s", result.Stderr)
	})
	c.Must("cluster", "resize", c.Name, "2")
	ledger.Undisturbed(before)
	if after := c.AwaitWhole(); master(after).PID != master(before).PID {
		c.T.Errorf("the master was restarted: %+v", after.Containers)
	}
	awaitHeld(c, 4)
}

func TestChaosScenario8RestartAndKeyRollover(t *testing.T) {
	sandbox := harness.OwnHadoop(t, testenv.Options{Conf: map[string]string{
		"yarn.am.liveness-monitor.expiry-interval-ms":                            "6000",
		"yarn.resourcemanager.am-rm-tokens.master-key-rolling-interval-secs":     "19",
		"yarn.nm.liveness-monitor.expiry-interval-ms":                            "6000",
		"yarn.resourcemanager.nm-tokens.master-key-rolling-interval-secs":        "19",
		"yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms":       "1000",
		"yarn.resourcemanager.container-tokens.master-key-rolling-interval-secs": "19",
	}})
	c := harness.OnYARN(t, "")
	ledger := c.Ledger("ledger")
	before := c.AwaitWhole()
	harness.Eventually(t, "two keys of each kind to be retired", func() error {
		log, err := os.ReadFile(filepath.Join(sandbox.Dir(), testenv.ResourceManager+".log"))
		master, node := strings.Count(string(log), "AMRMTokenSecretManager: Activating next"), strings.Count(string(log), "NMTokenSecretManagerInRM: Activating next")
		return cmp.Or(err, harness.Expect(master >= 2 && node >= 2, "%d and %d have been", master, node))
	})
	carriesOn(c, ledger, before)
	// Tokens are checked only on connecting, which the restart forces.
	harness.Check(t, cmp.Or(sandbox.Stop(testenv.ResourceManager), sandbox.Start(testenv.ResourceManager)))
	c.AwaitEvent("the ResourceManager has restarted")
	carriesOn(c, ledger, before)
}

func TestChaosScenario8HighAvailability(t *testing.T) {
	sandbox := harness.OwnHadoop(t, testenv.Options{HA: true})
	c := harness.OnYARN(t, "")
	ledger := c.Ledger("ledger")
	before := c.AwaitWhole()
	harness.Check(t, sandbox.FailOver())
	c.AwaitEvent("the ResourceManager has restarted or failed over")
	carriesOn(c, ledger, before)
	c.Ledger("later", "topology.workers=1")
}

func TestChaosScenario9NodeManagerKilled(t *testing.T) {
	sandbox := harness.OwnHadoop(t, testenv.Options{Conf: map[string]string{"yarn.nm.liveness-monitor.expiry-interval-ms": "6000"}})
	c := harness.OnYARN(t, "standbys: 0\nsupervisors: {count: 2, memory: 4GiB}")
	ledger := c.Ledger("ledger")
	before := c.AwaitWhole()
	supervisors := before.WithRole(state.Supervisor)
	lost := supervisors[slices.IndexFunc(supervisors, func(s status.Container) bool { return s.Host != master(before).Host })]
	// Its containers run on, with nobody to end them but themselves.
	harness.Signal(t, sandbox.PID(nodeManagerOn[lost.Host]), syscall.SIGKILL)
	awaitGone(c, lost.ID)
	harness.AwaitNoProcess(t, lost.ID)
	for _, count := range []string{"3", "1", "4"} {
		c.Must("cluster", "resize", c.Name, count)
		awaitHeld(c, 1+c.AwaitWhole().Supervisors.Running)
	}
	ledger.AwaitAcks()
	ledger.Settle()
}

func TestChaosContainersThatOutliveTheirApplication(t *testing.T) {
	for _, command := range [][]string{{"stop"}, {"destroy", "--yes"}} {
		t.Run(command[0], func(t *testing.T) {
			sandbox := harness.OwnHadoop(t, testenv.Options{})
			c := harness.OnYARN(t, "")
			c.Ledger("ledger")
			before := c.AwaitWhole()
			harness.Signal(t, sandbox.PID(nodeManagerOn[before.WithRole(state.Standby)[0].Host]), syscall.SIGKILL)
			_, err := sandbox.Hadoop(testenv.ApplicationCLI, "application", "-kill", before.ApplicationID)
			harness.Check(t, err)
			harness.AwaitNoProcess(t, master(before).ID)
			if len(harness.Processes(before.ApplicationID)) == 0 {
				t.Fatal("no container outlived the application")
			}
			c.Must(slices.Concat([]string{"cluster"}, command, []string{c.Name})...)
			harness.AwaitNoProcess(t, before.ApplicationID)
		})
	}
}

func TestChaosScenario10UnderTheFairScheduler(t *testing.T) {
	harness.OwnHadoop(t, testenv.Options{Conf: map[string]string{
		"yarn.resourcemanager.scheduler.class": "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
	}})
	checkSizedFromTheGrant(t, "made-on-demand")
}

func TestChaosDecommissionDrainsFirst(t *testing.T) {
	sandbox := harness.OwnHadoop(t, testenv.Options{})
	c := harness.OnYARN(t, "")
	ledger := c.Ledger("ledger")
	leaving := c.AwaitWhole().WithRole(state.Standby)[0].Host
	harness.Check(t, sandbox.Decommission(leaving))
	c.AwaitEvent("moved the worker .* its node is being decommissioned")
	c.Await("the node to be empty", func(s harness.Status) error {
		return cmp.Or(s.Whole(), harness.Expect(!slices.ContainsFunc(s.Containers, func(c status.Container) bool { return c.Host == leaving }), "%+v", s.Containers))
	})
	ledger.AwaitAcks()
	ledger.Settle()
}

func TestChaosFailingNodeIsAvoided(t *testing.T) {
	harness.OwnHadoop(t, testenv.Options{})
	c := harness.OnYARN(t, "standbys: 0")
	bad := map[string]string{"127.0.0.2": "127.0.0.3", "127.0.0.3": "127.0.0.2"}[master(c.Status()).Host]
	for range 3 {
		supervisors := c.AwaitWhole().WithRole(state.Supervisor)
		victim := supervisors[slices.IndexFunc(supervisors, func(s status.Container) bool { return s.Host == bad })]
		harness.SignalAll(t, victim, syscall.SIGKILL)
		awaitGone(c, victim.ID)
	}
	s := c.AwaitWhole()
	if len(s.Avoided) != 1 || s.Avoided[0].Host != bad || slices.ContainsFunc(s.Containers, func(c status.Container) bool { return c.Host == bad }) {
		t.Errorf("want %s avoided: %+v", bad, s)
	}
}

func TestChaosThreeClustersShareTwoQueues(t *testing.T) {
	const capacity, preemption = "yarn.scheduler.capacity.root.", "yarn.resourcemanager.monitor.capacity.preemption."
	harness.OwnHadoop(t, testenv.Options{Conf: map[string]string{
		"yarn.resourcemanager.scheduler.monitor.enable": "true",
		preemption + "monitoring_interval":              "500", preemption + "max_wait_before_kill": "15000",
		preemption + "total_preemption_per_round": "1", preemption + "natural_termination_factor": "1",
		capacity + "default.capacity": "50", capacity + "batch.capacity": "50",
		capacity + "batch.maximum-capacity": "100", capacity + "batch.user-limit-factor": "4",
		"dfs.permissions.enabled": "false",
	}})
	steady := harness.OnYARN(t, "standbys: 0\nsupervisors: {count: 1, memory: 4GiB}")
	steadyLedger := steady.Ledger("same")
	before := steady.AwaitWhole()
	// This one borrows nearly all that the default queue leaves free, and has a
	// worker on its newest supervisor, which YARN takes back first.
	borrower := harness.OnYARN(t, "queue: batch\nstandbys: 0\nsupervisors: {count: 11, memory: 4GiB, vcores: 1}\n"+idle(t))
	harness.Check(t, submitIdle(borrower, "same", 10)) // and one for its topology master
	borrower.Must("cluster", "resize", borrower.Name, "13")
	harness.Check(t, submitIdle(borrower, "newest", 2))
	borrower.Must("kill", "same", "0")
	borrower.AwaitWhole()

	claimant := harness.Unstarted(t)
	claimant.Env = append(claimant.Env, "HADOOP_USER_NAME=other")
	claimant.Must("cluster", "start", claimant.Name, "-f", harness.WriteFile(t, "cluster.yaml", "standbys: 0\npriority: 1\nsupervisors: {count: 4, memory: 4GiB}"))
	borrower.AwaitEvent("moved the worker .* draining, as YARN is about to preempt it")
	borrower.AwaitEvent("released, because YARN is about to preempt it")
	if listed := steady.Must("cluster", "list"); !strings.Contains(listed, "batch") || strings.Contains(listed, claimant.Name+" ") {
		t.Errorf("want this user's two clusters, with their queues:\n%s", listed)
	}
	claimant.Must("cluster", "destroy", claimant.Name, "--yes")
	if s := borrower.AwaitWhole(); len(s.Topology("newest").Workers) != 2 {
		t.Errorf("the preempted cluster came back as %+v", s)
	}
	steadyLedger.Undisturbed(before)
	sameContainers(t, before, steady.AwaitWhole())
}

func TestChaosNodeLabelAndPriority(t *testing.T) {
	const queues, labelled = "yarn.scheduler.capacity.root.", "127.0.0.3"
	sandbox := harness.OwnHadoop(t, testenv.Options{Conf: map[string]string{
		"yarn.node-labels.enabled": "true", "yarn.node-labels.fs-store.root-dir": "file:${sandbox.dir}/labels",
		queues + "accessible-node-labels.fast.capacity": "100", queues + "default.accessible-node-labels.fast.capacity": "100",
		"yarn.cluster.max-application-priority": "10",
	}})
	for _, args := range [][]string{{"-addToClusterNodeLabels", "fast"}, {"-replaceLabelsOnNode", labelled + "=fast"}, {"-refreshQueues"}} {
		_, err := sandbox.Hadoop(testenv.RMAdminCLI, args...)
		harness.Check(t, err)
	}
	s := harness.OnYARN(t, "node_label: fast\npriority: 3").Status()
	if slices.ContainsFunc(s.Containers, func(c status.Container) bool { return c.Host != labelled }) {
		t.Errorf("a container runs outside the label: %+v", s.Containers)
	}
	if _, report := fetch(t, "127.0.0.1", "GET", "http://127.0.0.1:8088/ws/v1/cluster/apps/"+s.ApplicationID+"/priority", "", "Accept: application/json"); !strings.Contains(report, "3") {
		t.Errorf("YARN gives its priority as %s", report)
	}
}

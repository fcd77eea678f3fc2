//go:build services && compat

package compat_test

import (
	"cmp"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

func testLifeCycle(t *testing.T) {
	shared := harness.OnYARN(t, "{viewers: [viewer], timeouts: {failure_window: 1s}}")
	step := func(name string, do func(*testing.T, *harness.Cluster)) {
		if !t.Run(name, func(t *testing.T) { do(t, shared.In(t)) }) {
			t.FailNow()
		}
	}
	step("start", checkStart)
	step("word count", countWords)

	ledger := shared.Ledger("ledger")
	undisturbed := func(do func(*testing.T, *harness.Cluster)) func(*testing.T, *harness.Cluster) {
		return func(t *testing.T, c *harness.Cluster) {
			before := c.AwaitWhole()
			do(t, c)
			awaitAccounts(t, len(c.AwaitWhole().Containers))
			ledger.In(t).Undisturbed(before)
		}
	}
	step("resize", undisturbed(resize))
	step("leader failover", undisturbed(killLeader))
	step("master failover", undisturbed(killMaster))
	step("a hung master", undisturbed(hangMaster))
	step("master failover while the ResourceManager restarts", undisturbed(restartResourceManager))
	step("upgrade", undisturbed(upgrade))
	ledger.Settle()
	step("stop", stopAndStart)
}

func wantText(t *testing.T, what, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%s lacks %q:\n%s", what, want, text)
	}
}

func checkStart(t *testing.T, c *harness.Cluster) {
	s := c.AwaitWhole()
	awaitAccounts(t, 4)
	wantText(t, "the list of clusters", c.Must("cluster", "list", "--json"), s.ApplicationID)
	c.Refused("is in use", "cluster", "start", c.Name)
	for page, want := range map[string]string{
		"?": "assets/main.js", "assets/main.js?": "import", "api/v1/status?": s.Leader, "api/v1/logs?container=" + s.Leader + "&": "daemon.log",
	} {
		wantText(t, page+" through the proxy", string(get(t, "/proxy/"+s.ApplicationID+"/"+page+"user.name=viewer")), want)
	}
}

func countWords(t *testing.T, c *harness.Cluster) {
	c.CountWords()
	wantText(t, "the log", c.Must("logs", "counts", "--search", "lines acked"), "lines acked")
	c.Must("kill", "counts", "0")
}

func resize(t *testing.T, c *harness.Cluster) {
	c.Must("cluster", "resize", c.Name, "6")
	wantSupervisors(c, 3, 3)
	awaitAccounts(t, 8)
	c.Must("cluster", "resize", c.Name, "2")
}

func killLeader(t *testing.T, c *harness.Cluster) {
	before := c.Status()
	harness.Signal(t, before.Container(before.Leader).PID, syscall.SIGKILL)
	c.Must("activate", "ledger")
	if after := c.AwaitWhole(); after.Epoch <= before.Epoch {
		t.Errorf("the epoch is still %d", after.Epoch)
	}
}

func killMaster(t *testing.T, c *harness.Cluster) {
	old := c.Status().WithRole(state.Master)[0]
	harness.SignalAll(t, old, syscall.SIGKILL)
	awaitNewMaster(c, old.ID)

	// Only its NodeManager still has the log of a container that is gone.
	log := c.Must("logs", "--container", old.ID, "--bytes", "0")
	if !strings.Contains(log, "starting") || strings.Contains(log, "LogType") {
		t.Errorf("the old master's log is:\n%s", log)
	}
	if end := c.Must("logs", "--container", old.ID, "--lines", "1"); end == "" || !strings.HasSuffix(log, "\n"+end) {
		t.Errorf("%q is not the last line of:\n%s", end, log)
	}
}

// hangMaster leaves it to the standby to have YARN end the attempt.
func hangMaster(t *testing.T, c *harness.Cluster) {
	old := c.Status().WithRole(state.Master)[0]
	harness.SignalAll(t, old, syscall.SIGSTOP)
	awaitNewMaster(c, old.ID)
	harness.AwaitNoProcess(t, old.ID)
}

// Hadoop 2.10 never tells a master of containers that the ResourceManager hears of late.
func restartResourceManager(t *testing.T, c *harness.Cluster) {
	old, sandbox := c.Status().WithRole(state.Master)[0], harness.Hadoop(t)
	services := []string{testenv.ResourceManager}
	if !rejoinsReliably(runningVersion(t)) {
		services = append(services, testenv.NodeManager1, testenv.NodeManager2)
	}
	for _, service := range services {
		harness.Check(t, sandbox.Stop(service))
	}
	harness.SignalAll(t, old, syscall.SIGKILL)
	for _, service := range services {
		harness.Check(t, sandbox.Start(service))
	}
	awaitNewMaster(c, old.ID)
}

func awaitNewMaster(c *harness.Cluster, old string) {
	c.Await("a new master, apart from its standby", func(s harness.Status) error {
		if err := cmp.Or(harness.Expect(s.Container(old).ID == "", "the old one is listed"), s.Whole()); err != nil {
			return err
		}
		return harness.Expect(s.WithRole(state.Master)[0].Host != s.WithRole(state.Standby)[0].Host, "they share a host")
	})
}

func upgrade(t *testing.T, c *harness.Cluster) {
	before := c.Status().Release.ID
	program, err := os.ReadFile(c.Program)
	harness.Check(t, err)
	c.Must("cluster", "upgrade", c.Name, "--binary", harness.WriteFile(t, "jstorm-yarn", string(program)+"next"))
	for _, container := range c.Status().Containers {
		if container.Release == before {
			t.Errorf("%s runs the old release", container.ID)
		}
	}
}

func stopAndStart(t *testing.T, c *harness.Cluster) {
	c.Must("deactivate", "ledger")
	before := c.Status()
	c.Must("cluster", "stop", c.Name)
	harness.AwaitNoProcess(t, before.ApplicationID)
	awaitAccounts(t, 0)
	wantText(t, "YARN's report", string(get(t, "/ws/v1/cluster/apps/"+before.ApplicationID)), `"finalStatus":"SUCCEEDED"`)
	c.Must("cluster", "start", c.Name)
	if after := c.AwaitWhole().Topology("ledger"); after.ID != before.Topology("ledger").ID || after.Status != "INACTIVE" {
		t.Errorf("the topology came back as %+v", after)
	}
}

//go:build services

package yarn_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/procs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

// nextProgram is the program with another hash, and a size by which to know it.
func nextProgram(t *testing.T) (path string, size int64) {
	t.Helper()
	program, err := os.ReadFile(harness.Program())
	harness.Check(t, err)
	return harness.WriteFile(t, "jstorm-yarn", string(program)+"next"), int64(len(program) + len("next"))
}

// allRun says which daemon is not the program of that size.
func allRun(s harness.Status, size int64) error {
	for _, c := range s.Containers {
		if info, err := os.Stat(fmt.Sprintf("/proc/%d/exe", c.PID)); err != nil || info.Size() != size || c.Release != s.Release.ID {
			return fmt.Errorf("%s runs another program, of release %s (%w)", c.ID, c.Release, err)
		}
	}
	return s.Whole()
}

// packedJDK is an archive that YARN and the daemons can unpack, whose java
// passes on to a real one.
func packedJDK(t *testing.T, script string) string {
	t.Helper()
	dir := t.TempDir()
	harness.Check(t, cmp.Or(os.MkdirAll(dir+"/jdk/bin", 0o700), os.WriteFile(dir+"/jdk/bin/java", []byte("#!/bin/sh\n"+script), 0o700)))
	harness.Check(t, exec.Command("tar", "-C", dir, "-czf", dir+"/jdk.tar.gz", "jdk").Run())
	return filepath.Join(dir, "jdk.tar.gz")
}

func TestUpgrade(t *testing.T) {
	shared := harness.OnYARN(t, impatient)
	ledger := shared.Ledger("ledger")
	before := shared.AwaitWhole()
	program, size := nextProgram(t)
	specFile := func(more string) string { return harness.WriteFile(t, "cluster.yaml", impatient+more) }

	t.Run("a new program and spec leave the workers alone", func(t *testing.T) {
		c := shared.In(t)
		c.Refused("queue cannot change while the cluster runs", "cluster", "upgrade", c.Name, "-f", specFile("queue: batch"))
		c.Must("cluster", "upgrade", c.Name, "--binary", program, "-f", specFile("storm: {my.key: 7}"))
		after := c.Status()
		harness.Check(t, allRun(after, size))
		for _, container := range before.Containers {
			if after.Container(container.ID).KeeperPID != container.KeeperPID {
				t.Errorf("%s was replaced", container.ID)
			}
		}
		if value := c.Must("remoteconfvalue", "my.key"); value != "my.key: 7\n" {
			t.Errorf("the new spec gives %q", value)
		}
		ledger.In(t).Undisturbed(before)
	})

	t.Run("a release that does not come up is rolled back", func(t *testing.T) {
		c := shared.In(t)
		c.Refused("rolled back, because of container_.*did not come up", "cluster", "upgrade", c.Name, "--binary", harness.WriteFile(t, "broken", "#!/bin/sh\nexit 1\n"))
		// This one gets past the standby, which must then go back too.
		c.Refused("rolled back.*no Java at /nowhere", "cluster", "upgrade", c.Name, "-f", specFile("java: /nowhere"))
		harness.Check(t, allRun(c.Status(), size))
		if !strings.Contains(c.Must("cluster", "status"), "The last upgrade was rolled back") {
			t.Error("the status does not say so")
		}
		ledger.In(t).Undisturbed(before)
	})

	t.Run("it holds after a restart of the master", func(t *testing.T) {
		c := shared.In(t)
		old := master(c.AwaitWhole())
		harness.SignalAll(t, old, syscall.SIGKILL)
		awaitGone(c, old.ID)
		c.Must("cluster", "resize", c.Name, "+1")
		c.Await("every daemon to run the new program", func(s harness.Status) error { return allRun(s, size) })
		ledger.In(t).Undisturbed(before)
	})

	t.Run("a new JDK rolls through the workers one by one", func(t *testing.T) {
		c := shared.In(t)
		jdks := testenv.JDKs()
		jdk := packedJDK(t, fmt.Sprintf(`exec '%s/bin/java' -Dshipped "$@"`, jdks[len(jdks)-1]))
		c.Must("cluster", "upgrade", c.Name, "-f", specFile("java: "+jdk))
		workers := c.AwaitWhole().Topology("ledger").Workers
		for _, w := range workers {
			if !procs.HasArgument(w.PID, "-Dshipped") {
				t.Errorf("the worker on port %d runs on the old JDK", w.Port)
			}
		}
		// A worker has to run for five seconds before the next is stopped.
		if gap := workers[0].Started.Sub(workers[1].Started).Abs(); gap < 5*time.Second {
			t.Errorf("both workers were relaunched within %s", gap)
		}
		// A container that YARN starts from now on gets the JDK too.
		c.Must("cluster", "resize", c.Name, "+1")
		ledger.In(t).AwaitAcks()
	})

	t.Run("a JDK on which workers fail costs one worker, and is rolled back", func(t *testing.T) {
		c := shared.In(t)
		rolled := c.AwaitWhole()
		c.Refused("rolled back.*a worker exited with code 3", "cluster", "upgrade", c.Name, "-f", specFile("java: "+packedJDK(t, "exit 3")))
		if kept := slices.DeleteFunc(c.AwaitWhole().PIDs("ledger"), func(pid int) bool { return !slices.Contains(rolled.PIDs("ledger"), pid) }); len(kept) != 1 {
			t.Errorf("%d of the two workers were left alone", len(kept))
		}
		ledger.In(t).AwaitAcks()
	})
	ledger.Settle()
}

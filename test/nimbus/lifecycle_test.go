//go:build services

package nimbus_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

func TestLifeCycle(t *testing.T) {
	t.Parallel()
	shared := harness.Local(t, roomy)

	t.Run("activate and update", func(t *testing.T) {
		c := shared.In(t)
		out := run(t, c, "Diary", "diary", "INACTIVE", "-c", "colour=red")
		var story []string
		then := func(lines ...string) {
			t.Helper()
			story = append(story, lines...)
			out.inOrder(story...)
		}
		then("open first red")
		awaitTasks(c, "diary")
		before := awaitStatus(c, "diary", "inactive")
		c.Must("update_topology", "diary", "-c", "colour=green")
		then("update green")
		c.Must("activate", "diary")
		then("run")
		c.Must("deactivate", "diary")
		then("pause")
		c.Must("activate", "diary")
		then("run")

		// The stock command begins an upload that it never finishes.
		c.Must("jar", jar(t, "app"), "backtype.storm.command.update_topology", "diary", "-conf", harness.WriteFile(t, "new.yaml", "colour: blue\n"))
		then("update blue")
		if now := c.Status().PIDs("diary"); !slices.Equal(now, before.PIDs("diary")) {
			t.Errorf("the worker was %v and is now %v", before.PIDs("diary"), now)
		}
		c.Must("restart", "diary", "-c", "colour=pink")
		then("pause", "close", "open first pink", "run")
		if id := c.Status().Topology("diary").ID; id == before.Topology("diary").ID {
			t.Errorf("a restart kept the id %s", id)
		}
		c.Must("update_topology", "diary", "-jar", secondEdition(t))
		then("close", "open second pink", "run")
	})

	t.Run("hot deploy", func(t *testing.T) {
		c := shared.In(t)
		out := run(t, c, "Diary", "hot", "-c", "close.millis=5000")
		out.inOrder("open first null", "run")
		c.Must("jar", secondEdition(t), "app.Diary", "hot", out.path, "-c", "topology.hot.deploy.enable=true")
		harness.Eventually(t, "the successor to run", func() error {
			// Whether the old spout pauses before it closes is a race in the worker.
			story := slices.DeleteFunc(out.lines(), func(line string) bool { return line == "pause" })
			return harness.Expect(slices.Equal(story, []string{"open first null", "run", "close", "open second null", "run"}), "the story is %q", story)
		})
	})

	t.Run("two submits from one JVM", func(t *testing.T) {
		run(t, shared, "Diary", "one,two").inAnyOrder("open first null", "run", "open first null", "run")
	})
}

// secondEdition is testdata/app with the classes of testdata/second over it.
func secondEdition(t *testing.T) string {
	files := map[string]string{}
	for _, name := range []string{"app", "second"} {
		archive, err := zip.OpenReader(jar(t, name))
		harness.Check(t, err)
		classes, _ := fs.Glob(archive, "app/*.class")
		for _, class := range classes {
			code, err := fs.ReadFile(archive, class)
			harness.Check(t, err)
			files[class] = string(code)
		}
		harness.Check(t, archive.Close())
	}
	return harness.WriteFile(t, "second.jar", string(harness.Zip(files)))
}

// awaitTasks waits until every task beats, and returns their ids by component.
func awaitTasks(c *harness.Cluster, name string) map[string][]int32 {
	c.T.Helper()
	nimbus, tasks := c.Nimbus(), map[string][]int32{}
	harness.Eventually(c.T, "every task of "+name+" to beat", func() error {
		info, err := nimbus.GetTopologyInfoByName(c.T.Context(), name)
		if err != nil {
			return err
		}
		for _, task := range info.Tasks {
			if task.Status != "ACTIVE" {
				return fmt.Errorf("task %d is %s", task.TaskId, task.Status)
			}
		}
		for _, component := range info.Components {
			tasks[component.Name] = component.TaskIds
		}
		return nil
	})
	return tasks
}

func TestRebalance(t *testing.T) {
	t.Parallel()
	c := harness.Local(t, roomy)
	killAtEnd(t, c, "books")
	ledger := c.Ledger("books", "topology.workers=1")
	for _, step := range []struct{ workers, ackers, counters int }{
		{2, 2, 3},
		{2, 0, 1},
		{1, 1, 2},
	} {
		t.Logf("rebalancing to %+v", step)
		c.Must("rebalance", "books", "2", "-c", fmt.Sprint("topology.workers=", step.workers), "-c", fmt.Sprint("topology.acker.executors=", step.ackers),
			"-c", fmt.Sprintf(`topology.bolt.parallelism={"count":%d}`, step.counters))
		workers := awaitStatus(c, "books", "active").Topology("books").Workers
		tasks := awaitTasks(c, "books")
		if len(workers) != step.workers || len(tasks[state.AckerComponent]) != step.ackers || len(tasks["count"]) != step.counters {
			t.Fatalf("there are %d workers, with the tasks %v", len(workers), tasks)
		}
		awaitEveryWordAt(t, ledger, tasks["count"])
		if step.ackers > 0 {
			ledger.AwaitAcks()
		}
	}
	before := c.Status()
	c.Must("rebalance", "books", "0")
	awaitStatus(c, "books", "active")
	ledger.Undisturbed(before)

	c.Must("deactivate", "books")
	c.Must("rebalance", "books", "0", "-c", `topology.bolt.parallelism={"split":1}`)
	awaitStatus(c, "books", "inactive")
	if tasks := awaitTasks(c, "books"); len(tasks["split"]) != 1 || len(tasks["count"]) != 2 {
		t.Errorf("the tasks are %v", tasks)
	}
	c.Must("activate", "books")
	ledger.AwaitAcks()
	ledger.Settle()
	if crashes := c.Matching("relaunching|moved the worker"); len(crashes) > 0 {
		t.Errorf("workers failed: %q", crashes)
	}
}

// awaitEveryWordAt waits for a run of new inputs of which both words reach the
// given tasks, and some reach each. A word that is sent to a task that has gone,
// or that has moved, breaks every such run.
func awaitEveryWordAt(t *testing.T, ledger harness.Ledger, tasks []int32) {
	t.Helper()
	ids := func(name string) [][]byte {
		text, _ := os.ReadFile(filepath.Join(ledger.Dir, name)) // it is missing until the first id
		return bytes.Fields(text)
	}
	// These many inputs in a row hold every pair of the ledger's words.
	const cycle = 7 * 11
	first := len(ids("emitted"))
	harness.Eventually(t, "every word to be counted", func() error {
		words := map[string]int{}
		for _, task := range tasks {
			counted := ids(fmt.Sprint("counted-", task))
			for _, id := range counted {
				words[string(id)]++
			}
			if len(counted) == 0 {
				return fmt.Errorf("task %d has counted nothing", task)
			}
		}
		for id := first; id < first+cycle; id++ {
			if words[fmt.Sprint(id)] < 2 {
				return fmt.Errorf("%d words of input %d have been counted, of the inputs from %d", words[fmt.Sprint(id)], id, first)
			}
		}
		return nil
	})
}

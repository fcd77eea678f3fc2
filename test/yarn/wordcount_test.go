//go:build services

package yarn_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/procs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

const inputLines = 2000

func fixedInput() (text string, counts map[string]int) {
	random, counts := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	var lines strings.Builder
	for range inputLines {
		for range 1 + random.IntN(8) {
			word := fmt.Sprintf("w%d", random.IntN(50))
			counts[word]++
			lines.WriteString(word + " ")
		}
		lines.WriteString("\n")
	}
	return lines.String(), counts
}

// countWords runs the example on the fixed input, and checks its exact output.
func countWords(t *testing.T, c *harness.Cluster) {
	t.Helper()
	text, want := fixedInput()
	output := t.TempDir()
	c.Must("jar", harness.Jar(t, "examples/wordcount/src/main/java"), "example.WordCount", "counts",
		"--input", harness.WriteFile(t, "input.txt", text), "--output", output)
	harness.Eventually(t, "exact counts", func() error {
		acks, _ := os.ReadFile(filepath.Join(output, "acks"))
		files, _ := filepath.Glob(filepath.Join(output, "counts-*[0-9]"))
		got := map[string]int{}
		for _, file := range files {
			data, _ := os.ReadFile(file)
			for line := range strings.Lines(string(data)) {
				word, count, _ := strings.Cut(strings.TrimSpace(line), "\t")
				if _, twice := got[word]; twice {
					t.Fatalf("two tasks counted %q, which the fields grouping forbids", word)
				}
				got[word], _ = strconv.Atoi(count)
			}
		}
		return harness.Expect(strings.TrimSpace(string(acks)) == strconv.Itoa(inputLines) && len(files) == 2 && maps.Equal(got, want),
			"acks %s, in %d files: %v", acks, len(files), got)
	})
}

func TestWordCountOnEachJDK(t *testing.T) {
	for _, jdk := range testenv.JDKs() {
		t.Run(filepath.Base(jdk), func(t *testing.T) {
			c := harness.Unstarted(t)
			// The script finds the program on PATH only if there is no bin/ beside it.
			script := filepath.Join(t.TempDir(), "submit.sh")
			harness.Check(t, exec.Command("cp", filepath.Join(testenv.Root(), "scripts", "submit.sh"), script).Run())
			submit := harness.Shell{T: t, Program: script, Env: []string{"PATH=" + filepath.Dir(c.Program) + ":" + os.Getenv("PATH")}}
			submit.Must(c.Name, "-f", harness.WriteFile(t, "cluster.yaml", "java: "+jdk))
			countWords(t, c)

			s := c.AwaitWhole()
			workers := s.Topology("counts").Workers
			if len(workers) != 2 || workers[0].Host == workers[1].Host {
				t.Errorf("want a worker on each of the two nodes, got %+v", workers)
			}
			program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", workers[0].PID))
			if want, _ := filepath.EvalSymlinks(filepath.Join(jdk, "bin", "java")); program != want {
				t.Errorf("the worker runs %s, not %s", program, want)
			}
			if listed := c.Must("list"); !strings.Contains(listed, `"name": "counts"`) {
				t.Errorf("list does not show the topology:\n%s", listed)
			}
			if log := c.Must("logs", "counts"); !strings.Contains(log, "lines acked") || strings.Contains(log, "End of LogType") {
				t.Errorf("unexpected log:\n%s", log)
			}
			c.Must("kill", "counts", "0")
			harness.Eventually(t, "the workers and the blobs to go", func() error {
				blobs, err := c.Open().Site.Files.List("clusters/" + c.Name + "/blobs")
				return harness.Expect(err == nil && len(blobs) == 0 && !procs.Alive(workers[0].PID) && !procs.Alive(workers[1].PID), "%d blobs, %v", len(blobs), err)
			})
		})
	}
}

func TestWordCountInLocalMode(t *testing.T) {
	c := harness.Local(t, "")
	countWords(t, c)
	before := c.Status()
	c.Must("cluster", "stop", c.Name)
	harness.AwaitNoProcess(t, before.ApplicationID)
	c.Refused("is stopped; start it", "list")
	c.Must("cluster", "start", c.Name)
	if after := c.AwaitWhole(); after.Topology("counts").ID != before.Topology("counts").ID {
		t.Errorf("the topology did not come back: %+v", after.Topologies)
	}
}

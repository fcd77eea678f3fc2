//go:build services

package harness

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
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

// CountWords submits the example as "counts" on a fixed input, and checks its exact output.
func (c *Cluster) CountWords() {
	t := c.T
	t.Helper()
	text, want := fixedInput()
	output := WorkerDir(t)
	c.Must("jar", Jar(t, "examples/wordcount/src/main/java"), "example.WordCount", "counts",
		"--input", WriteFile(t, "input.txt", text), "--output", output)
	Eventually(t, "exact counts", func() error {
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
		return Expect(strings.TrimSpace(string(acks)) == strconv.Itoa(inputLines) && len(files) == 2 && maps.Equal(got, want),
			"acks %s, in %d files: %v", acks, len(files), got)
	})
}

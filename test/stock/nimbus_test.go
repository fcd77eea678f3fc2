//go:build services

package stock_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stock/stocktest"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormconf"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

func TestNimbusAnswersAsStockDoes(t *testing.T) {
	t.Parallel()
	var ours, theirs map[string]any
	var sides sync.WaitGroup
	sides.Go(func() {
		t.Run("ours", func(t *testing.T) {
			dir := clientConf(idleCluster(t))
			ours = runScript(t, dir, "leader")
			maps.Copy(ours, runScript(t, dir, "follower"))
		})
	})
	t.Run("stock", func(t *testing.T) {
		published := startStock(t)
		theirs = runScript(t, published.confDir, "leader")
		// Last, since a stock follower copies blobs in its own time.
		published.addFollower()
		maps.Copy(theirs, runScript(t, published.confDir, "follower"))
	})
	if sides.Wait(); t.Failed() {
		return
	}

	for _, step := range []string{"methods never called", "declared exceptions never thrown"} {
		if left := text(ours, step); left != "[]" {
			t.Errorf("%s: %s", step, left)
		}
		delete(ours, step)
		delete(theirs, step)
	}
	found := map[string]replies{}
	compare("", theirs, ours, found)
	for _, d := range intended {
		for path, want := range d.replies {
			if got, differs := found[path]; !differs {
				t.Errorf("%s no longer differs; remove it from the table, and %q from the page", path, d.phrase)
			} else if !want.match(got) {
				t.Errorf("%s:\n got %+v\nwant %+v", path, got, want)
			}
			delete(found, path)
		}
	}
	for key := range stormconf.Tuned() {
		if _, differs := found["getNimbusConf/"+key]; !differs {
			t.Errorf("our default for %s is the stock one", key)
		}
		delete(found, "getNimbusConf/"+key)
	}
	for path, got := range found {
		t.Errorf("%s differs: stock %.600s, ours %.600s", path, got.stock, got.ours)
	}
}

func TestThePageNamesEachDifference(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "compatibility.md"))
	harness.Check(t, err)
	var phrases []string
	for _, d := range intended {
		phrases = append(phrases, "| "+d.phrase+" |")
	}
	for key := range stormconf.Tuned() {
		phrases = append(phrases, "| `"+key+"` |")
	}
	for _, phrase := range phrases {
		if !strings.Contains(string(page), phrase) {
			t.Errorf("docs/compatibility.md has no row %s", phrase)
		}
	}
}

// runScript returns the normalised reply to each step of a part of the script.
func runScript(t *testing.T, confDir, part string) (steps map[string]any) {
	t.Helper()
	lines := stocktest.Java(t, testenv.JDKs()[0], "compat.Script", nil, filepath.Join(confDir, "storm.yaml"), part)
	harness.Check(t, json.Unmarshal([]byte(lines[len(lines)-1]), &steps))
	return steps
}

// replies are the two sides' values, as text.
type replies struct{ stock, ours string }

const (
	absent = "absent"
	// anything stands for a value that depends on the machine or the run.
	anything = "*"
)

func (want replies) match(got replies) bool {
	return (want.stock == anything || want.stock == got.stock) && (want.ours == anything || want.ours == got.ours)
}

// compare notes the path of each innermost value that differs.
func compare(prefix string, theirs, ours map[string]any, found map[string]replies) {
	both := maps.Clone(theirs)
	maps.Copy(both, ours)
	for key := range both {
		theirsBelow, theirsIsMap := theirs[key].(map[string]any)
		oursBelow, oursIsMap := ours[key].(map[string]any)
		if theirsIsMap && oursIsMap {
			compare(prefix+key+"/", theirsBelow, oursBelow, found)
		} else if got := (replies{text(theirs, key), text(ours, key)}); got.stock != got.ours {
			found[prefix+key] = got
		}
	}
}

func text(values map[string]any, key string) string {
	value, present := values[key]
	if !present {
		return absent
	}
	encoded, _ := json.Marshal(value) // it came from JSON
	return string(encoded)
}

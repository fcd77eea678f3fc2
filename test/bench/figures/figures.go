// Package figures summarises a benchmark's samples, and prints them as rows of
// the table in docs/performance.md.
package figures

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Runs is how many samples a figure should have: BENCH_RUNS, by default five.
func Runs() int {
	if runs, err := strconv.Atoi(os.Getenv("BENCH_RUNS")); err == nil && runs > 0 {
		return runs
	}
	return 5
}

// Unit is what samples count. More is better only of a rate.
type Unit string

const (
	Seconds   Unit = "s"
	PerSecond Unit = "/s"
	MiB       Unit = "MiB"
)

// Samples are the results of repeated runs. There are none if the runs failed.
type Samples []float64

// Repeat takes the runs of a figure in turn.
func Repeat(once func(run int) float64) (samples Samples) {
	for run := range Runs() {
		samples = append(samples, once(run))
	}
	return samples
}

// Time runs do, and adds the seconds that it took.
func (s *Samples) Time(do func()) {
	start := time.Now()
	do()
	*s = append(*s, time.Since(start).Seconds())
}

// Quantile interpolates between the two nearest samples. It is NaN if there are none.
func (s Samples) Quantile(q float64) float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(s))
	whole, part := math.Modf(q * float64(len(s)-1))
	below := int(whole)
	return sorted[below] + part*(sorted[min(below+1, len(s)-1)]-sorted[below])
}

func (s Samples) Median() float64 { return s.Quantile(0.5) }

// Format gives the median and the range, such as "19.8 s (17.3 to 29.5)".
func (s Samples) Format(unit Unit) string {
	if len(s) == 0 {
		return "failed"
	}
	scale, suffix := 1.0, " "+string(unit)
	if unit == PerSecond {
		suffix = string(unit)
	} else if unit == Seconds && s.Median() < 1 {
		scale, suffix = 1000, " ms"
	}
	return fmt.Sprintf("%s%s (%s to %s)", rounded(scale*s.Median()), suffix, rounded(scale*slices.Min(s)), rounded(scale*slices.Max(s)))
}

// rounded keeps three figures, and all those before the point.
func rounded(x float64) string {
	decimals := 0
	if x > 0 {
		decimals = max(0, 2-int(math.Floor(math.Log10(x))))
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}

// Header is the top of a table of Rows.
const Header = "| Measure | jstorm-yarn | Against | Theirs | Ratio | Target | |\n|---|---|---|---|---|---|---|"

// Row compares our samples with another system's.
type Row struct {
	Measure string
	Unit    Unit
	Ours    Samples
	// Against names the other system, such as "tuned stock".
	Against string
	Theirs  Samples
	// Target is the least Ratio that is good enough, or zero if none is set.
	Target float64
}

// Ratio is how many times better our median is than theirs.
func (r Row) Ratio() float64 {
	if r.Unit == PerSecond {
		return r.Ours.Median() / r.Theirs.Median()
	}
	return r.Theirs.Median() / r.Ours.Median()
}

// String is the row in Markdown.
func (r Row) String() string {
	ratio, target, verdict := rounded(r.Ratio())+"x", fmt.Sprintf("%gx", r.Target), "**missed**"
	switch {
	case math.IsNaN(r.Ratio()):
		ratio, verdict = "", "**not measured**"
	case r.Ratio() >= r.Target:
		verdict = "met"
	}
	if r.Target == 0 {
		target, verdict = "", ""
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %s | %s | %s |", r.Measure, r.Ours.Format(r.Unit), r.Against, r.Theirs.Format(r.Unit), ratio, target, verdict)
}

// Print writes the row to standard output on a line of its own, even while
// `go test` is in the middle of one.
func (r Row) Print() { fmt.Printf("\n%s\n", r) }

// Note shows a figure that is no row of a table.
func Note(measure, figure string) { fmt.Printf("\n# %s: %s\n", measure, figure) }

// Line prints the cells of a row that compares nothing.
func Line(cells ...string) { fmt.Printf("\n| %s |\n", strings.Join(cells, " | ")) }

//go:build services && bench

// Package placement compares our scheduler with stock JStorm's, on the same input.
package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock/stocktest"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/scheduler"
	"github.com/jstorm-yarn/jstorm-yarn/test/bench/figures"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

const (
	ports = 4
	// sampleLength is the Java driver's too.
	sampleLength = 200 * time.Millisecond
)

// input is a pipeline with ten tasks for each worker, which half fills its cluster.
type input struct {
	components           []state.Component
	workers, supervisors int
}

func newInput(tasks int) input {
	in, last, upstream := input{workers: tasks / 10, supervisors: tasks / 20}, 0, []string(nil)
	add := func(c state.Component, count int) {
		for range count {
			last++
			c.Tasks = append(c.Tasks, last)
		}
		in.components = append(in.components, c)
	}
	// None of these shares divides evenly among the workers.
	for i, percent := range []int{13, 27, 38, 15} {
		name := fmt.Sprint("stage-", i)
		add(state.Component{Name: name, Spout: i == 0, Inputs: upstream}, tasks*percent/100)
		upstream = []string{name}
	}
	add(state.Component{Name: state.MasterComponent}, 1)
	add(state.Component{Name: state.AckerComponent}, tasks-last)
	return in
}

func BenchmarkPlacement(b *testing.B) {
	for _, tasks := range []int{100, 1000, 10000} {
		b.Run(fmt.Sprint("tasks=", tasks), func(b *testing.B) {
			in, what := newInput(tasks), fmt.Sprintf("Placing %d tasks", tasks)
			ourTimes, ours := in.placeWithOurs(b)
			stockTimes, theirs := in.placeWithStock(b)
			if len(ours) != len(theirs) {
				b.Fatalf("we use %d workers and stock %d", len(ours), len(theirs))
			}
			figures.Row{Measure: what, Unit: figures.Seconds, Ours: ourTimes, Against: "stock's scheduler", Theirs: stockTimes, Target: 20}.Print()

			var balance []figures.Row
			ourPeaks, stockPeaks := in.peaks(b, ours), in.peaks(b, theirs)
			// Backward, so that a tie shows the measure of all tasks on a worker.
			for _, measure := range slices.Backward(slices.Sorted(maps.Keys(ourPeaks))) {
				balance = append(balance, figures.Row{
					Measure: what + ", balance where ours compares worst: most " + measure, Unit: "tasks", Target: 1,
					Ours: figures.Samples{float64(ourPeaks[measure])}, Against: "stock's scheduler", Theirs: figures.Samples{float64(stockPeaks[measure])},
				})
			}
			slices.MinFunc(balance, func(x, y figures.Row) int { return cmp.Compare(x.Ratio(), y.Ratio()) }).Print()
		})
	}
}

func (in input) placeWithOurs(b *testing.B) (seconds figures.Samples, workers []state.Worker) {
	rules, err := scheduler.RulesFrom(stock.Conf{"topology.workers": int64(in.workers)}, in.components)
	harness.Check(b, err)
	var offers []scheduler.Offer
	for i := range in.supervisors {
		offer := scheduler.Offer{Supervisor: fmt.Sprint("supervisor-", i), Host: fmt.Sprint("host-", i), Free: footprint.Container(16<<10, ports, 0)}
		for port := range ports {
			offer.Ports = append(offer.Ports, 6800+port)
		}
		offers = append(offers, offer)
	}
	for range figures.Runs() {
		start, calls := time.Now(), 0
		for ; time.Since(start) < sampleLength && err == nil; calls++ {
			workers, err = scheduler.Place(scheduler.Request{Components: in.components, Rules: rules}, offers)
		}
		seconds = append(seconds, time.Since(start).Seconds()/float64(calls))
		harness.Check(b, err)
	}
	return seconds, workers
}

func (in input) placeWithStock(b *testing.B) (seconds figures.Samples, workers []state.Worker) {
	var lines []string
	for _, c := range in.components {
		lines = append(lines, fmt.Sprintln(c.Name, len(c.Tasks), cmp.Or(strings.Join(c.Inputs, ""), "-")))
	}
	args := strings.Fields(fmt.Sprint(in.workers, in.supervisors, ports, figures.Runs()))
	for _, line := range stocktest.WarmJava(b, testenv.JDK8(), "StockPlacement", lines, args...) {
		fields := strings.Fields(line)
		if fields[0] == "seconds" {
			sample, err := strconv.ParseFloat(fields[1], 64)
			harness.Check(b, err)
			seconds = append(seconds, sample)
			continue
		}
		w := state.Worker{Slot: state.Slot{Supervisor: fields[1]}}
		for _, field := range fields[2:] {
			task, err := strconv.Atoi(field)
			harness.Check(b, err)
			w.Tasks = append(w.Tasks, task)
		}
		workers = append(workers, w)
	}
	return seconds, workers
}

// peaks counts the tasks, of all components and of each, on the busiest worker
// and on the busiest supervisor. It fails unless each task is placed once.
func (in input) peaks(b *testing.B, workers []state.Worker) map[string]int {
	unplaced := map[int]string{}
	for _, c := range in.components {
		for _, task := range c.Tasks {
			unplaced[task] = c.Name
		}
	}
	peaks, counts := map[string]int{}, map[[2]string]int{}
	for i, w := range workers {
		for _, task := range w.Tasks {
			harness.Check(b, harness.Expect(unplaced[task] != "", "task %d is placed twice", task))
			for kind, holder := range map[string]string{"on a worker": strconv.Itoa(i), "on a supervisor": w.Supervisor} {
				for _, measure := range []string{kind, "of `" + unplaced[task] + "` " + kind} {
					counts[[2]string{measure, holder}]++
					peaks[measure] = max(peaks[measure], counts[[2]string{measure, holder}])
				}
			}
			delete(unplaced, task)
		}
	}
	harness.Check(b, harness.Expect(len(unplaced) == 0, "%d tasks are not placed", len(unplaced)))
	return peaks
}

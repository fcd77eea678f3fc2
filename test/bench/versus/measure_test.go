//go:build services && bench

package versus_test

import (
	"github.com/jstorm-yarn/jstorm-yarn/test/bench/figures"
)

// measure is a line of the table, with the least ratio wanted against each stock.
type measure struct {
	name    string
	unit    figures.Unit
	targets map[system]float64
}

var ourSamples = map[string]figures.Samples{}

// record prints a row as soon as its stock side is known. Ours, which comes
// first, is shown at once too, in case that never happens.
func (m measure) record(s system, samples figures.Samples) {
	if s == ours {
		ourSamples[m.name] = samples
		figures.Note(m.name, samples.Format(m.unit))
		return
	}
	figures.Row{Measure: m.name, Unit: m.unit, Ours: ourSamples[m.name], Against: string(s) + " stock", Theirs: samples, Target: m.targets[s]}.Print()
}

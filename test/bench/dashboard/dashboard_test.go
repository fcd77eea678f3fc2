//go:build services && bench

// Package dashboard_test times the API and the pages, on a small and on a large local cluster.
package dashboard_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/web/api"
	"github.com/jstorm-yarn/jstorm-yarn/test/bench/figures"
	"github.com/jstorm-yarn/jstorm-yarn/test/browser"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func BenchmarkDashboard(b *testing.B) {
	for _, topologies := range []int{100, 1000} {
		b.Run(fmt.Sprint(topologies), func(b *testing.B) {
			c := populate(b, topologies)
			line := func(what string, seconds figures.Samples) {
				figures.Line(what, fmt.Sprint(topologies, " topologies"), seconds.Format(figures.Seconds))
			}
			timeAPI(b, c, line)
			timePages(b, c, line)
		})
	}
}

// populate gives each topology a stand-in worker, and a full history.
func populate(b *testing.B, topologies int) *harness.Cluster {
	c := harness.LocalWith(b, harness.Program(), "java: "+harness.IdleJava(b)+"\nsupervisors: {count: 8, memory: 128GiB, vcores: 128}")
	nimbus, ids := c.Nimbus(), make([]string, topologies)
	for i := range ids {
		var err error
		ids[i], err = harness.Submit(b.Context(), nimbus, fmt.Sprint("t", i), `{"worker.memory.size": 268435456, "supervisor.worker.start.timeout.secs": 3600}`, harness.Graph(4), harness.Zip(nil))
		harness.Check(b, err)
	}
	c.AwaitWhole()
	for range 120 {
		ids = append(ids, ids[0])
	}
	c.UploadMinute(ids...)
	return c
}

func timeAPI(b *testing.B, c *harness.Cluster, line func(string, figures.Samples)) {
	leader, err := c.Open().API(b.Context())
	harness.Check(b, err)
	standby := api.Client{URLs: leader.URLs[1:], Token: leader.Token}
	for _, call := range []struct {
		at     string
		client api.Client
		path   string
	}{
		{"leader", leader, "overview"}, {"standby", standby, "overview"}, {"leader", leader, "topologies/t0"},
		{"leader", leader, "events?limit=8"}, {"leader", leader, "status"},
	} {
		var seconds figures.Samples
		var reply json.RawMessage
		for range 4 * figures.Runs() {
			seconds.Time(func() { harness.Check(b, call.client.Get(b.Context(), call.path, &reply)) })
		}
		line(fmt.Sprintf("`%s` from the %s, %d KiB", call.path, call.at, len(reply)>>10), seconds)
	}
}

// Each script gives seconds, with the browser's layout included.
const (
	untilShown = `async (selector, hash) => {
		const start = hash ? performance.now() : 0;
		if (hash) location.hash = hash;
		while (!document.querySelector(selector)?.offsetHeight) await new Promise(requestAnimationFrame);
		return (performance.now() - start) / 1000;
	}`
	redraw = `() => {
		const start = performance.now();
		dispatchEvent(new Event("redraw"));
		return document.body.offsetHeight && (performance.now() - start) / 1000;
	}`
)

func timePages(b *testing.B, c *harness.Cluster, line func(string, figures.Samples)) {
	tab := browser.Open(b, c.UI()())
	tab.Await("#verdict", "^Well")
	tab.Screenshot("many")
	var opening, redrawing, following figures.Samples
	for run := range figures.Runs() {
		tab.Go(fmt.Sprint("?run=", run))
		opening = append(opening, browser.Call[float64](tab, untilShown, "#topologies td"))
		redrawing = append(redrawing, browser.Call[float64](tab, redraw))
		following = append(following, browser.Call[float64](tab, untilShown, "#throughput", "#/topology?name=t0"))
	}
	line("Opening the cluster's page through `ui`", opening)
	line("Redrawing it, as on each update or keystroke", redrawing)
	line("Going to a topology's page", following)
}

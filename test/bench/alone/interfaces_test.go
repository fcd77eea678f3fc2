//go:build services && bench

package alone_test

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/rpc"
	"github.com/jstorm-yarn/jstorm-yarn/test/bench/figures"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

// The words in capitals stand for the subject's own.
var (
	commands = []string{
		"version", "list", "list TOPOLOGY", "cluster list", "cluster status", "cluster status --json", "cluster events", "cluster token",
		"deactivate TOPOLOGY", "activate TOPOLOGY", "metricsMonitor TOPOLOGY true", "update_topology TOPOLOGY -conf CONF",
		"blacklist add elsewhere", "blacklist remove elsewhere", "blob put key FILE", "blob get key DIR/blob", "blob list",
		"zktool list /assignments", "remoteconfvalue nimbus.task.timeout.secs", "logs TOPOLOGY --output", "logs --container CONTAINER",
		"doctor", "cluster client-conf CLUSTER DIR", "cluster resize CLUSTER +1 --dry-run",
		"kill TOPOLOGY 3600",
	}
	endpoints = []string{
		"", "healthz", "metrics", "api/v1/status", "api/v1/overview", "api/v1/events", "api/v1/sizes", "api/v1/clusters",
		"api/v1/topologies/TOPOLOGY", "api/v1/topologies/TOPOLOGY/conf", "api/v1/logs?topology=TOPOLOGY",
		"api/v1/logs/CONTAINER/daemon.log", "api/v1/logs/search?q=absent&topology=TOPOLOGY",
	}
)

// subject is a cluster, and the topology in it that is asked about.
type subject struct {
	*harness.Cluster
	nimbus     *rpc.Client
	id         string
	url, token string
	names      *strings.Replacer
}

// newSubject has as many topologies as the scale, of which the subject has four
// times as many tasks. Its blob has a third as many MiB.
func newSubject(b *testing.B, scale int32) subject {
	s := subject{Cluster: harness.OnYARN(b, standIns(b)+"supervisors: {count: 3, memory: 128GiB, vcores: 128}")}
	s.nimbus, s.token = s.Nimbus(), strings.TrimSpace(s.Must("cluster", "token"))
	s.id = submit(b, s.nimbus, "t", 1+scale/10, 4*scale)
	for i := range scale - 1 {
		submit(b, s.nimbus, fmt.Sprint("t", i), 1, 4)
	}
	whole := s.AwaitWhole()
	leader := whole.Container(whole.Leader)
	s.url = leader.URL
	s.names = strings.NewReplacer("TOPOLOGY", "t", "CONTAINER", leader.ID, "HOST", leader.Host,
		"CLUSTER", s.Name, "DIR", b.TempDir(),
		"CONF", harness.WriteFile(b, "conf.yaml", "colour: red"), "FILE", harness.WriteFile(b, "blob", strings.Repeat("x", int(scale)<<20/3)))
	return s
}

// BenchmarkInterfaces times each call on a small and on a large cluster, one
// at a time. A command is timed as a whole process.
func BenchmarkInterfaces(b *testing.B) {
	harness.OwnHadoop(b, harness.Roomy)
	subjects := []subject{newSubject(b, 1), newSubject(b, 300)}
	row := func(kind, name string, call func(*testing.B, subject) error) {
		b.Run(kind+"/"+name, func(b *testing.B) {
			cells := []string{kind + " `" + name + "`"}
			for _, s := range subjects {
				cells = append(cells, repeat(func() time.Duration {
					s.prepare(b, name)
					return timed(func() { harness.Check(b, call(b, s)) })
				}))
			}
			figures.Line(cells...)
		})
	}
	for _, name := range slices.Sorted(maps.Keys(thriftCalls)) {
		row("Thrift", name, thriftCalls[name])
	}
	for _, path := range endpoints {
		row("HTTP", "/"+path, func(b *testing.B, s subject) error { return s.get(b, s.names.Replace(path)) })
	}
	for _, line := range commands {
		row("Command", line, func(b *testing.B, s subject) error {
			s.In(b).Must(strings.Fields(s.names.Replace(line))...)
			return nil
		})
	}
}

// prepare gives a command something to do.
func (s subject) prepare(b *testing.B, call string) {
	switch verb, _, _ := strings.Cut(call, " "); verb {
	case "activate":
		harness.Check(b, s.nimbus.Deactivate(b.Context(), "t", ""))
	case "deactivate":
		harness.Check(b, s.nimbus.Activate(b.Context(), "t", ""))
	}
}

func failure[T any](_ T, err error) error { return err }

var thriftCalls = map[string]func(*testing.B, subject) error{
	"getTopologyInfo": func(b *testing.B, s subject) error { return failure(s.nimbus.GetTopologyInfo(b.Context(), s.id)) },
	"getTopology":     func(b *testing.B, s subject) error { return failure(s.nimbus.GetTopology(b.Context(), s.id)) },
	"getTopologyConf": func(b *testing.B, s subject) error { return failure(s.nimbus.GetTopologyConf(b.Context(), s.id)) },
	"getNimbusConf":   func(b *testing.B, s subject) error { return failure(s.nimbus.GetNimbusConf(b.Context())) },
	"listBlobs":       func(b *testing.B, s subject) error { return failure(s.nimbus.ListBlobs(b.Context(), "")) },
	"getSupervisorWorkers": func(b *testing.B, s subject) error {
		return failure(s.nimbus.GetSupervisorWorkers(b.Context(), s.names.Replace("HOST")))
	},
}

func (s subject) get(b *testing.B, path string) error {
	request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, s.url+path, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return cmp.Or(err, harness.Expect(response.StatusCode == http.StatusOK, "%s", response.Status))
}

package scheduler

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
)

const stockPin = `{"componentToNum":"{\"c0\":2}","mem":"1073741824","cpu":"0","hostName":"h1","jvm":null,"nodeId":null,"port":"7001"}`

const keyOptions, keyGCOptions = "topology.worker.childopts", "worker.gc.childopts"

func pinOf(tasks, more string) string {
	return `{"componentToNum":"{` + strings.ReplaceAll(tasks, `"`, `\"`) + `}"` + more + `}`
}

func TestRulesFrom(t *testing.T) {
	heap := func(mib int64) state.WorkerSize { return state.WorkerSize{HeapBytes: mib << 20, VCores: 1} }
	for name, c := range map[string]struct {
		conf stock.Conf
		want state.Rules
	}{
		"stock defaults": {
			stock.Conf{keyWorkers: 1, keyHeap: 2147483648, keyStrategy: stockStrategy, keyOwnMaster: nil, keyOptions: nil, keyGCOptions: " -XX:SurvivorRatio=4 "},
			state.Rules{Workers: 1, Size: standard},
		},
		"all set": {
			stock.Conf{keyWorkers: "3", keyHeap: "1.5g", keyOverhead: "1GiB", keyVCores: 2, keyHosts: []any{"a"}, keyKeepOld: true, keyStrategy: "pack"},
			state.Rules{Workers: 3, Size: state.WorkerSize{HeapBytes: 1536 << 20, OverheadMiB: 1024, VCores: 2}, Hosts: []string{"a"}, KeepOld: true, Strategy: "pack"},
		},
		"zero is the default":      {stock.Conf{keyHeap: 0, keyVCores: 0}, state.Rules{Workers: 1, Size: standard}},
		"ten workers":              {stock.Conf{keyWorkers: 10, keyMasterHeap: 1 << 30}, state.Rules{Workers: 10, Size: standard, OwnMaster: new(heap(1024))}},
		"nine workers":             {stock.Conf{keyWorkers: 9}, state.Rules{Workers: 9, Size: standard}},
		"own master refused":       {stock.Conf{keyWorkers: 10, keyOwnMaster: false}, state.Rules{Workers: 10, Size: standard}},
		"the last -Xmx wins":       {stock.Conf{keyGCOptions: "-Xmx1g -Dx=-Xmx9g -Xmx300M", keyOwnMaster: true, keyMasterHeap: "4g"}, state.Rules{Workers: 1, Size: heap(300), OwnMaster: new(heap(300))}},
		"childopts hide gc's -Xmx": {stock.Conf{keyOptions: "-Da=b", keyGCOptions: "-Xmx1g"}, state.Rules{Workers: 1, Size: standard}},
		"pinned": {
			stock.Conf{keyPinned: []any{stockPin}},
			state.Rules{Workers: 1, Size: standard, Pinned: []state.PinnedWorker{{Host: "h1", Port: 7001, Size: heap(1024), Tasks: map[string]int{"c0": 2}}}},
		},
		"a pinned -Xmx wins": {
			stock.Conf{keyOptions: "-Xmx1g", keyPinned: []any{pinOf(`"c1":"1"`, `,"jvm":"-Xmx3g","cpu":"2"`)}},
			state.Rules{Workers: 1, Size: heap(1024), Pinned: []state.PinnedWorker{{
				Size: state.WorkerSize{HeapBytes: 3 << 30, VCores: 2, JVMOptions: "-Xmx3g"}, Tasks: map[string]int{"c1": 1},
			}}},
		},
	} {
		got, err := RulesFrom(c.conf, request(1, 2, 8).Components)
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: error %v\n%s", name, err, diff)
		}
	}
}

func TestRulesFromRefuses(t *testing.T) {
	components := request(1, 2, 8).Components
	components[0].Apart = true
	for want, conf := range map[string]stock.Conf{
		`topology.workers is "0"`:                       {keyWorkers: 0},
		`topology.workers is "many"`:                    {keyWorkers: "many"},
		`worker.memory.size is "2048"; use a size`:      {keyHeap: 2048},
		`worker.memory.size is "99999999999t"`:          {keyHeap: "99999999999t"},
		`worker.memory.overhead is "-1"`:                {keyOverhead: -1},
		`-Xmx in topology.worker.childopts is "lots"`:   {keyOptions: "-Xmxlots"},
		"use true or false":                             {keyKeepOld: 1},
		"use spread or pack":                            {keyStrategy: "tight"},
		"use a list of strings":                         {keyPinned: []any{map[string]any{}}},
		"worker 1: it is not a JSON object":             {keyPinned: []any{"{"}},
		"componentToNum must be":                        {keyPinned: []any{"{}"}},
		`worker 1: c1 is "-1"`:                          {keyPinned: []any{pinOf(`"c1":-1`, "")}},
		`names component "nope"`:                        {keyPinned: []any{pinOf(`"nope":1`, "")}},
		"defines 2 workers and the topology may have 1": {keyPinned: []any{pinOf(`"c1":1`, ""), pinOf(`"c1":1`, "")}},
		`names host "h1", which isolation`:              {keyPinned: []any{stockPin}, keyHosts: []any{"h2"}},
		`takes 2 tasks of component "c0"`:               {keyPinned: []any{stockPin}},
		"its 2 tasks need a worker each":                {},
	} {
		if _, err := RulesFrom(conf, components); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func FuzzRulesFrom(f *testing.F) {
	f.Add(stockPin, "2g", "-Xmx512m")
	f.Fuzz(func(t *testing.T, pin, heap, options string) {
		r, offers := request(3, 2, 8), fleet(2, 4)
		var err error
		r.Rules, err = RulesFrom(stock.Conf{keyWorkers: 3, keyPinned: []any{pin}, keyHeap: heap, keyOptions: options}, r.Components)
		if err != nil {
			return
		}
		if workers, err := Place(r, offers); err == nil {
			checkRoom(t, workers, offers)
			checkRules(t, r, workers)
		}
	})
}

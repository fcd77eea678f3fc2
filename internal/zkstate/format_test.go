package zkstate

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

//go:embed testdata/topology-format1.json
var topologyFormat1 string

// These records are in users' ZooKeepers. Every release must read them as they stand.
func TestFormat1StillOpens(t *testing.T) {
	reopen[state.Topology](t, topologyFormat1)
	reopen[state.Wanted](t, `{"format":1,"value":{"application":"a1","supervisors":3,"standbys":1,"remove":["c2"],"stopping":true,
		"size":{"min":1,"max":4,"set_by":"spec","set_at":"2026-01-02T03:04:05Z","shape":{"memory_mib":8192,"vcores":4}},"pins":{"h1":2},
		"rollout":{"serial":2,"rolling":true,"turn":"c2","turn_began":"2026-01-02T03:04:05Z","failure":"f",
		"release":{"manifest":{"URL":"hdfs://n/b/m","Size":1,"ModTimeMillis":2}},"previous":{"manifest":{"URL":"hdfs://n/a/m"}}}}}`)
	reopen[state.NamedBlob](t, `{"format":1,"value":{"key":"b-1-1","sha256":"b","size":5,"version":7,"replication":3}}`)
	reopen[state.Event](t, `{"format":1,"value":{"time":"2026-01-02T03:04:05Z","kind":"worker","subject":"count","message":"m"}}`)
	reopen[[]string](t, `{"format":1,"value":["h1"]}`)
}

// reopen checks that decoding loses nothing: each stored field is written again.
func reopen[T any](t *testing.T, text string) {
	t.Helper()
	record, err := state.Decode[T]([]byte(text))
	var stored, written struct{ Value any }
	if err != nil || json.Unmarshal([]byte(text), &stored) != nil || json.Unmarshal(state.Encode(record), &written) != nil {
		t.Fatalf("%T does not open: %v", record, err)
	}
	expectWithin(t, fmt.Sprintf("%T", record), stored.Value, written.Value)
}

// expectWithin lets a later release add fields.
func expectWithin(t *testing.T, at string, stored, written any) {
	t.Helper()
	switch stored := stored.(type) {
	case map[string]any:
		fields, _ := written.(map[string]any)
		for name, value := range stored {
			expectWithin(t, at+"."+name, value, fields[name])
		}
	case []any:
		items, _ := written.([]any)
		if len(items) != len(stored) {
			t.Fatalf("%s was %v and is %v", at, stored, written)
		}
		for i, item := range stored {
			expectWithin(t, fmt.Sprintf("%s[%d]", at, i), item, items[i])
		}
	default:
		if stored != written {
			t.Errorf("%s was %v and is %v", at, stored, written)
		}
	}
}

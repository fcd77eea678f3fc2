package catalog

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/jstorm-yarn/jstorm-yarn/internal/filestore"
	"github.com/jstorm-yarn/jstorm-yarn/internal/ports"
	"github.com/jstorm-yarn/jstorm-yarn/internal/schedule"
	"github.com/jstorm-yarn/jstorm-yarn/internal/spec"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
)

// format1 is in users' file stores. Every release must read it as it stands.
const format1 = `{"format":1,"value":{"name":"prod","secret":"S","zookeeper":["zk:2181"],"root":"/jstorm-yarn/u.prod.x","staged":["ab"],
"spec":{"queue":"q","zookeeper":["zk"],"runtime":"/opt/jstorm","java":"jdk.tgz","standbys":1,
"supervisors":{"min":2,"max":5,"memory_mib":8192,"vcores":4,"cooldown":60000000000,"merge":true},
"schedule":[{"cron":"0 8 * * *","timezone":"UTC","min":3,"max":4}],"node_label":"ssd","priority":3,"ports":{"first":9000,"last":9999},
"timeouts":{"session":6000000000,"daemon":10000000000,"container":30000000000,"failure_window":60000000000},
"hooks":{"validate":{"command":["check","-v"]},"notify":{"url":"http://localhost/n"},"timeout":1000000000},
"storm":{"whole":1,"double":1.0,"unset":null}}}}`

func load(t *testing.T, text string) (Record, error) {
	files := filestore.Local(t.TempDir())
	if err := files.Create("clusters/prod/cluster.json", strings.NewReader(text)); err != nil {
		t.Fatal(err)
	}
	return Load(files, "prod")
}

func TestFormat1StillOpens(t *testing.T) {
	want := Record{Name: "prod", Secret: "S", ZooKeeper: []string{"zk:2181"}, Root: "/jstorm-yarn/u.prod.x", Staged: []string{"ab"}, Spec: spec.Spec{
		Queue: "q", ZooKeeper: []string{"zk"}, Runtime: "/opt/jstorm", Java: "jdk.tgz", Standbys: 1,
		Supervisors: spec.Supervisors{Bounds: state.Bounds{Min: 2, Max: 5}, Shape: state.Shape{MemoryMiB: 8192, VCores: 4}, Cooldown: time.Minute, Merge: true},
		Schedule:    schedule.Schedule{{Cron: "0 8 * * *", TimeZone: "UTC", Bounds: state.Bounds{Min: 3, Max: 4}}},
		NodeLabel:   "ssd", Priority: 3, Ports: ports.Range{First: 9000, Last: 9999},
		Timeouts: spec.Timeouts{Session: 6 * time.Second, Daemon: 10 * time.Second, Container: 30 * time.Second, FailureWindow: time.Minute},
		Hooks:    spec.Hooks{Validate: spec.Hook{Command: []string{"check", "-v"}}, Notify: spec.Hook{URL: "http://localhost/n"}, Timeout: time.Second},
		Storm:    stock.Conf{"whole": int64(1), "double": 1.0, "unset": nil},
	}}
	got, err := load(t, format1)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestAnUnreadableRecordIsNamedAndExplained(t *testing.T) {
	for text, want := range map[string]string{
		`{"format":2,"value":[]}`: "it has format 2 and this release reads format 1; use a newer jstorm-yarn",
		format1[:100]:             "it is damaged",
		`{}`:                      "it is damaged",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), "prod/cluster.json: "+want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestARecordsLife(t *testing.T) {
	files, record, rival := filestore.Local(t.TempDir()), New("prod", "a/b"), New("prod", "a/b")
	if record.Secret == rival.Secret || record.Root == rival.Root || path.Dir(record.Root) != "/jstorm-yarn" {
		t.Errorf("made %+v and %+v", record, rival)
	}
	first, second := Create(files, record), Create(files, rival)
	if first != nil || !errors.Is(second, fs.ErrExist) {
		t.Fatalf("creating one name twice: %v, %v", first, second)
	}
	record.Staged = []string{"ab"}
	if err := errors.Join(Save(files, record), files.Create("clusters/half.X.partial/cluster.json", strings.NewReader(""))); err != nil {
		t.Fatal(err)
	}
	if got, err := Load(files, "prod"); err != nil || !cmp.Equal(got, record) {
		t.Errorf("loaded %+v, %v", got, err)
	}
	if names, err := Names(files); err != nil || !slices.Equal(names, []string{"prod"}) {
		t.Errorf("listed %v, %v", names, err)
	}
	deleted := Delete(files, "prod")
	if _, err := Load(files, "prod"); deleted != nil || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("after deleting: %v, %v", deleted, err)
	}
}

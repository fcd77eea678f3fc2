package yarnclient

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
)

func TestIDs(t *testing.T) {
	id, err := ParseContainerID("container_e03_1700000000000_0007_02_000005")
	got := fmt.Sprintln(id, id.Attempt(), id.Attempt().Application(), id.Attempt().Number(), err)
	if got != "container_e03_1700000000000_0007_02_000005 appattempt_1700000000000_0007_000002 application_1700000000000_0007 2 <nil>\n" {
		t.Error(got)
	}
	for _, text := range []string{"", "application_1_0001", "container_1_0001_01", "container_1_9999999999_01_000001", "container_1_0001_01_000001\n"} {
		if id, err := ParseContainerID(text); err == nil || id != "" || ContainerID(text).Attempt().Application() != "" {
			t.Errorf("%q was read as %q", text, id)
		}
	}
}

func TestContainerIDsSurvivePrinting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		upTo := func(limit int64) int64 { return rapid.Int64Range(0, limit).Draw(t, "part") }
		wire := &pb.ContainerId{Attempt: attemptOf(upTo(1<<50), upTo(1e8), upTo(1e8)), Number: upTo(1e5)<<epochShift | upTo(1e11)}
		if again, err := decodeContainerID(wire).encode(); !proto.Equal(wire, again) {
			t.Fatalf("%v became %v, %v", wire, again, err)
		}
	})
}

func TestAskEntries(t *testing.T) {
	for ask, want := range map[Ask]string{
		{}:                                    "* 1 relaxed",
		{Strict: true, NodeLabel: "gpu"}:      "* 1 relaxed gpu",
		{Host: "h", NodeLabel: "gpu"}:         "h 1 relaxed, /default-rack 1 relaxed, * 1 relaxed gpu",
		{Host: "h", Rack: "/r", Strict: true}: "h 1 relaxed, /r 1 strict, * 1 strict",
		{Rack: "/r", Strict: true}:            "/r 1 relaxed, * 1 strict",
		{Host: "h", Cancel: true}:             "h 0 relaxed, /default-rack 0 relaxed, * 0 relaxed",
	} {
		got := decodeAll(ask.encode(), func(e *pb.Ask) string {
			locality := map[bool]string{true: "relaxed", false: "strict"}[*e.RelaxLocality]
			return strings.TrimSpace(fmt.Sprintln(e.Place, e.Count, locality, e.NodeLabel))
		})
		if !slices.Equal(got, strings.Split(want, ", ")) {
			t.Errorf("%+v: got %q, want %q", ask, got, want)
		}
	}
}

func TestLocalResourceURLs(t *testing.T) {
	for text, want := range map[string]*pb.LocalResource_Url{
		"hdfs://nn:8020/a%20b": {Scheme: "hdfs", Host: "nn", Port: 8020, Path: "/a b"},
		"hdfs://ns/a":          {Scheme: "hdfs", Host: "ns", Port: -1, Path: "/a"},
		"/a":                   nil,
		"hdfs://nn/a#b":        nil,
		"hdfs://nn/100%":       nil,
	} {
		got, err := LocalResource{URL: text}.encode()
		if !proto.Equal(got.GetUrl(), want) || (err == nil) != (want != nil) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func TestExits(t *testing.T) {
	for _, c := range []struct {
		status *int32
		cause  string
		blames bool
	}{
		{nil, "no exit status", true},
		{new(int32(0)), "normally", false},
		{new(int32(3)), "code 3", true},
		{new(int32(-101)), "disks", true},
		{new(int32(-102)), "preempted", false},
		{new(int32(-104)), "physical memory", false},
	} {
		exit := decodeExit(&pb.ContainerStatus{ExitStatus: c.status})
		if !strings.Contains(exit.Cause(), c.cause) || exit.BlamesNode() != c.blames {
			t.Errorf("%d: %q, blames the node: %v", exit.Status, exit.Cause(), exit.BlamesNode())
		}
	}
}

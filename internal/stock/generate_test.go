package stock

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	st "github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
)

// awkward are strings that some version of YAML reads as another type, or not at all, unless they are quoted.
var awkward = []string{
	"", " ", "yes", "No", "on", "OFF", "y", "null", "~", "true", "1e3", "1.0", ".5", "0x1F", "010", "0o7", "1_000", "12:30:45", "2001-12-14",
	".inf", ".NaN", "<<", "=", "a: b", "a #b", "- a", "[a]", "{a}", "*a", "&a", "!a", "%a", "'", `"`, `\`, "a,", "a\r\nb", "\x00\x1b\x7f",
	"\u0085\u2028\ufeff\uffff", "拓扑😀", "a.b", strings.Repeat("k", 1020), strings.Repeat("k.k", 400),
}

var (
	texts    = rapid.OneOf(rapid.String(), rapid.SampledFrom(awkward))
	javaInts = rapid.IntRange(math.MinInt32, math.MaxInt32)
	seconds  = rapid.Int64Range(0, math.MaxInt32)

	confs = rapid.Map(rapid.MapOfN(texts, confValues(3), 0, 8), func(m map[string]any) Conf { return m })

	taskErrors = rapid.Custom(func(t *rapid.T) TaskError {
		return TaskError{texts.Draw(t, "message"), texts.Draw(t, "level"), javaInts.Draw(t, "code"), javaInts.Draw(t, "duration"), seconds.Draw(t, "time")}
	})
)

func confValues(depth int) *rapid.Generator[any] {
	scalars := rapid.OneOf(rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.Float64().AsAny(), texts.AsAny())
	if depth == 0 {
		return scalars
	}
	inner := confValues(depth - 1)
	return rapid.OneOf(scalars, rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(texts, inner, 0, 3).AsAny())
}

// edgeConf has every awkward string as a key and as a value, and the extremes of each type.
func edgeConf() Conf {
	c := Conf{
		ackersKey: int64(2),
		"numbers": []any{int64(1), 1.0, 1e21, 1e-7, -0.5, math.MaxFloat64, math.SmallestNonzeroFloat64, int64(math.MinInt64), int64(math.MaxInt64)},
		"long":    strings.Repeat("é", 40_000),
	}
	inner := map[string]any{}
	for _, s := range awkward {
		c[s], inner[s] = s, s
	}
	c["inner"] = inner
	return c
}

// sampleTopology has a bolt for each kind of grouping.
func sampleTopology(code []byte) *st.StormTopology {
	null := &st.NullStruct{}
	object := &st.JavaObject{FullClassName: "a.B", ArgsList: []*st.JavaObjectArg{{IntArg: new(int32(0))}, {StringArg: new("拓扑")}, {BoolArg: new(false)}}}
	t := &st.StormTopology{
		Spouts: map[string]*st.SpoutSpec{"words": {
			SpoutObject: &st.ComponentObject{SerializedJava: code},
			Common:      &st.ComponentCommon{Streams: map[string]*st.StreamInfo{"default": {OutputFields: []string{"word"}}}, ParallelismHint: new(int32(2)), JSONConf: new("{}")},
		}},
		Bolts: map[string]*st.Bolt{},
	}
	for name, grouping := range map[string]*st.Grouping{
		"fields": {Fields: []string{"word"}}, "global": {Fields: []string{}}, "shuffle": {Shuffle: null}, "all": {All: null},
		"none": {None: null}, "direct": {Direct: null}, "local": {LocalOrShuffle: null}, "first": {LocalFirst: null},
		"object": {CustomObject: object}, "serialized": {CustomSerialized: []byte{}},
	} {
		t.Bolts[name] = &st.Bolt{
			BoltObject: &st.ComponentObject{Shell: &st.ShellComponent{ExecutionCommand: "python", Script: name}},
			Common:     &st.ComponentCommon{Inputs: map[*st.GlobalStreamId]*st.Grouping{{ComponentId: "words", StreamId: "default"}: grouping}},
		}
	}
	return t
}

var inputsByValue = cmp.Transformer("inputs", func(inputs map[*st.GlobalStreamId]*st.Grouping) map[st.GlobalStreamId]*st.Grouping {
	byValue := map[st.GlobalStreamId]*st.Grouping{}
	for stream, grouping := range inputs {
		byValue[*stream] = grouping
	}
	return byValue
})

func expectTopology(t *testing.T, data []byte, want *st.StormTopology) {
	t.Helper()
	got, err := DecodeTopology(data)
	emptyMaps := cmp.FilterPath(func(p cmp.Path) bool {
		return p.Last().String() == ".Streams" || p.Last().String() == ".StateSpouts"
	}, cmpopts.EquateEmpty())
	expect(t, want, got, err, inputsByValue, emptyMaps)
}

func expect[T any](t rapid.TB, want, got T, err error, options ...cmp.Option) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if reflect.DeepEqual(want, got) { // cmp takes time exponential in the depth
		return
	}
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Fatalf("(-want +got):\n%.3000s", diff)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

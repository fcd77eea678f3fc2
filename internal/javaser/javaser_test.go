package javaser

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

var (
	pointClass = &Class{Name: "t.Point", UID: 1, Fields: []Field{{"x", "I"}, {"label", "Ljava/lang/Object;"}}}
	pixelClass = &Class{Name: "t.Pixel", UID: -2, Super: pointClass, Custom: true, Fields: []Field{{"alpha", "F"}, {"lit", "Z"}}}
)

func values(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int32().AsAny(), rapid.Int64().AsAny(), rapid.Float64().AsAny(), rapid.String().AsAny(),
		rapid.Map(rapid.String(), func(name string) any { return Enum{"t.Colour", name} }),
	}
	if depth == 0 {
		return rapid.OneOf(kinds...)
	}
	inner := values(depth - 1)
	items := rapid.SliceOfN(inner, 0, 4)
	entries := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Entry { return Entry{inner.Draw(t, "key"), inner.Draw(t, "value")} }), 0, 3)
	return rapid.OneOf(rapid.OneOf(kinds...),
		rapid.Map(items, func(v []any) any { return List(v) }),
		rapid.Map(items, func(v []any) any { return Set(v) }),
		rapid.Map(entries, func(v []Entry) any { return Map(v) }),
		rapid.Map(entries, func(v []Entry) any { return SortedMap(v) }),
		rapid.Custom(func(t *rapid.T) any {
			return Object{
				Class:  pixelClass,
				Values: []any{rapid.Int32().Draw(t, "x"), inner.Draw(t, "label"), rapid.Float32().Draw(t, "alpha"), rapid.Bool().Draw(t, "lit")},
				Data:   rapid.SliceOf(rapid.Byte()).Draw(t, "data"),
			}
		}))
}

func marshal(t rapid.TB, v any) []byte {
	t.Helper()
	data, err := Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func expect(t rapid.TB, data []byte, want any) {
	t.Helper()
	got, err := Unmarshal(data)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func TestRoundTripIsExactAndDeterministic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := values(3).Draw(t, "v")
		data := marshal(t, v)
		expect(t, data, v)
		if !bytes.Equal(data, marshal(t, v)) {
			t.Fatal("a second encoding differs")
		}
	})
}

func TestEveryCutIsRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := marshal(t, values(2).Draw(t, "v"))
		if v, err := Unmarshal(data[:rapid.IntRange(0, len(data)-1).Draw(t, "length")]); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("got %v, %v", v, err)
		}
	})
}

func TestStringsAreModifiedUTF8(t *testing.T) {
	if got, want := hex.EncodeToString(marshal(t, "a\x00é😀")), "aced000574000b"+"61"+"c080"+"c3a9"+"eda0bdedb880"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, s := range []string{strings.Repeat("x", 65535), strings.Repeat("x", 65536), strings.Repeat("\x00", 32768)} {
		expect(t, marshal(t, s), s)
	}
}

func TestFieldFindsInheritedValues(t *testing.T) {
	o := Object{Class: pixelClass, Values: []any{int32(7), "here", float32(1), true}}
	if got := []any{o.Field("x"), o.Field("lit"), o.Field("absent")}; !cmp.Equal(got, []any{int32(7), true, nil}) {
		t.Errorf("got %v", got)
	}
}

// stream builds what Marshal never writes: shared values and malformed data.
type stream struct{ writer }

func newStream() *stream {
	return &stream{writer{buf: []byte(streamHeader), classes: map[string]int{}}}
}

func (s *stream) refer(handle int) {
	s.tag(tagReference)
	s.int(firstHandle + handle)
}

// list writes a list of whatever body writes, and returns its handle.
func (s *stream) list(body func()) int {
	s.begin(arrayListClass, int32(0))
	handle := s.handles - 1
	body()
	s.tag(tagEnd)
	return handle
}

// chain is a list of lists, each of which refers width times to the one before.
func chain(length, width int) []byte {
	s := newStream()
	s.list(func() {
		previous := s.list(func() {})
		for range length {
			previous = s.list(func() {
				for range width {
					s.refer(previous)
				}
			})
		}
	})
	return s.buf
}

func nested(depth int) (v any) {
	for range depth - 1 {
		v = List{v}
	}
	return v
}

func hierarchy(depth int) (c *Class) {
	for i := range depth {
		c = &Class{Name: strings.Repeat("c", i+1), Super: c}
	}
	return c
}

func TestBackReferencesAreFollowed(t *testing.T) {
	expect(t, chain(2, 2), List{List{}, List{List{}, List{}}, List{List{List{}, List{}}, List{List{}, List{}}}})
}

func TestValuesAtTheLimitsAreRead(t *testing.T) {
	for _, v := range []any{nested(MaxDepth), Object{Class: hierarchy(maxLineage)}} {
		// cmp takes time exponential in the depth.
		if got, err := Unmarshal(marshal(t, v)); err != nil || !reflect.DeepEqual(got, v) {
			t.Errorf("got %v, %v", got, err)
		}
	}
	if _, err := Unmarshal(chain(MaxDepth-2, 1)); err != nil {
		t.Error(err)
	}
}

func TestUnmarshalRefuses(t *testing.T) {
	build := func(write func(s *stream)) []byte {
		s := newStream()
		write(s)
		return s.buf
	}
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"text":             {[]byte("hello"), "not a serialization stream"},
		"too large":        {make([]byte, MaxSize+1), "limit"},
		"trailing bytes":   {append(marshal(t, "x"), 0), "follow"},
		"array":            {[]byte(streamHeader + "\x75"), "not a supported kind"},
		"bad text":         {[]byte(streamHeader + "\x74\x00\x01\xc3"), "modified UTF-8"},
		"huge string":      {binary.BigEndian.AppendUint64([]byte(streamHeader+"\x7c"), 1<<63), "cut short"},
		"nesting":          {build(func(s *stream) { s.depth = -1; s.value(nested(MaxDepth + 1)) }), "nested"},
		"shared nesting":   {chain(MaxDepth-1, 1), "nested"},
		"expansion":        {chain(40, 2), "expand"},
		"cycle":            {build(func(s *stream) { s.list(func() { s.refer(1) }) }), "cycle"},
		"dangling":         {build(func(s *stream) { s.refer(5) }), "dangling"},
		"class as a value": {build(func(s *stream) { s.list(func() { s.refer(0) }) }), "a class stands"},
		"hierarchy":        {marshal(t, Object{Class: hierarchy(maxLineage + 1)}), "hierarchy"},
		"shared hierarchy": {marshal(t, List{Object{Class: hierarchy(maxLineage)}, Object{Class: hierarchy(maxLineage + 1)}}), "hierarchy"},
		"own superclass": {build(func(s *stream) {
			c := &Class{Name: "c"}
			c.Super = c
			s.tag(tagObject)
			s.class(c, 0)
		}), "cycle"},
		"odd map": {build(func(s *stream) { s.begin(treeMapClass, nil); s.elements([]any{"key"}) }), "without a value"},
	} {
		if _, err := Unmarshal(c.data); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestMarshalRefuses(t *testing.T) {
	for want, v := range map[string]any{
		"no Java form":     List{1},
		"nested":           nested(MaxDepth + 1),
		"limit":            strings.Repeat("x", MaxSize),
		"for each field":   Object{Class: pointClass},
		"is not of type I": Object{Class: pointClass, Values: []any{int64(1), nil}},
	} {
		if _, err := Marshal(v); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	for seed := range 20 {
		f.Add(marshal(f, values(2).Example(seed)))
	}
	f.Add(chain(3, 2))
	f.Fuzz(func(t *testing.T, data []byte) {
		if v, err := Unmarshal(data); err != nil && v != nil {
			t.Errorf("got both %v and %v", v, err)
		}
	})
}

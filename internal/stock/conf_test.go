package stock

import (
	"encoding/json"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

func fromYAML(text []byte) (Conf, error) {
	var decoded map[string]any
	if err := yaml.Unmarshal(text, &decoded); err != nil {
		return nil, err
	}
	return ConfFromYAML(decoded)
}

func expectRoundTrips(t rapid.TB, c Conf) {
	t.Helper()
	got, err := ParseConf(c.JSON())
	expect(t, c, got, err)

	var record struct{ Conf Conf }
	err = json.Unmarshal(must(json.Marshal(struct{ Conf Conf }{c})), &record)
	expect(t, c, record.Conf, err)

	got, err = fromYAML(c.YAML())
	expect(t, c, got, err)

	got, err = DecodeConf(must(EncodeConf(c)))
	expect(t, c, got, err)
}

func TestEveryEncodingKeepsValuesAndTypes(t *testing.T) {
	expectRoundTrips(t, edgeConf())
	rapid.Check(t, func(t *rapid.T) { expectRoundTrips(t, confs.Draw(t, "conf")) })
}

func TestTextForms(t *testing.T) {
	c := Conf{"b.list": []string{"yes"}, "a": 1, "c.map": Conf{"on": 1.0, "x.y": nil}}
	expect(t, `{"a":1,"b.list":["yes"],"c.map":{"on":1.0,"x.y":null}}`, string(c.JSON()), nil)
	expect(t, "\"a\": 1\nb.list: [\"yes\"]\nc.map: {\"on\": 1.0, x.y: null}\n", string(c.YAML()), nil)
	expect(t, "{}", string(Conf(nil).JSON()), nil)
}

func TestParseConf(t *testing.T) {
	got, err := ParseConf([]byte("\ufeff{\r\n\"a\": 9007199254740993,\r\n\"b\": 1E3}\r\n"))
	expect(t, Conf{"a": int64(9007199254740993), "b": 1000.0}, got, err)

	nest := func(depth int) string { return `{"a":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}" }
	got, err = ParseConf([]byte(nest(MaxConfDepth)))
	if err != nil {
		t.Fatal(err)
	}
	expectRoundTrips(t, got)

	for text, want := range map[string]string{
		"":                           "not valid JSON",
		`{"a":`:                      "not valid JSON",
		"null":                       "one JSON object",
		"[]":                         "one JSON object",
		"{} {}":                      "one JSON object",
		`{"a": 9223372036854775808}`: `"a": the number 9223372036854775808 does not fit`,
		`{"a": 1e999}`:               "does not fit",
		nest(MaxConfDepth + 1):       "nested",
	} {
		_, err := ParseConf([]byte(text))
		expectError(t, err, want)
	}
}

func TestConfFromYAML(t *testing.T) {
	got, err := fromYAML([]byte("ports: {6800: a, true: b}\nday: 2024-02-03\nat: 2024-02-03T04:05:06Z\nn: [1, 1.0, ~]"))
	expect(t, Conf{
		"ports": map[string]any{"6800": "a", "true": "b"},
		"day":   "2024-02-03",
		"at":    "2024-02-03T04:05:06Z",
		"n":     []any{int64(1), 1.0, nil},
	}, got, err)

	for text, want := range map[string]string{"a: .inf": "finite", "a: 9223372036854775808": "does not fit", "a: {~: 1}": "map key"} {
		_, err := fromYAML([]byte(text))
		expectError(t, err, want)
	}
}

func TestGetters(t *testing.T) {
	type answers struct {
		Int, Bool, String any // nil if not ok
		Strings           []string
	}
	ifOK := func(v any, ok bool) any {
		if !ok {
			return nil
		}
		return v
	}
	for _, c := range []struct {
		value any
		want  answers
	}{
		{nil, answers{}},
		{7, answers{int64(7), nil, "7", []string{"7"}}},
		{-2.9, answers{int64(-2), nil, "-2.9", []string{"-2.9"}}},
		{1e30, answers{nil, nil, "1.0e+30", []string{"1.0e+30"}}},
		{"+12", answers{int64(12), false, "+12", []string{"+12"}}},
		{"TRUE", answers{nil, true, "TRUE", []string{"TRUE"}}},
		{false, answers{nil, false, "false", []string{"false"}}},
		{[]any{"a", int64(1), nil}, answers{Strings: []string{"a", "1"}}},
		{map[string]any{"a": "b"}, answers{}},
	} {
		conf := Conf{"k": c.value}
		expect(t, c.want, answers{ifOK(conf.Int("k")), ifOK(conf.Bool("k")), ifOK(conf.String("k")), conf.Strings("k")}, nil)
	}
}

func TestOverlayLetsLaterValuesAndNullsWin(t *testing.T) {
	base := Conf{"a": "old", "b": "old", "c": "old"}
	expect(t, Conf{"a": "old", "b": "new", "c": nil}, Overlay(base, nil, Conf{"b": "new", "c": nil}), nil)
	expect(t, "old", base["b"], nil)
}

func FuzzParseConf(f *testing.F) {
	f.Add([]byte(`{"a.b": [1, 1.0, null, "yes", {"k": true}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if c, err := ParseConf(text); err == nil {
			expectRoundTrips(t, c)
		}
	})
}

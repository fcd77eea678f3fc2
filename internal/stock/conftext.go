package stock

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ParseConf reads a JSON object. A number with a point or an exponent is a double.
func ParseConf(text []byte) (Conf, error) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var v any
	if err := decoder.Decode(&v); err != nil {
		return nil, fmt.Errorf("the conf is not valid JSON: %w", err)
	}
	object, ok := v.(map[string]any)
	if !ok || len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		return nil, errors.New(`the conf must be one JSON object, such as {"topology.workers": 2}`)
	}
	return Conf(object).normalized()
}

// ConfFromYAML makes a Conf of what the YAML library decoded. Dates, and map
// keys that are numbers or booleans, become strings.
func ConfFromYAML(decoded map[string]any) (Conf, error) { return Conf(decoded).normalized() }

// JSON returns the conf with its keys sorted. It panics on a value that no Conf may hold.
func (c Conf) JSON() []byte {
	return jsonStyle.append(nil, map[string]any(must(c.normalized())))
}

// MarshalJSON implements json.Marshaler. A nil Conf is null.
func (c Conf) MarshalJSON() ([]byte, error) {
	if c == nil {
		return []byte("null"), nil
	}
	c, err := c.normalized()
	return jsonStyle.append(nil, map[string]any(c)), err
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *Conf) UnmarshalJSON(text []byte) (err error) {
	if string(text) != "null" {
		*c, err = ParseConf(text)
	}
	return err
}

// YAML returns the conf as a storm.yaml, one key on each line. It is all ASCII,
// since JStorm reads it in the JVM's default charset. It panics as JSON does.
func (c Conf) YAML() []byte {
	if len(c) == 0 {
		return []byte("{}\n")
	}
	c = must(c.normalized())
	var b []byte
	for _, key := range slices.Sorted(maps.Keys(c)) {
		b = append(b, yamlKey(key, "\n")...)
		b = append(yamlStyle.append(b, c[key]), '\n')
	}
	return b
}

// flowStyle writes normalized values in the syntax that JSON and YAML share.
type flowStyle struct {
	quote     func(string) string
	key       func(string) string // with its colon
	separator string
}

var (
	jsonStyle = flowStyle{quote: jsonQuote, key: func(k string) string { return jsonQuote(k) + ":" }, separator: ","}
	yamlStyle = flowStyle{quote: yamlQuote, key: func(k string) string { return yamlKey(k, " ") }, separator: ", "}
)

func (s flowStyle) append(b []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return append(b, "null"...)
	case string:
		return append(b, s.quote(v)...)
	case []any:
		b = append(b, '[')
		for _, item := range v {
			b = append(s.append(b, item), s.separator...)
		}
		return append(bytes.TrimSuffix(b, []byte(s.separator)), ']')
	case map[string]any:
		b = append(b, '{')
		for _, key := range slices.Sorted(maps.Keys(v)) {
			b = append(s.append(append(b, s.key(key)...), v[key]), s.separator...)
		}
		return append(bytes.TrimSuffix(b, []byte(s.separator)), '}')
	}
	text, _ := scalarText(v)
	return append(b, text...)
}

func jsonQuote(s string) string { return string(must(json.Marshal(s))) }

// yamlQuote relies on each of Go's escapes meaning the same in YAML.
func yamlQuote(s string) string { return strconv.QuoteToASCII(strings.ToValidUTF8(s, "\ufffd")) }

// dottedName matches keys that no version of YAML reads as anything but a string.
var dottedName = regexp.MustCompile(`^[A-Za-z]\w*(\.[\w-]+)+$`)

// maxImplicitKey is the longest key that YAML takes without a "?" before it.
const maxImplicitKey = 1024

// yamlKey puts gap between a key that is too long to be implicit and its colon.
func yamlKey(key, gap string) string {
	if !dottedName.MatchString(key) {
		key = yamlQuote(key)
	}
	if len(key) >= maxImplicitKey {
		key = "? " + key + gap
	}
	return key + ": "
}

// must is for errors that only a mistake in the program can cause.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

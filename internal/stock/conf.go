package stock

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// MaxConfDepth bounds the nesting of lists and maps in a Conf.
const MaxConfDepth = 32

// Conf is a JStorm configuration. Its values are nil, bool, int64, finite
// float64, string, []any and map[string]any. Workers tell whole numbers from
// doubles, and a nil overrides a default, so every encoding keeps both apart.
//
// Code that builds a Conf may also use Go's other integers, slices and maps.
type Conf map[string]any

// Overlay returns the keys of all confs in a new one; a later conf wins.
// Values are replaced whole, as JStorm does, and are shared, not copied.
func Overlay(confs ...Conf) Conf {
	all := Conf{}
	for _, c := range confs {
		maps.Copy(all, c)
	}
	return all
}

// Int returns a number, without its fraction, or a string of digits as a number.
func (c Conf) Int(key string) (int64, bool) {
	switch v := c.get(key).(type) {
	case int64:
		return v, true
	case float64:
		if math.Abs(v) < math.MaxInt64 {
			return int64(v), true
		}
	case string:
		if n, err := strconv.ParseInt(v, 10, 64); err == nil {
			return n, true
		}
	}
	return 0, false
}

// Bool returns a boolean. As in JStorm, a string is true if it is "true" in any case, and else false.
func (c Conf) Bool(key string) (value, ok bool) {
	switch v := c.get(key).(type) {
	case bool:
		return v, true
	case string:
		return strings.EqualFold(v, "true"), true
	}
	return false, false
}

// String returns a string, or the text of a number or boolean.
func (c Conf) String(key string) (string, bool) { return scalarText(c.get(key)) }

// Strings returns the text of each scalar in a list. A lone scalar is a list of one.
func (c Conf) Strings(key string) []string {
	v := c.get(key)
	list, ok := v.([]any)
	if !ok {
		list = []any{v}
	}
	var texts []string
	for _, item := range list {
		if s, ok := scalarText(item); ok {
			texts = append(texts, s)
		}
	}
	return texts
}

// get treats a value that no Conf may hold as absent.
func (c Conf) get(key string) any {
	v, _ := normalize(c[key], 1)
	return v
}

func scalarText(v any) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case bool:
		return strconv.FormatBool(v), true
	case int64:
		return strconv.FormatInt(v, 10), true
	case float64:
		return formatDouble(v), true
	}
	return "", false
}

// formatDouble always writes a point: without one JSON reads 1 as a whole
// number, and YAML 1.1 reads 1e+21 as a string.
func formatDouble(f float64) string {
	s := strconv.FormatFloat(f, 'g', -1, 64)
	if strings.Contains(s, ".") {
		return s
	}
	if mantissa, exponent, ok := strings.Cut(s, "e"); ok {
		return mantissa + ".0e" + exponent
	}
	return s + ".0"
}

// normalized returns a deep copy that holds only the types that Conf lists.
func (c Conf) normalized() (Conf, error) {
	out := make(Conf, len(c))
	for key, v := range c {
		var err error
		if out[key], err = normalize(v, 1); err != nil {
			return nil, fmt.Errorf("conf key %q: %w", key, err)
		}
	}
	return out, nil
}

func normalize(v any, depth int) (any, error) {
	if depth > MaxConfDepth {
		return nil, fmt.Errorf("lists and maps are nested more than %d deep", MaxConfDepth)
	}
	switch typed := v.(type) {
	case nil, bool, int64, string:
		return v, nil
	case json.Number:
		return parseNumber(typed.String())
	case time.Time: // YAML makes one of an unquoted date
		return strings.TrimSuffix(typed.Format(time.RFC3339Nano), "T00:00:00Z"), nil
	}
	switch r := reflect.ValueOf(v); {
	case r.CanInt():
		return r.Int(), nil
	case r.CanUint():
		return parseNumber(strconv.FormatUint(r.Uint(), 10))
	case r.CanFloat():
		if f := r.Float(); math.IsNaN(f) || math.IsInf(f, 0) {
			return nil, fmt.Errorf("%v cannot be written in JSON; use a finite number", f)
		}
		return r.Float(), nil
	case r.Kind() == reflect.String:
		return r.String(), nil
	case r.Kind() == reflect.Slice:
		return normalizeList(r, depth)
	case r.Kind() == reflect.Map:
		return normalizeMap(r, depth)
	}
	return nil, fmt.Errorf("a %T cannot be a conf value", v)
}

func normalizeList(r reflect.Value, depth int) (any, error) {
	list := make([]any, r.Len())
	for i := range list {
		var err error
		if list[i], err = normalize(r.Index(i).Interface(), depth+1); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func normalizeMap(r reflect.Value, depth int) (any, error) {
	m := make(map[string]any, r.Len())
	for k, v := range r.Seq2() {
		plain, _ := normalize(k.Interface(), depth) // a bad key is nil, and refused below
		key, ok := scalarText(plain)
		if !ok {
			return nil, fmt.Errorf("%v cannot be a map key; use a string", k)
		}
		var err error
		if m[key], err = normalize(v.Interface(), depth+1); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func parseNumber(text string) (v any, err error) {
	if strings.ContainsAny(text, ".eE") {
		v, err = strconv.ParseFloat(text, 64)
	} else {
		v, err = strconv.ParseInt(text, 10, 64)
	}
	if err != nil {
		return nil, fmt.Errorf("the number %.40s does not fit in 64 bits; quote it to pass it as text", text)
	}
	return v, nil
}

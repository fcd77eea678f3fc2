package stock

import (
	"fmt"
	"maps"
	"slices"

	"github.com/jstorm-yarn/jstorm-yarn/internal/javaser"
)

// Descriptors of the fields of JStorm's classes.
const (
	javaBoolean = "Z"
	javaInt     = "I"
	javaLong    = "J"
	javaString  = "Ljava/lang/String;"
	javaMap     = "Ljava/util/Map;"
	javaSet     = "Ljava/util/Set;"
)

func object(class *javaser.Class, values ...any) javaser.Object {
	return javaser.Object{Class: class, Values: values}
}

// byTask returns a TreeMap<Integer, ?> of the converted values.
func byTask[V any](m map[int]V, convert func(V) any) javaser.SortedMap {
	entries := make(javaser.SortedMap, 0, len(m))
	for _, task := range slices.Sorted(maps.Keys(m)) {
		entries = append(entries, javaser.Entry{Key: int32(task), Value: convert(m[task])})
	}
	return entries
}

// decodeAs reads a stream that must hold a T; what names it in errors.
func decodeAs[T any](data []byte, what string) (typed T, err error) {
	v, err := javaser.Unmarshal(data)
	if err != nil {
		return typed, fmt.Errorf("%s: %w", what, err)
	}
	typed, ok := v.(T)
	if !ok {
		return typed, fmt.Errorf("%s: found a %T in place of a %T", what, v, typed)
	}
	return typed, nil
}

func decodeObject(data []byte, class, what string) (javaser.Object, error) {
	o, err := decodeAs[javaser.Object](data, what)
	if err == nil && o.Class.Name != class {
		err = fmt.Errorf("%s: found a %.100q in place of a %s", what, o.Class.Name, class)
	}
	return o, err
}

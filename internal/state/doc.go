// Package state holds the records that a cluster's processes share, as plain
// values. They are stored as JSON, so a field's tag is part of the stored format.
//
// A record that has been stored or published is never changed in place: copy
// it, and replace the slices that differ.
package state

import (
	"encoding/json"
	"fmt"
)

// Format is the version of every stored record.
const Format = 1

type envelope[T any] struct {
	Format int `json:"format"`
	Value  T   `json:"value"`
}

// Encode gives a record's stored form.
func Encode[T any](value T) []byte {
	data, err := json.Marshal(envelope[T]{Format, value})
	if err != nil {
		panic(fmt.Sprintf("state: %T is not plain data: %v", value, err))
	}
	return data
}

// Decode reads what Encode wrote, and refuses the formats of later releases.
func Decode[T any](data []byte) (T, error) {
	var stored envelope[T]
	err := json.Unmarshal(data, &stored)
	switch {
	case stored.Format > Format:
		err = fmt.Errorf("it has format %d and this release reads format %d; use a newer jstorm-yarn", stored.Format, Format)
	case err != nil:
		err = fmt.Errorf("it is damaged: %w", err)
	case stored.Format != Format:
		err = fmt.Errorf("it is damaged: format %d does not exist", stored.Format)
	}
	return stored.Value, err
}

package javaser

import (
	"errors"
	"unicode/utf16"
	"unicode/utf8"
)

// Java's "modified UTF-8" encodes UTF-16 code units, and NUL in two bytes.

var errBadText = errors.New("a string is not in modified UTF-8")

// isPlain reports whether s is the same in UTF-8 and modified UTF-8 for being ASCII without NUL.
func isPlain[T string | []byte](s T) bool {
	for i := range len(s) {
		if s[i] == 0 || s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func encodeText(s string) string {
	if isPlain(s) {
		return s
	}
	b := make([]byte, 0, len(s))
	for _, u := range utf16.Encode([]rune(s)) {
		switch {
		case 0 < u && u < 0x80:
			b = append(b, byte(u))
		case u < 0x800:
			b = append(b, 0xc0|byte(u>>6), 0x80|byte(u&0x3f))
		default:
			b = append(b, 0xe0|byte(u>>12), 0x80|byte(u>>6&0x3f), 0x80|byte(u&0x3f))
		}
	}
	return string(b)
}

func decodeText(b []byte) (string, error) {
	if isPlain(b) {
		return string(b), nil
	}
	units := make([]uint16, 0, len(b))
	for len(b) > 0 {
		unit, width := uint16(b[0]), 1
		switch {
		case unit < 0x80:
		case unit&0xe0 == 0xc0:
			unit, width = unit&0x1f, 2
		case unit&0xf0 == 0xe0:
			unit, width = unit&0x0f, 3
		default:
			return "", errBadText
		}
		if len(b) < width {
			return "", errBadText
		}
		for _, next := range b[1:width] {
			if next&0xc0 != 0x80 {
				return "", errBadText
			}
			unit = unit<<6 | uint16(next&0x3f)
		}
		units, b = append(units, unit), b[width:]
	}
	return string(utf16.Decode(units)), nil
}

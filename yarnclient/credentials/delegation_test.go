package credentials

import "testing"

const identifier = "\x00\x03ann\x02rm\x00\x8a\x01\x00\x00\x00\x00\x00\x8a\x01\x00\x00\x00\x00\x07\x01\x02"

func TestEnd(t *testing.T) {
	if end, err := (Token{Identifier: []byte(identifier)}).End(); err != nil || end.UnixMilli() != 1<<40+7 {
		t.Errorf("got %v, %v", end, err)
	}
}

func FuzzEnd(f *testing.F) {
	f.Add([]byte(identifier[:20]))
	f.Fuzz(func(t *testing.T, data []byte) {
		if end, err := (Token{Identifier: data}).End(); err != nil && !end.IsZero() {
			t.Fatalf("got %v with %v", end, err)
		}
	})
}

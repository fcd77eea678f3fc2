package javaser

import (
	"crypto/sha1"
	"encoding/binary"
	"strings"
	"testing"
)

// sampleClass is the file of a public class a.B with one long field. The field's
// attribute is a ConstantValue of -42, unless it is given another name.
func sampleClass(field string, access byte, attribute string) []byte {
	b := []byte("\xca\xfe\xba\xbe\x00\x00\x00\x34\x00\x08")
	for _, text := range []string{"a/B", field, "J", attribute} { // constants 1 to 4
		b = appendShort(append(b, constantUTF8), text)
	}
	b = append(b, "\x05\xff\xff\xff\xff\xff\xff\xff\xd6"...) // 5 and 6: the long
	b = append(b, constantClass, 0, 1)                       // 7
	b = append(b, 0, 0x21, 0, 7, 0, 0, 0, 0)                 // public; this; no superclass or interface
	b = append(b, 0, 1, 0, access, 0, 2, 0, 3)               // one field
	b = append(b, 0, 1, 0, 4, 0, 0, 0, 2, 0, 5)              // its attribute
	return append(b, 0, 0, 0, 0)                             // no method or attribute
}

func TestSerialVersionUID(t *testing.T) {
	hash := func(shape string) int64 {
		sum := sha1.Sum([]byte(shape))
		return int64(binary.LittleEndian.Uint64(sum[:]))
	}
	const publicClass = "\x00\x03a.B\x00\x00\x00\x01"
	for name, c := range map[string]struct {
		class []byte
		want  int64
	}{
		"declared":           {sampleClass("serialVersionUID", accStatic|accFinal, "ConstantValue"), -42},
		"derived":            {sampleClass("n", accPrivate, "Other"), hash(publicClass + "\x00\x01n\x00\x00\x00\x02\x00\x01J")},
		"an uncounted field": {sampleClass("n", accPrivate|accTransient, "Other"), hash(publicClass)},
	} {
		if got, err := SerialVersionUID(c.class); err != nil || got != c.want {
			t.Errorf("%s: got %d, %v; want %d", name, got, err, c.want)
		}
	}
}

func TestSerialVersionUIDRefuses(t *testing.T) {
	computed := sampleClass("serialVersionUID", accStatic|accFinal, "Other")
	for want, class := range map[string][]byte{
		"not a class file": []byte("PK\x03\x04"),
		"cut short":        computed[:len(computed)-1],
		"computes":         computed,
	} {
		if _, err := SerialVersionUID(class); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzSerialVersionUID(f *testing.F) {
	f.Add(sampleClass("serialVersionUID", accStatic|accFinal, "ConstantValue"))
	f.Add(sampleClass("n", accPublic, "InnerClasses"))
	f.Fuzz(func(t *testing.T, class []byte) {
		if uid, err := SerialVersionUID(class); err != nil && uid != 0 {
			t.Errorf("got both %d and %v", uid, err)
		}
	})
}

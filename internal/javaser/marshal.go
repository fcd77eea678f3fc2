package javaser

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
)

const loadFactor float32 = 0.75

var errTooDeep = fmt.Errorf("values are nested more than %d deep", MaxDepth)

// Marshal returns the stream that holds v. Equal values give equal bytes.
func Marshal(v any) ([]byte, error) {
	w := writer{buf: append(make([]byte, 0, 512), streamHeader...), classes: map[string]int{}}
	w.value(v)
	if w.err == nil && len(w.buf) > MaxSize {
		w.err = tooLarge(len(w.buf))
	}
	if w.err != nil {
		return nil, fmt.Errorf("writing a Java object: %w", w.err)
	}
	return w.buf, nil
}

func tooLarge(size int) error {
	return fmt.Errorf("%d bytes are more than the limit of %d", size, MaxSize)
}

// writer describes each class once and refers back to it; it shares nothing else.
type writer struct {
	buf     []byte
	classes map[string]int // handle by class name
	handles int
	depth   int
	err     error
}

func (w *writer) value(v any) {
	if w.depth == MaxDepth {
		w.err = errTooDeep
	}
	if w.err != nil {
		return
	}
	w.depth++
	switch v := v.(type) {
	case nil:
		w.tag(tagNull)
	case string:
		w.string(v)
	case bool:
		w.begin(booleanClass, v)
	case int32:
		w.begin(integerClass, v)
	case int64:
		w.begin(longClass, v)
	case float64:
		w.begin(doubleClass, v)
	case List:
		w.begin(arrayListClass, int32(len(v)))
		w.intBlock(len(v))
		w.elements(v)
	case Set:
		w.begin(hashSetClass)
		w.intBlock(buckets(len(v)), int(math.Float32bits(loadFactor)), len(v))
		w.elements(v)
	case Map:
		w.begin(hashMapClass, loadFactor, int32(buckets(len(v))/4*3))
		w.intBlock(buckets(len(v)), len(v))
		w.entries(v)
	case SortedMap:
		w.begin(treeMapClass, nil)
		w.intBlock(len(v))
		w.entries(v)
	case Enum:
		w.tag(tagEnum)
		w.class(&Class{Name: v.Class, Super: enumClass}, flagEnum)
		w.handles++
		w.string(v.Name)
	case Object:
		w.object(v)
	default:
		w.err = fmt.Errorf("a %T has no Java form", v)
	}
	w.depth--
}

// buckets is the size of a hash table that holds n entries without growing.
func buckets(n int) int { return max(16, 1<<bits.Len(uint(n+n/3))) }

func (w *writer) object(o Object) {
	if o.Class == nil || len(o.Values) != o.Class.fieldCount() {
		w.err = fmt.Errorf("an object needs a class, and a value for each field; this one has %d", len(o.Values))
		return
	}
	w.begin(o.Class, o.Values...)
	if !o.Class.Custom {
		return
	}
	if len(o.Data) > 0 {
		w.tag(tagLongBlock)
		w.int(len(o.Data))
		w.buf = append(w.buf, o.Data...)
	}
	w.tag(tagEnd)
}

// begin writes an object up to where the writeObject method of c would go on.
func (w *writer) begin(c *Class, values ...any) {
	w.tag(tagObject)
	w.class(c, 0)
	w.handles++
	w.fields(c, values)
}

func (w *writer) fields(c *Class, values []any) {
	inherited := c.Super.fieldCount()
	if c.Super != nil {
		w.fields(c.Super, values[:inherited])
		if c.Super.Custom {
			w.tag(tagEnd)
		}
	}
	for i, f := range c.Fields {
		if v := values[inherited+i]; f.isObject() {
			w.value(v)
		} else if w.primitive(v) != f.Type {
			w.err = fmt.Errorf("the value of %s.%s is not of type %s", c.Name, f.Name, f.Type)
		}
	}
}

// primitive writes v and returns its descriptor.
func (w *writer) primitive(v any) string {
	switch v := v.(type) {
	case bool:
		w.buf = append(w.buf, 0)
		if v {
			w.buf[len(w.buf)-1] = 1
		}
		return "Z"
	case int32:
		w.int(int(v))
		return "I"
	case int64:
		w.long(uint64(v))
		return "J"
	case float32:
		w.int(int(math.Float32bits(v)))
		return "F"
	case float64:
		w.long(math.Float64bits(v))
		return "D"
	}
	return "?"
}

func (w *writer) class(c *Class, kind byte) {
	if c == nil {
		w.tag(tagNull)
		return
	}
	if handle, ok := w.classes[c.Name]; ok {
		w.tag(tagReference)
		w.int(firstHandle + handle)
		return
	}
	w.classes[c.Name] = w.handles
	w.handles++
	flags := kind | flagSerializable
	if c.Custom {
		flags |= flagWriteMethod
	}
	w.tag(tagClass)
	w.buf = appendShort(w.buf, encodeText(c.Name))
	w.long(uint64(c.UID))
	w.buf = binary.BigEndian.AppendUint16(append(w.buf, flags), uint16(len(c.Fields)))
	for _, f := range c.Fields {
		w.buf = appendShort(append(w.buf, f.Type[0]), encodeText(f.Name))
		if f.isObject() {
			w.string(f.Type)
		}
	}
	w.tag(tagEnd)
	w.class(c.Super, kind)
}

func (w *writer) elements(values []any) {
	for _, v := range values {
		w.value(v)
	}
	w.tag(tagEnd)
}

func (w *writer) entries(entries []Entry) {
	for _, e := range entries {
		w.value(e.Key)
		w.value(e.Value)
	}
	w.tag(tagEnd)
}

func (w *writer) string(s string) {
	w.handles++
	if s = encodeText(s); len(s) <= math.MaxUint16 {
		w.tag(tagString)
		w.buf = appendShort(w.buf, s)
		return
	}
	w.tag(tagLongString)
	w.long(uint64(len(s)))
	w.buf = append(w.buf, s...)
}

func (w *writer) intBlock(ints ...int) {
	w.buf = append(w.buf, tagBlock, byte(4*len(ints)))
	for _, n := range ints {
		w.int(n)
	}
}

func (w *writer) tag(t byte)    { w.buf = append(w.buf, t) }
func (w *writer) int(n int)     { w.buf = binary.BigEndian.AppendUint32(w.buf, uint32(n)) }
func (w *writer) long(n uint64) { w.buf = binary.BigEndian.AppendUint64(w.buf, n) }

// appendShort appends s after its 16-bit length.
func appendShort(b []byte, s string) []byte {
	return append(binary.BigEndian.AppendUint16(b, uint16(len(s))), s...)
}

package javaser

import (
	"bytes"
	"fmt"
	"math"
)

// maxLineage bounds a class hierarchy, which is walked again for each instance.
const maxLineage = 16

// Unmarshal returns the value in a stream, which may come from anyone: no class
// is loaded, and time and memory are in proportion to len(data). Parts of the
// result that the stream shares by back-reference are shared in Go too.
func Unmarshal(data []byte) (any, error) {
	r := reader{cursor: cursor{rest: data}, size: len(data)}
	if len(data) > MaxSize {
		r.fail("%w", tooLarge(len(data)))
	}
	if !bytes.Equal(r.take(uint64(len(streamHeader))), []byte(streamHeader)) {
		r.fail("the data is not a serialization stream")
	}
	v := r.value()
	if len(r.rest) > 0 {
		r.fail("%d bytes follow the value", len(r.rest))
	}
	if r.err != nil {
		return nil, fmt.Errorf("reading a Java object: %w", r.err)
	}
	return v, nil
}

type reader struct {
	cursor
	size     int
	handles  []handle
	depth    int // of the value being read
	deepest  int // reached within the value being read
	borrowed int // bytes that back-references have stood for so far
}

// handle is something that the rest of the stream may refer to.
type handle struct {
	value  any // nil until it has been read whole
	size   int // in bytes, with back-references expanded
	height int // levels of nesting below it
}

// expanded is the position in the stream as if it had no back-references.
func (r *reader) expanded() int { return r.size - len(r.rest) + r.borrowed }

func (r *reader) newHandle() int {
	r.handles = append(r.handles, handle{})
	return len(r.handles) - 1
}

func (r *reader) reach(depth int) {
	if r.deepest = max(r.deepest, depth); depth > MaxDepth {
		r.fail("%w", errTooDeep)
	}
}

func (r *reader) value() any {
	start, outer := r.expanded(), r.deepest
	r.depth++
	r.deepest = 0
	r.reach(r.depth)

	var v any
	index := -1
	switch tag := r.number(1); tag {
	case tagNull:
	case tagReference:
		v = r.sharedValue()
	case tagString:
		index, v = r.newHandle(), r.text(2)
	case tagLongString:
		index, v = r.newHandle(), r.text(8)
	case tagEnum:
		class := r.instanceClass()
		index, v = r.newHandle(), Enum{Class: class.Name, Name: r.string()}
	case tagObject:
		class := r.instanceClass()
		index, v = r.newHandle(), r.object(class)
	default:
		r.fail("tag %#x is not a supported kind of value", tag)
	}
	if index >= 0 {
		r.handles[index] = handle{value: v, size: r.expanded() - start, height: r.deepest - r.depth}
	}
	r.depth--
	r.deepest = max(r.deepest, outer)
	return v
}

func (r *reader) reference() handle {
	index := r.number(4) - firstHandle
	if index >= uint64(len(r.handles)) || r.handles[index].value == nil {
		r.fail("a back-reference is dangling or forms a cycle")
		return handle{}
	}
	return r.handles[index]
}

func (r *reader) sharedValue() any {
	h := r.reference()
	if _, ok := h.value.(*Class); ok {
		r.fail("a class stands where a value belongs")
	}
	r.reach(r.depth + h.height)
	if r.borrowed += h.size; r.borrowed > MaxExpansion*r.size {
		r.fail("back-references expand the data more than %d times", MaxExpansion)
	}
	return h.value
}

func (r *reader) text(lengthWidth uint64) string {
	s, err := decodeText(r.counted(lengthWidth))
	if err != nil {
		r.fail("%w", err)
	}
	return s
}

// string reads an enum constant's name or a field's type, neither of which is a level of nesting.
func (r *reader) string() string {
	if tag := r.peek(); tag != tagString && tag != tagReference {
		r.fail("a name is missing")
	}
	r.depth--
	s, ok := r.value().(string)
	r.depth++
	if !ok {
		r.fail("a name is not a string")
	}
	return s
}

// instanceClass never returns nil.
func (r *reader) instanceClass() *Class {
	if c := r.class(1); c != nil {
		return c
	}
	r.fail("an object has no class")
	return &Class{}
}

// class reads a class that is the given number of levels up a hierarchy.
func (r *reader) class(level int) *Class {
	switch tag := r.number(1); tag {
	case tagNull:
	case tagReference:
		h := r.reference()
		c, ok := h.value.(*Class)
		if !ok {
			r.fail("a value stands where a class belongs")
		}
		for super := c; super != nil; super = super.Super {
			r.checkLineage(level)
			level++
		}
		return c
	case tagClass:
		r.checkLineage(level)
		return r.newClass(level)
	default:
		r.fail("tag %#x is not a supported kind of class", tag)
	}
	return nil
}

func (r *reader) checkLineage(level int) {
	if level > maxLineage {
		r.fail("a class hierarchy is more than %d deep", maxLineage)
	}
}

func (r *reader) newClass(level int) *Class {
	index := r.newHandle()
	c := &Class{Name: r.text(2), UID: int64(r.number(8))}
	flags := r.number(1)
	if flags&flagSerializable == 0 {
		r.fail("class %q is not plainly serializable", c.Name)
	}
	c.Custom = flags&flagWriteMethod != 0
	for n := r.number(2); n > 0 && r.err == nil; n-- {
		f := Field{Type: string(r.take(1)), Name: r.text(2)}
		if f.Type == "L" || f.Type == "[" {
			f.Type = r.string()
		}
		c.Fields = append(c.Fields, f)
	}
	if r.number(1) != tagEnd {
		r.fail("class %q has an annotation", c.Name)
	}
	c.Super = r.class(level + 1)
	r.handles[index].value = c
	return c
}

// instance is an object while it is being read.
type instance struct {
	Object
	collection any
}

func (r *reader) object(c *Class) any {
	in := instance{Object: Object{Class: c}}
	r.classData(c, &in)
	if in.collection != nil {
		return in.collection
	}
	switch c.Name {
	case booleanClass.Name, integerClass.Name, longClass.Name, doubleClass.Name:
		if len(in.Values) != 1 || in.Values[0] == nil {
			r.fail("a %s holds no value", c.Name)
			return nil
		}
		return in.Values[0]
	}
	return in.Object
}

func (r *reader) classData(c *Class, in *instance) {
	if c.Super != nil {
		r.classData(c.Super, in)
	}
	// A writeObject method may leave the fields out, as Thrift's do. The stream
	// does not say so, but raw data cannot be the value of an object field.
	omitted := c.Custom && len(c.Fields) > 0 && c.Fields[0].isObject() && isBlock(r.peek())
	for i := 0; i < len(c.Fields) && !omitted && r.err == nil; i++ {
		in.Values = append(in.Values, r.field(c.Fields[i]))
	}
	if !c.Custom {
		return
	}
	data, values := r.customData()
	switch c.Name {
	case arrayListClass.Name:
		in.collection = List(values)
	case hashSetClass.Name:
		in.collection = Set(values)
	case hashMapClass.Name:
		in.collection = Map(r.pairs(values))
	case treeMapClass.Name:
		in.collection = SortedMap(r.pairs(values))
	default:
		if len(values) > 0 {
			r.fail("class %q writes objects in a form of its own", c.Name)
		}
		in.Data = data
	}
}

func (r *reader) field(f Field) any {
	switch f.Type {
	case "Z":
		return r.number(1) != 0
	case "I":
		return int32(r.number(4))
	case "J":
		return int64(r.number(8))
	case "F":
		return math.Float32frombits(uint32(r.number(4)))
	case "D":
		return math.Float64frombits(r.number(8))
	}
	if !f.isObject() {
		r.fail("field %q has the unsupported type %q", f.Name, f.Type)
	}
	return r.value()
}

func isBlock(tag byte) bool { return tag == tagBlock || tag == tagLongBlock }

// customData reads what a writeObject method wrote, joining the blocks of raw
// data. The sizes that collections put there are never trusted, or needed.
func (r *reader) customData() (data []byte, values []any) {
	for r.err == nil && r.peek() != tagEnd {
		switch {
		case !isBlock(r.peek()):
			values = append(values, r.value())
		case r.number(1) == tagBlock:
			data = append(data, r.counted(1)...)
		default:
			data = append(data, r.counted(4)...)
		}
	}
	r.take(1)
	return data, values
}

func (r *reader) pairs(values []any) []Entry {
	if len(values)%2 != 0 {
		r.fail("a map has a key without a value")
	}
	entries := make([]Entry, len(values)/2)
	for i := range entries {
		entries[i] = Entry{values[2*i], values[2*i+1]}
	}
	return entries
}

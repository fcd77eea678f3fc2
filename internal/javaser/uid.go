package javaser

import (
	"cmp"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

const (
	accPublic       = 0x0001
	accPrivate      = 0x0002
	accProtected    = 0x0004
	accStatic       = 0x0008
	accFinal        = 0x0010
	accSynchronized = 0x0020
	accVolatile     = 0x0040
	accTransient    = 0x0080
	accNative       = 0x0100
	accInterface    = 0x0200
	accAbstract     = 0x0400
	accStrict       = 0x0800
	accEnum         = 0x4000

	// The modifiers that count towards a derived UID.
	classModifiers  = accPublic | accFinal | accInterface | accAbstract
	memberModifiers = accPublic | accPrivate | accProtected | accStatic | accFinal
	fieldModifiers  = memberModifiers | accVolatile | accTransient
	methodModifiers = memberModifiers | accSynchronized | accNative | accAbstract | accStrict
)

// SerialVersionUID returns the UID that a JVM expects in streams for the class
// in classFile: the declared one, or else the one derived from its shape.
func SerialVersionUID(classFile []byte) (int64, error) {
	c, err := parseClassFile(classFile)
	if err != nil {
		return 0, fmt.Errorf("reading a class file: %w", err)
	}
	if c.access&accEnum != 0 {
		return 0, nil
	}
	for _, f := range c.fields {
		if f.name != "serialVersionUID" || f.access&(accStatic|accFinal) != accStatic|accFinal {
			continue
		}
		if f.constant == nil {
			return 0, fmt.Errorf("class %q computes its serialVersionUID when it is loaded", dotted(c.name))
		}
		return *f.constant, nil
	}
	if c.super == "java/lang/Record" {
		return 0, nil
	}
	if size := c.shapeSize(); size > MaxSize {
		return 0, fmt.Errorf("the names in class %q are too long: %w", dotted(c.name), tooLarge(size))
	}
	sum := sha1.Sum(c.shape())
	return int64(binary.LittleEndian.Uint64(sum[:])), nil
}

// shapeSize can be far above the file's size, since members share names.
func (c classFile) shapeSize() (size int) {
	for _, name := range c.interfaces {
		size += len(name)
	}
	for _, m := range slices.Concat(c.fields, c.methods) {
		size += len(m.name) + len(m.descriptor)
	}
	return size
}

// shape is the text that section 4.6 of the serialization specification hashes.
func (c classFile) shape() []byte {
	var initializer, constructors, methods []member
	for _, m := range c.methods {
		switch m.name {
		case "<clinit>":
			initializer = []member{{name: m.name, descriptor: "()V", access: accStatic}}
		case "<init>":
			constructors = append(constructors, m)
		default:
			methods = append(methods, m)
		}
	}
	access := c.access & classModifiers
	if access&accInterface != 0 && len(methods) == 0 {
		access &^= accAbstract
	}
	b := binary.BigEndian.AppendUint32(appendShort(nil, dotted(c.name)), uint32(access))
	add := func(name string, access uint64, descriptor string) {
		b = appendShort(binary.BigEndian.AppendUint32(appendShort(b, name), uint32(access)), descriptor)
	}

	for _, name := range slices.SortedFunc(slices.Values(c.interfaces), func(a, b string) int { return cmp.Compare(dotted(a), dotted(b)) }) {
		b = appendShort(b, dotted(name))
	}
	for _, f := range sorted(c.fields) {
		if f.access&accPrivate == 0 || f.access&(accStatic|accTransient) == 0 {
			add(f.name, f.access&fieldModifiers, f.descriptor)
		}
	}
	for _, m := range slices.Concat(initializer, sorted(constructors), sorted(methods)) {
		if m.access&accPrivate == 0 {
			add(m.name, m.access&methodModifiers, dotted(m.descriptor))
		}
	}
	return b
}

func sorted(members []member) []member {
	return slices.SortedFunc(slices.Values(members), func(a, b member) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.descriptor, b.descriptor))
	})
}

func dotted(name string) string { return strings.ReplaceAll(name, "/", ".") }

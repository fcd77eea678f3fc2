// Package javaser reads and writes the part of Java's object serialization
// that JStorm stores in ZooKeeper and in topology files.
//
// A stream holds one value, and Go types stand for Java's as follows:
//
//	nil        null
//	bool       Boolean, or a boolean field
//	int32      Integer, or an int field
//	int64      Long, or a long field
//	float32    a float field
//	float64    Double, or a double field
//	string     String
//	List       ArrayList
//	Set        HashSet
//	Map        HashMap
//	SortedMap  TreeMap in natural order
//	Enum       an enum constant
//	Object     any other serializable class
//
// Subclasses of the collections are read as their base. Arrays, proxies,
// externalizable classes and cycles are refused.
package javaser

// Limits on a stream, which Marshal observes too.
const (
	// MaxSize is the length of the longest stream, in bytes.
	MaxSize = 64 << 20
	// MaxDepth bounds the nesting of values, through back-references too.
	MaxDepth = 64
	// MaxExpansion bounds how many times larger than its stream a value may be
	// once every back-reference is replaced by what it refers to.
	MaxExpansion = 256
)

type (
	// List is a java.util.ArrayList.
	List []any
	// Set is a java.util.HashSet, in stream order.
	Set []any
	// Map is a java.util.HashMap, in stream order.
	Map []Entry
	// SortedMap is a java.util.TreeMap. Java trusts its keys to be ascending.
	SortedMap []Entry
)

// Entry is one pair of a map.
type Entry struct{ Key, Value any }

// Enum is the constant Name of the enum type Class.
type Enum struct{ Class, Name string }

// Class describes a serializable class.
type Class struct {
	Name string
	UID  int64
	// Fields are in stream order: primitives by name, then objects by name.
	Fields []Field
	// Super is the nearest serializable superclass, or nil.
	Super *Class
	// Custom says that the class has a writeObject method.
	Custom bool
}

// Field is a field's name and its JVM descriptor, such as "I" or "Ljava/lang/String;".
type Field struct{ Name, Type string }

func (f Field) isObject() bool { return len(f.Type) > 1 }

// Object is an instance of a class that has no Go type of its own.
type Object struct {
	Class *Class
	// Values holds one value for each field, those of superclasses first.
	Values []any
	// Data is the raw bytes that the writeObject method of Class wrote.
	Data []byte
}

// Field returns the value of the named field, or nil if there is none.
func (o Object) Field(name string) any {
	for c := o.Class; c != nil; c = c.Super {
		for i, f := range c.Fields {
			if at := c.Super.fieldCount() + i; f.Name == name && at < len(o.Values) {
				return o.Values[at]
			}
		}
	}
	return nil
}

// fieldCount counts inherited fields too.
func (c *Class) fieldCount() int {
	if c == nil {
		return 0
	}
	return c.Super.fieldCount() + len(c.Fields)
}

package javaser

// From chapter 6 of the Java Object Serialization Specification.
const (
	streamHeader = "\xac\xed\x00\x05"
	firstHandle  = 0x7e0000

	tagNull       = 0x70
	tagReference  = 0x71
	tagClass      = 0x72
	tagObject     = 0x73
	tagString     = 0x74
	tagBlock      = 0x77
	tagEnd        = 0x78
	tagLongBlock  = 0x7a
	tagLongString = 0x7c
	tagEnum       = 0x7e

	flagWriteMethod  = 0x01
	flagSerializable = 0x02
	flagEnum         = 0x10
)

// The JDK's classes, whose serial forms are part of its public API.
var (
	numberClass  = &Class{Name: "java.lang.Number", UID: -8742448824652078965}
	integerClass = &Class{Name: "java.lang.Integer", UID: 1360826667806852920, Fields: []Field{{"value", "I"}}, Super: numberClass}
	longClass    = &Class{Name: "java.lang.Long", UID: 4290774380558885855, Fields: []Field{{"value", "J"}}, Super: numberClass}
	doubleClass  = &Class{Name: "java.lang.Double", UID: -9172774392245257468, Fields: []Field{{"value", "D"}}, Super: numberClass}
	booleanClass = &Class{Name: "java.lang.Boolean", UID: -3665804199014368530, Fields: []Field{{"value", "Z"}}}
	enumClass    = &Class{Name: "java.lang.Enum"}

	arrayListClass = &Class{Name: "java.util.ArrayList", UID: 8683452581122892189, Custom: true, Fields: []Field{{"size", "I"}}}
	hashSetClass   = &Class{Name: "java.util.HashSet", UID: -5024744406713321676, Custom: true}
	hashMapClass   = &Class{Name: "java.util.HashMap", UID: 362498820763181265, Custom: true, Fields: []Field{{"loadFactor", "F"}, {"threshold", "I"}}}
	treeMapClass   = &Class{Name: "java.util.TreeMap", UID: 919286545866124006, Custom: true, Fields: []Field{{"comparator", "Ljava/util/Comparator;"}}}
)

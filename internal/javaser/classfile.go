package javaser

// From chapter 4 of the Java Virtual Machine Specification.
const (
	classMagic = 0xcafebabe

	constantUTF8   = 1
	constantInt    = 3
	constantLong   = 5
	constantFloat  = 4
	constantDouble = 6
	constantClass  = 7
)

// constantWidths gives the length of each kind of constant but UTF8, by tag.
var constantWidths = map[uint64]uint64{
	constantInt: 4, constantFloat: 4, constantLong: 8, constantDouble: 8, constantClass: 2,
	8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2,
}

// classFile is the shape of a class. Names are as in the file: in modified
// UTF-8, with slashes between packages.
type classFile struct {
	name, super     string
	access          uint64
	interfaces      []string
	fields, methods []member
}

type member struct {
	name, descriptor string
	access           uint64
	constant         *int64 // of an integer field that the compiler evaluated
}

type constant struct {
	tag    uint64
	text   string
	number uint64
}

type classParser struct {
	cursor
	pool []constant
}

func parseClassFile(data []byte) (classFile, error) {
	p := classParser{cursor: cursor{rest: data}}
	if p.number(4) != classMagic {
		p.fail("the data is not a class file")
	}
	p.take(4) // version
	p.readPool()

	c := classFile{access: p.number(2)}
	this := p.number(2)
	c.name = p.className(this)
	if super := p.number(2); super != 0 {
		c.super = p.className(super)
	}
	p.repeat(func() { c.interfaces = append(c.interfaces, p.className(p.number(2))) })
	c.fields, c.methods = p.members(), p.members()
	p.attribute("InnerClasses", func() {
		p.repeat(func() {
			inner := p.number(2)
			p.take(4) // outer class and simple name
			// A nested class's modifiers are those in this table, not in the header.
			if access := p.number(2); inner == this {
				c.access = access
			}
		})
	})
	return c, p.err
}

// repeat reads a 16-bit count and calls read that many times.
func (p *classParser) repeat(read func()) {
	for n := p.number(2); n > 0 && p.err == nil; n-- {
		read()
	}
}

func (p *classParser) readPool() {
	p.pool = []constant{{}}
	for count := int(p.number(2)); len(p.pool) < count && p.err == nil; {
		c := constant{tag: p.number(1)}
		if width, ok := constantWidths[c.tag]; ok {
			c.number = p.number(width)
		} else if c.tag == constantUTF8 {
			c.text = string(p.counted(2))
		} else {
			p.fail("constant %d has the unknown tag %d", len(p.pool), c.tag)
		}
		p.pool = append(p.pool, c)
		if c.tag == constantLong || c.tag == constantDouble {
			p.pool = append(p.pool, constant{}) // these take two slots
		}
	}
}

func (p *classParser) constant(index uint64) constant {
	if index >= uint64(len(p.pool)) {
		p.fail("constant %d does not exist", index)
		return constant{}
	}
	return p.pool[index]
}

func (p *classParser) typed(index, tag uint64) constant {
	c := p.constant(index)
	if c.tag != tag {
		p.fail("constant %d has tag %d, not %d", index, c.tag, tag)
	}
	return c
}

func (p *classParser) text(index uint64) string { return p.typed(index, constantUTF8).text }

func (p *classParser) className(index uint64) string {
	return p.text(p.typed(index, constantClass).number)
}

func (p *classParser) members() (members []member) {
	p.repeat(func() {
		m := member{access: p.number(2), name: p.text(p.number(2)), descriptor: p.text(p.number(2))}
		p.attribute("ConstantValue", func() {
			switch c := p.constant(p.number(2)); c.tag {
			case constantLong:
				m.constant = new(int64(c.number))
			case constantInt:
				m.constant = new(int64(int32(c.number)))
			}
		})
		members = append(members, m)
	})
	return members
}

// attribute passes over a table of attributes, and lets read see the body of the named one.
func (p *classParser) attribute(name string, read func()) {
	p.repeat(func() {
		found, body := p.text(p.number(2)), p.counted(4)
		if found == name {
			after := p.rest
			p.rest = body
			if read(); p.err == nil {
				p.rest = after
			}
		}
	})
}

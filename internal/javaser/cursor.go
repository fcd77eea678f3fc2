package javaser

import (
	"encoding/binary"
	"fmt"
	"io"
)

// cursor reads big-endian data. Its first failure sticks, and every later read
// gives zero, so a parser need only check err where it loops or returns.
type cursor struct {
	rest []byte
	err  error
}

func (c *cursor) fail(format string, args ...any) {
	if c.err == nil {
		c.err, c.rest = fmt.Errorf(format, args...), nil
	}
}

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.fail("the data is cut short: %w", io.ErrUnexpectedEOF)
		return nil
	}
	b := c.rest[:n]
	c.rest = c.rest[n:]
	return b
}

// number reads an unsigned integer that is width bytes long.
func (c *cursor) number(width uint64) uint64 {
	var padded [8]byte
	copy(padded[8-width:], c.take(width))
	return binary.BigEndian.Uint64(padded[:])
}

// counted reads a length that is width bytes long, and then that many bytes.
func (c *cursor) counted(width uint64) []byte { return c.take(c.number(width)) }

// peek returns the next byte, which must be there.
func (c *cursor) peek() byte {
	if len(c.rest) == 0 {
		c.take(1)
		return 0
	}
	return c.rest[0]
}

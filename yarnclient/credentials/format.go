package credentials

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"

	"google.golang.org/protobuf/encoding/protodelim"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
)

const (
	magic          = "HDTS"
	formatWritable = 0
	formatProtobuf = 1

	maxSize = 16 << 20
)

// Parse decodes a token file of up to 16 MiB, in the Writable or the protobuf format.
func Parse(data []byte) (Credentials, error) {
	if len(data) > maxSize {
		return Credentials{}, fmt.Errorf("the token file is over the limit of %d MiB", maxSize>>20)
	}
	body, ok := bytes.CutPrefix(data, []byte(magic))
	if !ok || len(body) == 0 {
		return Credentials{}, errors.New("not a Hadoop token file: it does not start with " + magic + " and a format")
	}
	c := Credentials{Tokens: map[string]Token{}, Secrets: map[string][]byte{}}
	var err error
	switch format := body[0]; format {
	case formatWritable:
		err = c.addWritable(body[1:])
	case formatProtobuf:
		err = c.addProtobuf(body[1:])
	default:
		err = fmt.Errorf("format %d is unknown", format)
	}
	if err != nil {
		return Credentials{}, fmt.Errorf("unreadable token file: %w", err)
	}
	return c, nil
}

func (c Credentials) addWritable(body []byte) error {
	in := writableReader{rest: body}
	for n := in.size(); n > 0 && in.err == nil; n-- {
		alias := string(in.field())
		c.Tokens[alias] = Token{Identifier: in.field(), Password: in.field(), Kind: string(in.field()), Service: string(in.field())}
	}
	for n := in.size(); n > 0 && in.err == nil; n-- {
		alias := string(in.field())
		c.Secrets[alias] = in.field()
	}
	return in.err
}

func (c Credentials) addProtobuf(body []byte) error {
	var file pb.TokenFile
	if err := (protodelim.UnmarshalOptions{MaxSize: int64(len(body))}).UnmarshalFrom(bytes.NewReader(body), &file); err != nil {
		return err
	}
	for _, entry := range file.Tokens {
		t := entry.Token
		c.Tokens[string(entry.Alias)] = Token{t.GetIdentifier(), t.GetPassword(), t.GetKind(), t.GetService()}
	}
	for _, entry := range file.Secrets {
		c.Secrets[string(entry.Alias)] = entry.Secret
	}
	return nil
}

// Marshal encodes c in the Writable format, which every Hadoop version reads.
func (c Credentials) Marshal() []byte {
	out := appendSize(append([]byte(magic), formatWritable), len(c.Tokens))
	for _, alias := range slices.Sorted(maps.Keys(c.Tokens)) {
		t := c.Tokens[alias]
		out = appendFields(out, []byte(alias), t.Identifier, t.Password, []byte(t.Kind), []byte(t.Service))
	}
	out = appendSize(out, len(c.Secrets))
	for _, alias := range slices.Sorted(maps.Keys(c.Secrets)) {
		out = appendFields(out, []byte(alias), c.Secrets[alias])
	}
	return out
}

// Sizes are Hadoop VInts. One up to 127 is a single byte. A larger one is the
// byte wideMarker-n, then n big-endian bytes. Other first bytes start negative numbers.
const (
	maxNarrow  = 127
	wideMarker = 0x90
)

func appendSize(out []byte, size int) []byte {
	if size <= maxNarrow {
		return append(out, byte(size))
	}
	width := (bits.Len(uint(size)) + 7) / 8
	out = append(out, byte(wideMarker-width))
	for i := width - 1; i >= 0; i-- {
		out = append(out, byte(size>>(8*i)))
	}
	return out
}

func appendFields(out []byte, fields ...[]byte) []byte {
	for _, field := range fields {
		out = append(appendSize(out, len(field)), field...)
	}
	return out
}

// writableReader keeps its first error, and gives zero values from then on.
type writableReader struct {
	rest []byte
	err  error
}

func (r *writableReader) take(n uint32) []byte {
	if r.err == nil && uint64(n) > uint64(len(r.rest)) {
		r.err = errors.New("it is cut short")
	}
	if r.err != nil {
		return nil
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *writableReader) bigEndian(width uint32) (n uint32) {
	for _, b := range r.take(width) {
		n = n<<8 | uint32(b)
	}
	return n
}

func (r *writableReader) size() uint32 {
	first := r.bigEndian(1)
	if first <= maxNarrow {
		return first
	}
	if first < wideMarker-4 || first >= wideMarker {
		r.err = errors.New("a size in it is negative or too large")
		return 0
	}
	return r.bigEndian(wideMarker - first)
}

func (r *writableReader) field() []byte { return bytes.Clone(r.take(r.size())) }

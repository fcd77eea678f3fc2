package credentials

import (
	"fmt"
	"time"
)

// The kinds of delegation tokens, which stand in for a Kerberos login.
const (
	KindHDFS = "HDFS_DELEGATION_TOKEN"
	KindRM   = "RM_DELEGATION_TOKEN"
)

// End returns the time past which no renewal keeps an HDFS token alive.
func (t Token) End() (time.Time, error) {
	r := writableReader{rest: t.Identifier}
	r.take(1)     // version
	for range 3 { // owner, renewer, real user
		r.field()
	}
	r.millis() // issued
	end := r.millis()
	if r.err != nil {
		return time.Time{}, fmt.Errorf("the %s: %w", t, r.err)
	}
	return end, nil
}

// millis reads a time, which is too large a number for a single byte.
func (r *writableReader) millis() time.Time {
	var n int64
	for _, b := range r.take(wideMarker - r.bigEndian(1)) {
		n = n<<8 | int64(b)
	}
	return time.UnixMilli(n)
}

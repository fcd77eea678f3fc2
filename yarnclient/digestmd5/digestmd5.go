// Package digestmd5 implements both sides of the SASL mechanism DIGEST-MD5
// (RFC 2831), as the JDK speaks it.
//
// An exchange is three messages: the server's challenge, the client's response,
// and the server's proof that it knows the password too. Only authentication
// (qop "auth") is supported; what follows is neither signed nor encrypted.
package digestmd5

import (
	"crypto/md5"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// Mechanism is the name under which SASL peers negotiate this mechanism.
const Mechanism = "DIGEST-MD5"

var (
	// ErrRejected means that the peer did not prove that it knows the password.
	ErrRejected = errors.New("DIGEST-MD5: wrong user name or password")
	// ErrProtection means that the peer insists on a SASL security layer.
	ErrProtection = errors.New("DIGEST-MD5: integrity and privacy protection are not supported")
)

const (
	qopAuth = "auth"
	// firstUse is the nonce count: a nonce is never used twice here.
	firstUse = "00000001"
)

// exchange holds what both sides must agree on for their digests to match.
type exchange struct {
	username, realm, password string
	nonce, cnonce             string
	uri, authzid              string
}

func (e exchange) clientProof() string { return e.digest("AUTHENTICATE") }
func (e exchange) serverProof() string { return e.digest("") }

func (e exchange) digest(method string) string {
	secret := md5.Sum([]byte(narrow(e.username) + ":" + narrow(e.realm) + ":" + narrow(e.password)))
	a1 := []string{string(secret[:]), e.nonce, e.cnonce}
	if e.authzid != "" {
		a1 = append(a1, e.authzid)
	}
	return hexHash(hexHash(a1...), e.nonce, firstUse, e.cnonce, qopAuth, hexHash(method, e.uri))
}

func hexHash(parts ...string) string {
	return fmt.Sprintf("%x", md5.Sum([]byte(strings.Join(parts, ":"))))
}

// narrow returns s in ISO 8859-1 if it fits, which is how the RFC has it hashed.
func narrow(s string) string {
	if latin1, err := charmap.ISO8859_1.NewEncoder().String(s); err == nil {
		return latin1
	}
	return s
}

func sameProof(a, b string) bool {
	return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1
}

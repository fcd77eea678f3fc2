// Package digestmd5 implements both sides of the SASL mechanism DIGEST-MD5
// (RFC 2831), as the JDK speaks it.
//
// An exchange is three messages: the server's challenge, the client's response,
// and the server's proof that it knows the password too. A Client can go on to
// sign or encrypt what follows; a Server offers authentication alone.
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
	// ErrProtection means that the peer insists on another QOP.
	ErrProtection = errors.New("DIGEST-MD5: the two sides want different protection")
)

// QOP is a quality of protection for the messages that follow a login.
type QOP string

// Messages go as they are, signed, or signed and encrypted.
const (
	Authentication QOP = "auth"
	Integrity      QOP = "auth-int"
	Privacy        QOP = "auth-conf"
)

// firstUse is the nonce count: a nonce is never used twice here.
const firstUse = "00000001"

// exchange holds what both sides must agree on for their digests to match.
type exchange struct {
	username, realm, password string
	nonce, cnonce             string
	uri, authzid              string
	qop                       QOP
}

func (e exchange) clientProof() string { return e.digest("AUTHENTICATE") }
func (e exchange) serverProof() string { return e.digest("") }

func (e exchange) sessionKey() [md5.Size]byte {
	secret := md5.Sum([]byte(narrow(e.username) + ":" + narrow(e.realm) + ":" + narrow(e.password)))
	a1 := []string{string(secret[:]), e.nonce, e.cnonce}
	if e.authzid != "" {
		a1 = append(a1, e.authzid)
	}
	return md5.Sum([]byte(strings.Join(a1, ":")))
}

func (e exchange) digest(method string) string {
	a2 := []string{method, e.uri}
	if e.qop != Authentication {
		a2 = append(a2, strings.Repeat("0", 32))
	}
	return hexHash(fmt.Sprintf("%x", e.sessionKey()), e.nonce, firstUse, e.cnonce, string(e.qop), hexHash(a2...))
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

package digestmd5

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
)

// Server is the server's side of one exchange: call Challenge, then Verify.
// Each connection needs a Server of its own.
type Server struct {
	// Realm is offered to the client. A JDK client needs one that is not empty.
	Realm string
	// Service must be the first part of the client's digest-uri. Any host may follow it.
	Service string
	// Password returns a user's password, and whether the user exists.
	Password func(user string) (string, bool)

	nonce string
	user  string
}

// Challenge starts an exchange with a fresh nonce.
func (s *Server) Challenge() []byte {
	s.nonce, s.user = rand.Text(), ""
	return fmt.Appendf(nil, "realm=%s,nonce=%s,qop=%s,charset=utf-8,algorithm=md5-sess",
		quote(s.Realm), quote(s.nonce), quote(string(Authentication)))
}

// Verify checks the client's response and returns the server's own proof.
// It allows one try for each challenge. An unknown user and a wrong password
// both give ErrRejected.
func (s *Server) Verify(response []byte) (rspauth []byte, err error) {
	nonce := s.nonce
	s.nonce = ""
	answer, err := parse(response)
	if err != nil {
		return nil, err
	}
	e := exchange{
		username: answer["username"], realm: s.Realm, nonce: nonce,
		cnonce: answer["cnonce"], uri: answer["digest-uri"], authzid: answer["authzid"], qop: Authentication,
	}
	service, _, _ := strings.Cut(e.uri, "/")
	switch {
	case nonce == "" || answer["nonce"] != nonce || answer["nc"] != firstUse || e.cnonce == "":
		return nil, errors.New("DIGEST-MD5: the response does not answer the open challenge")
	case QOP(answer.qop()) != Authentication:
		return nil, fmt.Errorf("%w, and the client asks for %.40q", ErrProtection, answer.qop())
	case !strings.EqualFold(service, s.Service):
		return nil, fmt.Errorf("DIGEST-MD5: the response is for service %.40q, not %q", service, s.Service)
	case e.authzid != "" && e.authzid != e.username:
		return nil, fmt.Errorf("DIGEST-MD5: user %.40q may not act as %.40q", e.username, e.authzid)
	}
	var known bool
	e.password, known = s.Password(e.username)
	if !sameProof(answer["response"], e.clientProof()) || !known {
		return nil, ErrRejected
	}
	s.user = e.username
	return []byte("rspauth=" + e.serverProof()), nil
}

// User returns the name that Verify accepted, or "" before it has.
func (s *Server) User() string { return s.user }

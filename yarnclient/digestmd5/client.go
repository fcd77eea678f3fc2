package digestmd5

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
)

// Client is the client's side of one exchange: call Respond, then Verify.
type Client struct {
	Username, Password string
	// Service and Host form the digest-uri, Service/Host. A JDK server compares
	// them with the protocol and server name that it was created with.
	Service, Host string
	// QOP is the protection to ask for. Empty means Authentication.
	QOP QOP

	exchange    exchange
	serverProof string
}

// Offers reports whether a challenge allows a QOP.
func Offers(challenge []byte, qop QOP) bool {
	offer, _ := parse(challenge) // Respond says what is wrong with it
	return lists(offer.qop(), string(qop))
}

// Layer protects the connection once Verify has passed, under Integrity or Privacy.
func (c *Client) Layer() *Layer { return newLayer(c.exchange, "client-to-server", "server-to-client") }

// Respond answers the server's challenge, in the first realm that it offers.
func (c *Client) Respond(challenge []byte) ([]byte, error) {
	return c.respond(challenge, rand.Text())
}

func (c *Client) respond(challenge []byte, cnonce string) ([]byte, error) {
	offer, err := parse(challenge)
	if err != nil {
		return nil, err
	}
	if offer["nonce"] == "" || !strings.EqualFold(offer["algorithm"], "md5-sess") {
		return nil, errors.New("DIGEST-MD5: the challenge lacks a nonce or algorithm=md5-sess")
	}
	qop, cipher := cmp.Or(c.QOP, Authentication), ""
	if !lists(offer.qop(), string(qop)) {
		return nil, fmt.Errorf("%w, and the server offers only %q", ErrProtection, offer.qop())
	}
	if qop == Privacy {
		if cipher = ",cipher=" + cipherName; !lists(offer["cipher"], cipherName) {
			return nil, fmt.Errorf("%w: the server offers the ciphers %q, and only %s is supported", ErrProtection, offer["cipher"], cipherName)
		}
	}
	e := exchange{
		username: c.Username, realm: offer["realm"], password: c.Password,
		nonce: offer["nonce"], cnonce: cnonce, uri: c.Service + "/" + c.Host, qop: qop,
	}
	c.exchange, c.serverProof = e, e.serverProof()

	charset, username := "", narrow(e.username)
	if strings.EqualFold(offer["charset"], "utf-8") {
		charset, username = "charset=utf-8,", e.username
	}
	return fmt.Appendf(nil, "%susername=%s,realm=%s,nonce=%s,nc=%s,cnonce=%s,digest-uri=%s,response=%s,qop=%s%s",
		charset, quote(username), quote(e.realm), quote(e.nonce), firstUse, quote(e.cnonce), quote(e.uri),
		e.clientProof(), qop, cipher), nil
}

// Verify checks the server's last message, which proves that it knows the password.
func (c *Client) Verify(rspauth []byte) error {
	reply, err := parse(rspauth)
	if err != nil {
		return err
	}
	if c.serverProof == "" || !sameProof(reply["rspauth"], c.serverProof) {
		return fmt.Errorf("%w: the server's proof does not match", ErrRejected)
	}
	return nil
}

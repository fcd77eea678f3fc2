package kerberos

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"
)

// Mechanism is the name under which SASL peers negotiate Kerberos.
const Mechanism = "GSSAPI"

// aesTypes are those whose messages have the form of RFC 4121.
var aesTypes = []int32{
	etypeID.AES128_CTS_HMAC_SHA1_96, etypeID.AES256_CTS_HMAC_SHA1_96,
	etypeID.AES128_CTS_HMAC_SHA256_128, etypeID.AES256_CTS_HMAC_SHA384_192,
}

// Handshake is a login to one service: send Request, and pass the answer to Finish.
type Handshake struct {
	// Server is the principal that alone can read Request.
	Server  string
	Request []byte

	sessionKey    types.EncryptionKey
	authenticator types.Authenticator
}

// Initiate starts a login to service/host.
func (l *Login) Initiate(service string) (*Handshake, error) {
	ticket, key, err := l.ticket(service)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(aesTypes, key.KeyType) {
		return nil, fmt.Errorf("the ticket for %s has encryption type %d; only AES is supported, so have the principal given AES keys", service, key.KeyType)
	}
	authenticator, err := types.NewAuthenticator(l.client.Credentials.Domain(), l.client.Credentials.CName())
	if err != nil {
		return nil, err
	}
	// A key for this connection alone, so that no message can be replayed from another.
	authenticator.SubKey = types.EncryptionKey{KeyType: key.KeyType, KeyValue: make([]byte, len(key.KeyValue))}
	rand.Read(authenticator.SubKey.KeyValue)
	authenticator.Cksum = types.Checksum{CksumType: chksumtype.GSSAPI, Checksum: contextFlags()}

	// The library's own request hides its authenticator, so only its envelope is kept.
	token, err := spnego.NewKRB5TokenAPREQ(l.client, ticket, key, nil, nil)
	if err != nil {
		return nil, err
	}
	if token.APReq, err = messages.NewAPReq(ticket, key, authenticator); err != nil {
		return nil, err
	}
	types.SetFlag(&token.APReq.APOptions, flags.APOptionMutualRequired)
	request, err := token.Marshal()
	return &Handshake{Server: service + "@" + ticket.Realm, Request: request, sessionKey: key, authenticator: authenticator}, err
}

// contextFlags is the checksum field of RFC 4121, 4.1.1, with no channel binding.
func contextFlags() []byte {
	const bindingSize = 16
	field := append(binary.LittleEndian.AppendUint32(nil, bindingSize), make([]byte, bindingSize)...)
	return binary.LittleEndian.AppendUint32(field,
		gssapi.ContextFlagMutual|gssapi.ContextFlagReplay|gssapi.ContextFlagSequence|gssapi.ContextFlagConf|gssapi.ContextFlagInteg)
}

// Finish checks that the answer comes from Server, and is to this Request.
func (h *Handshake) Finish(answer []byte) (*Layer, error) {
	unproven := errors.New("the server did not prove that it is " + h.Server)
	var token spnego.KRB5Token
	if !parses(token.Unmarshal, answer) || !token.IsAPRep() {
		return nil, unproven
	}
	var proof messages.EncAPRepPart
	plain, err := decrypt(h.sessionKey, token.APRep.EncPart.Cipher, keyusage.AP_REP_ENCPART)
	if err != nil || !parses(proof.Unmarshal, plain) ||
		proof.CTime.Unix() != h.authenticator.CTime.Unix() || proof.Cusec != h.authenticator.Cusec {
		return nil, unproven
	}
	layer := &Layer{
		key: h.authenticator.SubKey, sent: uint64(h.authenticator.SeqNumber), received: uint64(uint32(proof.SequenceNumber)),
		out: initiator, in: acceptor,
	}
	if len(proof.Subkey.KeyValue) > 0 {
		layer.key, layer.keyFlag = proof.Subkey, flagAcceptorKey
	}
	return layer, nil
}

// decrypt checks the length first, which gokrb5 does not.
func decrypt(key types.EncryptionKey, sealed []byte, usage uint32) ([]byte, error) {
	cipher, err := crypto.GetEtype(key.KeyType)
	if err != nil {
		return nil, err
	}
	if len(sealed) < cipher.GetConfounderByteSize()+cipher.GetHMACBitLength()/8 {
		return nil, errors.New("it is cut short")
	}
	return cipher.DecryptMessage(key.KeyValue, sealed, usage)
}

package kerberos

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/types"
)

// The header of a wrap token (RFC 4121, 4.2.6.2).
const (
	headerSize = 16
	extraAt    = 4
	rotationAt = 6

	flagFromAcceptor = 1
	flagSealed       = 2
	flagAcceptorKey  = 4
)

type direction struct {
	flag  byte
	usage uint32
}

var (
	initiator = direction{0, keyusage.GSSAPI_INITIATOR_SEAL}
	acceptor  = direction{flagFromAcceptor, keyusage.GSSAPI_ACCEPTOR_SEAL}
)

var errForged = errors.New("GSSAPI: a message is damaged, out of order or less protected than agreed")

// Layer signs the messages of one connection, in order.
type Layer struct {
	// Seal encrypts them too, and refuses any that is not encrypted.
	Seal bool

	key            types.EncryptionKey
	keyFlag        byte
	out, in        direction
	sent, received uint64
}

func (l *Layer) header(d direction, extra uint16, sequence uint64) []byte {
	flags := d.flag | l.keyFlag
	if l.Seal {
		flags |= flagSealed
	}
	header := binary.BigEndian.AppendUint16([]byte{5, 4, flags, 0xff}, extra)
	return binary.BigEndian.AppendUint64(append(header, 0, 0), sequence)
}

// Wrap protects the next message to the server.
func (l *Layer) Wrap(message []byte) ([]byte, error) {
	cipher, err := crypto.GetEtype(l.key.KeyType)
	if err != nil {
		return nil, err
	}
	header := l.header(l.out, 0, l.sent)
	l.sent++
	if l.Seal {
		_, sealed, err := cipher.EncryptMessage(l.key.KeyValue, slices.Concat(message, header), l.out.usage)
		return append(header, sealed...), err
	}
	signature, err := cipher.GetChecksumHash(l.key.KeyValue, slices.Concat(message, header), l.out.usage)
	binary.BigEndian.PutUint16(header[extraAt:], uint16(len(signature)))
	return slices.Concat(header, message, signature), err
}

// Unwrap checks and opens the next message from the server.
func (l *Layer) Unwrap(token []byte) ([]byte, error) {
	cipher, err := crypto.GetEtype(l.key.KeyType)
	if err != nil {
		return nil, err
	}
	if len(token) <= headerSize {
		return nil, errForged
	}
	extra, body := binary.BigEndian.Uint16(token[extraAt:]), token[headerSize:]
	rotation := int(binary.BigEndian.Uint16(token[rotationAt:])) % len(body)
	body = slices.Concat(body[rotation:], body[:rotation])

	// What is signed or sealed includes the header, so the one to expect stands in for the one that came.
	sequence, size := l.received, len(body)-int(extra)
	l.received++
	if !l.Seal {
		if size < 0 || !cipher.VerifyChecksum(l.key.KeyValue, slices.Concat(body[:size], l.header(l.in, 0, sequence)), body[size:], l.in.usage) {
			return nil, errForged
		}
		return body[:size], nil
	}
	plain, err := decrypt(l.key, body, l.in.usage)
	padded, inOrder := bytes.CutSuffix(plain, l.header(l.in, extra, sequence))
	if err != nil || !inOrder || len(padded) < int(extra) {
		return nil, errForged
	}
	return padded[:len(padded)-int(extra)], nil
}

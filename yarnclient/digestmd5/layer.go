package digestmd5

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"crypto/hmac"
	"crypto/md5"
	"encoding/binary"
	"errors"
	"slices"
)

const (
	// cipherName is the one that every JDK offers and prefers.
	cipherName  = "3des"
	macSize     = 10
	trailerSize = 6
)

var errForged = errors.New("DIGEST-MD5: a message is damaged or out of order")

// Layer signs, and under Privacy encrypts, the messages of one connection, in order.
type Layer struct{ out, in direction }

type direction struct {
	signingKey []byte
	// cipher is nil under Integrity. Its chain runs on from message to message.
	cipher   cipher.BlockMode
	sequence uint32
}

func newLayer(e exchange, out, in string) *Layer {
	return &Layer{newDirection(e, out, cipher.NewCBCEncrypter), newDirection(e, in, cipher.NewCBCDecrypter)}
}

func newDirection(e exchange, way string, mode func(cipher.Block, []byte) cipher.BlockMode) direction {
	session := e.sessionKey()
	signing := md5.Sum(append(session[:], "Digest session key to "+way+" signing key magic constant"...))
	d := direction{signingKey: signing[:]}
	if e.qop == Privacy {
		sealing := md5.Sum(append(session[:], "Digest H(A1) to "+way+" sealing key magic constant"...))
		first, second := desKey(sealing[:7]), desKey(sealing[7:14])
		block, _ := des.NewTripleDESCipher(slices.Concat(first, second, first)) // the size is right
		d.cipher = mode(block, sealing[8:])
	}
	return d
}

// desKey spreads 56 bits over 8 bytes. DES ignores the low bit of each.
func desKey(seven []byte) []byte {
	bits := binary.BigEndian.Uint64(append([]byte{0}, seven...))
	key := make([]byte, 8)
	for i := range key {
		key[i] = byte(bits>>(49-7*i)) << 1
	}
	return key
}

// sign returns the next message's MAC, and the trailer that follows it in clear.
func (d *direction) sign(message []byte) (mac, trailer []byte) {
	trailer = binary.BigEndian.AppendUint32([]byte{0, 1}, d.sequence)
	d.sequence++
	hash := hmac.New(md5.New, d.signingKey)
	hash.Write(trailer[2:])
	hash.Write(message)
	return hash.Sum(nil)[:macSize], trailer
}

// Wrap protects the next message to the peer. It never fails.
func (l *Layer) Wrap(message []byte) ([]byte, error) {
	mac, trailer := l.out.sign(message)
	if l.out.cipher == nil {
		return slices.Concat(message, mac, trailer), nil
	}
	padding := des.BlockSize - (len(message)+macSize)%des.BlockSize
	body := slices.Concat(message, bytes.Repeat([]byte{byte(padding)}, padding), mac)
	l.out.cipher.CryptBlocks(body, body)
	return append(body, trailer...), nil
}

// Unwrap checks and opens the next message from the peer.
func (l *Layer) Unwrap(token []byte) ([]byte, error) {
	size := len(token) - trailerSize
	if size < macSize || l.in.cipher != nil && size%des.BlockSize != 0 {
		return nil, errForged
	}
	body, end, padded := bytes.Clone(token[:size]), size-macSize, true
	if l.in.cipher != nil {
		l.in.cipher.CryptBlocks(body, body)
		padding := min(int(body[end-1]), end)
		padded = padding > 0 && bytes.Equal(body[end-padding:end], bytes.Repeat([]byte{byte(padding)}, padding))
		end -= padding
	}
	mac, trailer := l.in.sign(body[:end])
	if !hmac.Equal(mac, body[size-macSize:]) || !bytes.Equal(trailer, token[size:]) || !padded {
		return nil, errForged
	}
	return body[:end], nil
}

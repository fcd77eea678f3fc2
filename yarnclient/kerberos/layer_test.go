package kerberos

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/jcmturner/gofork/encoding/asn1"
	"github.com/jcmturner/gokrb5/v8/asn1tools"
	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/asnAppTag"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/msgtype"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
	"pgregory.net/rapid"
)

func keyOf(kind int32, fill byte) types.EncryptionKey {
	size := 32
	if kind == etypeID.AES128_CTS_HMAC_SHA1_96 || kind == etypeID.AES128_CTS_HMAC_SHA256_128 {
		size = 16
	}
	return types.EncryptionKey{KeyType: kind, KeyValue: bytes.Repeat([]byte{fill}, size)}
}

func layers(kind int32, seal bool) (client, server *Layer) {
	return &Layer{Seal: seal, key: keyOf(kind, 1), out: initiator, in: acceptor}, &Layer{Seal: seal, key: keyOf(kind, 1), out: acceptor, in: initiator}
}

func TestLayerTakesOnlyTheServersNextMessage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seal := rapid.Bool().Draw(t, "seal")
		client, server := layers(rapid.SampledFrom(aesTypes).Draw(t, "type"), seal)
		message := rapid.SliceOf(rapid.Byte()).Draw(t, "message")
		token, err := server.Wrap(message)
		if err != nil || len(message) > 16 && bytes.Contains(token, message) == seal {
			t.Fatalf("sent %q, %v", token, err)
		}
		// A sender may rotate what follows the header.
		by := rapid.IntRange(0, len(token)-headerSize).Draw(t, "rotation")
		token = slices.Concat(token[:headerSize], token[len(token)-by:], token[headerSize:len(token)-by])
		binary.BigEndian.PutUint16(token[rotationAt:], uint16(by))
		if opened, err := client.Unwrap(token); err != nil || !bytes.Equal(opened, message) {
			t.Fatalf("got %q, %v", opened, err)
		}

		switch rapid.SampledFrom([]string{"replayed", "changed", "reflected", "at another level"}).Draw(t, "fault") {
		case "changed":
			token, _ = server.Wrap(message)
			token[rapid.IntRange(headerSize, len(token)-1).Draw(t, "at")] ^= 1
		case "reflected":
			client.sent = client.received
			token, _ = client.Wrap(message)
		case "at another level":
			server.Seal = !seal
			token, _ = server.Wrap(message)
		}
		if opened, err := client.Unwrap(token); err == nil {
			t.Fatalf("took %q", opened)
		}
	})
}

func FuzzUnwrap(f *testing.F) {
	f.Add(make([]byte, 50))
	f.Fuzz(func(t *testing.T, token []byte) {
		for _, seal := range []bool{false, true} {
			client, _ := layers(aesTypes[0], seal)
			if opened, err := client.Unwrap(token); err == nil {
				t.Fatalf("took %q from someone without the key", opened)
			}
		}
	})
}

var handshake = Handshake{sessionKey: keyOf(aesTypes[0], 1), authenticator: types.Authenticator{CTime: time.Unix(1e9, 0).UTC(), Cusec: 7}}

// answer is what a server that holds key says to a request made at that microsecond.
func answer(t testing.TB, key types.EncryptionKey, microsecond int) []byte {
	encode := func(value any) []byte {
		data, err := asn1.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	proof := encode(messages.EncAPRepPart{CTime: handshake.authenticator.CTime, Cusec: microsecond, Subkey: keyOf(aesTypes[1], 9), SequenceNumber: 5})
	sealed, err := crypto.GetEncryptedData(asn1tools.AddASNAppTag(proof, asnAppTag.EncAPRepPart), key, keyusage.AP_REP_ENCPART, 0)
	if err != nil {
		t.Fatal(err)
	}
	reply := asn1tools.AddASNAppTag(encode(messages.APRep{PVNO: 5, MsgType: msgtype.KRB_AP_REP, EncPart: sealed}), asnAppTag.APREP)
	return asn1tools.AddASNAppTag(slices.Concat(encode(gssapi.OIDKRB5.OID()), []byte{2, 0}, reply), 0)
}

func TestServerMustProveItself(t *testing.T) {
	layer, err := handshake.Finish(answer(t, handshake.sessionKey, 7))
	if err != nil || layer.received != 5 || layer.key.KeyType != aesTypes[1] || layer.keyFlag != flagAcceptorKey {
		t.Fatalf("got %+v, %v", layer, err)
	}
	if _, err := handshake.Finish(answer(t, handshake.sessionKey, 8)); err == nil {
		t.Error("took the answer to another request")
	}
	if _, err := handshake.Finish(answer(t, keyOf(aesTypes[0], 2), 7)); err == nil {
		t.Error("took an answer under another key")
	}
}

func FuzzFinish(f *testing.F) {
	f.Add(answer(f, keyOf(aesTypes[0], 2), 7))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := handshake.Finish(data); err == nil {
			t.Fatal("trusted a server without the key")
		}
	})
}

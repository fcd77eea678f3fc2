package digestmd5

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func layers(qop QOP) (client, server *Layer) {
	c := Client{exchange: exchange{password: "secret", qop: qop}}
	return c.Layer(), newLayer(c.exchange, "server-to-client", "client-to-server")
}

func TestLayerTakesOnlyTheNextMessageUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		qop := rapid.SampledFrom([]QOP{Integrity, Privacy}).Draw(t, "qop")
		client, server := layers(qop)
		var token []byte
		for _, message := range rapid.SliceOfN(rapid.SliceOf(rapid.Byte()), 1, 4).Draw(t, "messages") {
			token, _ = server.Wrap(message)
			if opened, err := client.Unwrap(token); err != nil || !bytes.Equal(opened, message) {
				t.Fatalf("got %q, %v", opened, err)
			}
			if len(message) > 8 && bytes.Contains(token, message) != (qop == Integrity) {
				t.Fatalf("%s sends %q", qop, token)
			}
		}
		if !rapid.Bool().Draw(t, "replay") {
			token, _ = server.Wrap([]byte("next"))
			token[rapid.IntRange(0, len(token)-1).Draw(t, "at")] ^= 1
		}
		if opened, err := client.Unwrap(token); err == nil {
			t.Fatalf("took %q", opened)
		}
	})
}

func FuzzUnwrap(f *testing.F) {
	f.Add(make([]byte, 22))
	f.Fuzz(func(t *testing.T, token []byte) {
		for _, qop := range []QOP{Integrity, Privacy} {
			client, _ := layers(qop)
			if opened, err := client.Unwrap(token); err == nil {
				t.Fatalf("took %q from someone without the key", opened)
			}
		}
	})
}

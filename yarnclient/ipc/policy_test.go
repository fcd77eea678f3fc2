package ipc

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/credentials"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/hadoopconf"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/kerberos"
)

func policyOf(t *testing.T, conf map[string]string) Policy {
	policy, err := NewPolicy(hadoopconf.FromMap(conf), "key")
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

type scripted struct {
	io.Reader
	io.Writer
}

func TestLoginNeverSettlesForLess(t *testing.T) {
	policy := policyOf(t, map[string]string{"hadoop.security.authentication": "Kerberos", "hadoop.rpc.protection": "privacy, integrity"})
	token := Identity{Token: &credentials.Token{}}
	for _, c := range []struct {
		as         Identity
		replies    []byte
		sent, says string
	}{
		{as: Identity{User: "ann"}, says: "a Kerberos login or a token is needed"},
		{as: Identity{Kerberos: &kerberos.Login{}}, replies: saslFrame(&pb.Sasl{}), says: "offers the logins []"},
		{as: token, replies: offering("TOKEN", "DIGEST-MD5", "auth"), says: "asks for integrity"},
		{as: token, replies: offering("TOKEN", "DIGEST-MD5", `"auth,auth-int"`), sent: "qop=auth-int"},
		{as: token, replies: offering("TOKEN", "DIGEST-MD5", `"auth,auth-conf,auth-int",cipher="rc4,3des"`), sent: "qop=auth-conf"},
	} {
		var sent strings.Builder
		_, err := Login(t.Context(), scripted{bytes.NewReader(c.replies), &sent}, Config{Policy: policy, Identity: func() Identity { return c.as }})
		if err == nil || !strings.Contains(err.Error(), c.says) || !strings.Contains(sent.String(), c.sent) {
			t.Errorf("got %v after sending %q, want %q and %q", err, &sent, c.says, c.sent)
		}
	}
}

func TestUnknownSettingsAreRefused(t *testing.T) {
	for _, key := range []string{"hadoop.security.authentication", "hadoop.rpc.protection"} {
		if _, err := NewPolicy(hadoopconf.FromMap(map[string]string{key: "most"}), ""); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

func TestServerPrincipal(t *testing.T) {
	for _, c := range []struct {
		key, value string
		taken      bool
	}{
		{"key", "rm/localhost@R", true},
		{"key", "rm/_HOST@R", true},
		{"key", "rm/_HOST", true},
		{"key", "rm/_HOST@OTHER", false},
		{"key", "nn/_HOST@R", false},
		{"key", "", false},
		{"key.pattern", "{nn,rm}/*@R", true},
		{"key.pattern", "rm/local.ost@R", false},
	} {
		err := policyOf(t, map[string]string{c.key: c.value}).checkServer(t.Context(), "127.0.0.1:8032", "rm/localhost@R")
		if (err == nil) != c.taken {
			t.Errorf("%s=%s: got %v", c.key, c.value, err)
		}
	}
}

type transparent struct{}

func (transparent) Wrap(message []byte) ([]byte, error) { return message, nil }
func (transparent) Unwrap(token []byte) ([]byte, error) { return token, nil }

func readProtected(wire []byte) ([]byte, error) {
	return io.ReadAll(&protected{conn: scripted{Reader: bytes.NewReader(wire)}, layer: transparent{}})
}

func wrapped(text string) []byte {
	return saslFrame(&pb.Sasl{State: pb.Sasl_WRAP, Token: []byte(text)})
}

func TestProtectedStreamTakesOnlyWrappedData(t *testing.T) {
	data, err := readProtected(slices.Concat(wrapped("ab"), wrapped(""), wrapped("c"), saslFrame(&pb.Sasl{Token: []byte("d")})))
	if string(data) != "abc" || !strings.Contains(err.Error(), "on a protected connection") {
		t.Errorf("got %q, %v", data, err)
	}
}

func FuzzProtected(f *testing.F) {
	f.Add(slices.Concat(wrapped("ab"), wrapped("c")))
	f.Fuzz(func(t *testing.T, wire []byte) {
		if data, err := readProtected(wire); err == nil || len(data) > len(wire) {
			t.Fatalf("got %q, %v", data, err)
		}
	})
}

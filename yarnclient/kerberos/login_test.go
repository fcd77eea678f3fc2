package kerberos

import (
	"encoding/binary"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/keytab"
)

func write(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// cacheUntil is a ticket cache of version 3 with one ticket, whose own bytes are empty.
func cacheUntil(end time.Time) []byte {
	number := func(n int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n)) }
	principal := func(realm string, parts ...string) []byte {
		out := append(number(1), number(len(parts))...)
		for _, text := range append([]string{realm}, parts...) {
			out = slices.Concat(out, number(len(text)), []byte(text))
		}
		return out
	}
	ann := principal("R", "ann")
	return slices.Concat([]byte{5, 3}, ann, ann, principal("R", "krbtgt", "R"), make([]byte, 16), number(int(end.Unix())), make([]byte, 25))
}

func TestUnusableCachesAreExplained(t *testing.T) {
	live := cacheUntil(time.Now().Add(time.Hour))
	if _, err := readCache("FILE:"+write(t, live), time.Now()); err != nil {
		t.Fatal(err)
	}
	t.Setenv(KeytabVariable, "")
	for want, name := range map[string]string{
		"names a KEYRING cache": "KEYRING:persistent:1000",
		"names a KCM cache":     "KCM:",
		"no ticket cache":       filepath.Join(t.TempDir(), "a:b"),
		"is not a ticket cache": write(t, live[:30]),
		"expired at":            write(t, cacheUntil(time.Now().Add(-time.Minute))),
		"over the limit":        write(t, make([]byte, maxFile+1)),
	} {
		t.Setenv("KRB5CCNAME", name)
		if _, err := FromEnvironment(); !errors.Is(err, ErrNoLogin) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "kinit") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func twoUsers(t *testing.T) []byte {
	keys := keytab.New()
	err := errors.Join(keys.AddEntry("ann", "R", "a", time.Now(), 1, aesTypes[0]), keys.AddEntry("bob/host", "R", "b", time.Now(), 1, aesTypes[0]))
	data, marshalErr := keys.Marshal()
	if err != nil || marshalErr != nil {
		t.Fatal(err, marshalErr)
	}
	return data
}

func TestReadKeytabTakesOnePrincipal(t *testing.T) {
	t.Setenv("KRB5_CONFIG", write(t, []byte("\ufeff[libdefaults]\r\n default_realm = R\r\n")))
	data := twoUsers(t)
	path := write(t, data)
	for asked, want := range map[string]string{"": "ann@R", "bob/host": "bob/host@R", "ann@R": "ann@R"} {
		k, err := ReadKeytab(path, asked)
		if err != nil || k.Principal != want || strings.Contains(string(k.Keys), "ann") == strings.Contains(string(k.Keys), "bob") {
			t.Fatalf("%q: got %q, %v", asked, k.Principal, err)
		}
		if login, err := k.Login(); err != nil || login.Principal() != want || login.ShortName("DEFAULT RULE:[1:x]") != want[:3] {
			t.Errorf("%q: got %v, %v", asked, login, err)
		}
	}
	if _, err := ReadKeytab(path, "bob"); err == nil || !strings.Contains(err.Error(), "only of ann@R, bob/host@R") {
		t.Errorf("got %v", err)
	}
	cut := write(t, data[:len(data)-9])
	if _, err := ReadKeytab(cut, ""); err == nil || err.Error() != cut+" is not a keytab, or holds no key" {
		t.Errorf("got %v", err)
	}
}

func TestSilentKDCIsToldApart(t *testing.T) {
	kdc, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer kdc.Close()
	go func() {
		for conn, err := kdc.Accept(); err == nil; conn, err = kdc.Accept() {
			conn.Close()
		}
	}()
	conf := "[libdefaults]\nudp_preference_limit = 1\n[realms]\nR = {\nkdc = " + kdc.Addr().String() + "\n}\n"
	login, err := Keytab{"ann@R", twoUsers(t), []byte(conf)}.Login()
	if err == nil {
		_, err = login.Initiate("hdfs/host")
	}
	if !errors.Is(err, ErrNoKDC) {
		t.Errorf("got %v", err)
	}
}

func TestShortName(t *testing.T) {
	const rules = `RULE:[2:$1@$0](nn@.*HOME)s/.*/hdfs/
		RULE:[1:$1@$0](.*@CORP\.COM)s/@.*///L
		RULE:[1:$1@$0](.*@DOTS)s/[.@]/_/g
		RULE:[2:$1/$2](.*/admin)s/(.*).admin/$1_root/
		DEFAULT
		RULE:[1:guest]`
	for principal, want := range map[string]string{
		"nn/host@HOME": "hdfs", "Ann@CORP.COM": "ann", "a.b@DOTS": "a_b_DOTS", "ann/admin@HOME": "ann_root",
		"Ann@HOME": "Ann", "bob/host@HOME": "bob", "eve@ELSEWHERE": "guest",
	} {
		if got := shortName(principal, "HOME", rules); got != want {
			t.Errorf("%s is %q, want %q", principal, got, want)
		}
	}
}

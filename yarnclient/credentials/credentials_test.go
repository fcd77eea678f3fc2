package credentials

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

var (
	long   = strings.Repeat("x", 300)
	sample = Credentials{
		Tokens:  map[string]Token{"a": {Identifier: []byte("id"), Password: []byte("pw"), Kind: "K", Service: "s"}},
		Secrets: map[string][]byte{"b": []byte(long)},
	}
	writable = "HDTS\x00\x01\x01a\x02id\x02pw\x01K\x01s\x01\x01b\x8e\x01\x2c" + long
	protobuf = "HDTS\x01\xca\x02" + "\x0a\x13\x0a\x01a\x12\x0e\x0a\x02id\x12\x02pw\x1a\x01K\x22\x01s" + "\x12\xb2\x02\x0a\x01b\x1a\xac\x02" + long
)

func TestBothFormats(t *testing.T) {
	for _, file := range []string{writable, protobuf} {
		path := filepath.Join(t.TempDir(), "tokens")
		if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := ReadFile(path)
		if diff := cmp.Diff(sample, got); err != nil || diff != "" {
			t.Errorf("format %d: %v\n%s", file[4], err, diff)
		}
		for size := range len(file) {
			if _, err := Parse([]byte(file[:size])); err == nil {
				t.Errorf("format %d: the first %d bytes were accepted", file[4], size)
			}
		}
	}
	if got := string(sample.Marshal()); got != writable {
		t.Errorf("Marshal = %q", got)
	}
}

func TestParseRefuses(t *testing.T) {
	for file, want := range map[string]string{
		"<configuration/>":                      "not a Hadoop token file",
		"HDTS\x02":                              "format 2",
		"HDTS\x00\xff":                          "negative",
		"HDTS\x00\x8c\xff\xff\xff\xff":          "cut short",
		writable + strings.Repeat(" ", maxSize): "over the limit",
	} {
		if _, err := Parse([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", file, err, want)
		}
	}
}

func TestSelectingByKind(t *testing.T) {
	all := Credentials{Tokens: map[string]Token{"": {Kind: KindAMRM}, "hdfs": {Kind: "HDFS"}}, Secrets: sample.Secrets}
	rest := all.Without(KindAMRM)
	if _, found := rest.OfKind(KindAMRM); found || len(rest.Tokens) != 1 || len(rest.Secrets) != 1 {
		t.Errorf("Without left %v", rest.Tokens)
	}
	if token, found := all.OfKind(KindAMRM); !found || token.Kind != KindAMRM {
		t.Error("Without changed its receiver")
	}
}

func TestPrintingATokenHidesItsPassword(t *testing.T) {
	if got := fmt.Sprintf("%+v", sample.Tokens); got != `map[a:K token for "s"]` {
		t.Error(got)
	}
}

func roundTrip(t interface{ Fatal(...any) }, c Credentials) {
	again, err := Parse(c.Marshal())
	if diff := cmp.Diff(c, again, cmp.Comparer(bytes.Equal)); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := rapid.Make[Credentials]().Draw(t, "credentials")
		size := rapid.SampledFrom([]int{127, 128, 255, 256, 65535, 65536}).Draw(t, "size")
		c.Secrets["sized"] = bytes.Repeat([]byte{1}, size)
		roundTrip(t, c)
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(writable))
	f.Add([]byte(protobuf))
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := Parse(data); err == nil {
			roundTrip(t, c)
		}
	})
}

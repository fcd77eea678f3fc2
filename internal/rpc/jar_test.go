//go:build services

package rpc

import (
	"bytes"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stock/stocktest"
)

func loginConf(t *testing.T, secret string) string {
	path := filepath.Join(t.TempDir(), "login file.conf")
	if err := os.WriteFile(path, JAAS(secret), 0o600); err != nil {
		t.Fatal(err)
	}
	return string(Conf(path).JSON())
}

func TestTheStockClient(t *testing.T) {
	chunk := make([]byte, 8_192_000)
	for i := range chunk {
		chunk[i] = byte(i % 251)
	}
	stocktest.EachJDK(t, func(t *testing.T, jdk string) {
		bothTransports(t, func(t *testing.T, s testServer) {
			confs := []string{"{}"}
			want := []string{
				"NotAliveException(msg:gone is not alive [])",
				"shade.storm.org.apache.thrift.TApplicationException: Internal error processing killTopology: not the leader",
				"2.2.1",
			}
			if s.secret != "" {
				confs = []string{loginConf(t, s.secret), loginConf(t, "wrong")}
				want = append(want, "refused: Peer indicated failure: DIGEST-MD5: wrong user name or password")
			}
			host, port, _ := net.SplitHostPort(s.addr)
			if diff := cmp.Diff(want, stocktest.Java(t, jdk, "StockClient", confs, host, port)); diff != "" {
				t.Fatalf("(-want +got):\n%s\n%s", diff, s.stop())
			}
			if !bytes.Equal(<-s.chunks, chunk) {
				t.Error("the chunk arrived changed")
			}
		})
	})
}

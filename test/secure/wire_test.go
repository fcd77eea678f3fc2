//go:build services

package secure

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net"
	"sync"
	"testing"

	"github.com/colinmarc/hdfs/v2"
	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"

	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/ipc"
)

const (
	nameNode   = "127.0.0.1:8020"
	markedPath = "/a-path-to-look-for"
)

// showsPath has ask look markedPath up through a relay to the NameNode, and
// reports whether the relay could read it.
func showsPath(t *testing.T, ask func(address string) error) bool {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Check(t, err)
	server, err := net.Dial("tcp", nameNode)
	harness.Check(t, err)
	var requests, replies bytes.Buffer
	var relay sync.WaitGroup
	relay.Go(func() {
		defer server.Close()
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			relay.Go(func() { _, _ = io.Copy(conn, io.TeeReader(server, &replies)) })
			_, _ = io.Copy(server, io.TeeReader(conn, &requests))
		}
	})
	err = ask(listener.Addr().String())
	listener.Close()
	if !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("the NameNode's answer is %v", err)
	}
	relay.Wait()
	return bytes.Contains(append(requests.Bytes(), replies.Bytes()...), []byte(markedPath))
}

// expectPath checks, for both kinds of login, whether a path can be read on the wire.
func (r realm) expectPath(t *testing.T, shown bool) {
	for name, as := range map[string]ipc.Identity{"Kerberos": r.alice, "token": r.token(t)} {
		ask := func(address string) error { return stat(r.with("fs.defaultFS", "hdfs://"+address), as, markedPath) }
		if showsPath(t, ask) != shown {
			t.Errorf("with a %s login, the path is in clear: %v", name, !shown)
		}
	}
}

func (r realm) testPrivacy(t *testing.T) {
	r.expectPath(t, false)

	// The control is the HDFS library's own login, which is why it is not used.
	keys, keysErr := keytab.Load(r.Keytab())
	conf, confErr := config.Load(r.Krb5Conf())
	harness.Check(t, errors.Join(keysErr, confErr))
	login := client.NewWithKeytab("alice", "SANDBOX.TEST", keys, conf, client.DisablePAFXFAST(true))
	shown := showsPath(t, func(address string) error {
		files, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{address}, KerberosClient: login, KerberosServicePrincipleName: "hdfs/localhost"})
		if err != nil {
			return err
		}
		defer files.Close()
		_, err = files.Stat(markedPath)
		return err
	})
	if !shown {
		t.Error("the control does not show the path")
	}
	token := r.token(t).Token
	_, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{nameNode}, Token: &hdfs.Token{Identifier: token.Identifier, Password: token.Password, Kind: token.Kind}})
	refuses(t, err, "SASL handshake")
}

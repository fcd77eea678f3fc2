//go:build services

package digestmd5

import (
	"encoding/base64"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"
)

// jdkPeer is a running testdata/Peer.java.
type jdkPeer struct {
	t   *testing.T
	in  io.Writer
	out io.Reader
}

func startJDK(t *testing.T, role string, login *Client) jdkPeer {
	cmd := exec.CommandContext(t.Context(), "java", "testdata/Peer.java", role)
	cmd.Stderr = t.Output()
	peer := jdkPeer{t: t}
	var err error
	peer.in, err = cmd.StdinPipe()
	peer.check(err)
	peer.out, err = cmd.StdoutPipe()
	peer.check(err)
	peer.check(cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	peer.send([]byte(login.Username), nil)
	peer.send([]byte(login.Password), nil)
	return peer
}

func (p jdkPeer) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p jdkPeer) send(message []byte, err error) {
	p.t.Helper()
	p.check(err)
	_, err = fmt.Fprintln(p.in, base64.StdEncoding.EncodeToString(message))
	p.check(err)
}

func (p jdkPeer) receive() []byte {
	p.t.Helper()
	var line string
	_, err := fmt.Fscanln(p.out, &line)
	p.check(err)
	message, err := base64.StdEncoding.DecodeString(line)
	p.check(err)
	return message
}

func TestAgainstJDK(t *testing.T) {
	// One name fits ISO 8859-1 and the password does not: they are hashed differently.
	client, server := pair(`zoë "z"`, "pass:密码")
	t.Run("as server", func(t *testing.T) {
		jdk := startJDK(t, "server", client)
		jdk.send(client.Respond(jdk.receive()))
		jdk.check(client.Verify(jdk.receive()))
	})
	for _, qop := range []QOP{Integrity, Privacy} {
		t.Run(string(qop), func(t *testing.T) {
			client := Client{Username: "ann", Password: "secret", Service: "svc", Host: "anywhere", QOP: qop}
			jdk := startJDK(t, "server", &client)
			jdk.send(client.Respond(jdk.receive()))
			jdk.check(client.Verify(jdk.receive()))
			layer := client.Layer()
			for size := 1; size < 20; size++ {
				message := strings.Repeat("x", size)
				jdk.send(layer.Wrap([]byte(message)))
				if echo, err := layer.Unwrap(jdk.receive()); string(echo) != message {
					t.Fatalf("%q came back as %q, %v", message, echo, err)
				}
			}
		})
	}
	t.Run("as client", func(t *testing.T) {
		jdk := startJDK(t, "client", client)
		jdk.send(server.Challenge(), nil)
		jdk.send(server.Verify(jdk.receive()))
		if complete := string(jdk.receive()); complete != "true" {
			t.Errorf("isComplete = %s", complete)
		}
	})
}

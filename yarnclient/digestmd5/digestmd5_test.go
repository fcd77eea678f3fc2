package digestmd5

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func pair(user, password string) (*Client, *Server) {
	return &Client{Username: user, Password: password, Service: "svc", Host: "anywhere"},
		&Server{Realm: "realm", Service: "svc", Password: func(name string) (string, bool) {
			if name != user {
				return "", false
			}
			return password, true
		}}
}

// The values are those of the example in section 4 of RFC 2831.
func TestKnownAnswer(t *testing.T) {
	client := Client{Username: "chris", Password: "secret", Service: "imap", Host: "elwood.innosoft.com"}
	response, err := client.respond(
		[]byte(`realm="elwood.innosoft.com",nonce="OA6MG9tEQGm2hh",qop="auth",algorithm=md5-sess,charset=utf-8`), "OA6MHXh6VqTrRk")
	if err != nil || !strings.Contains(string(response), "response=d388dad90d4bbd760a152321f2143af7") {
		t.Fatalf("response = %s, %v", response, err)
	}
	if err := client.Verify([]byte("rspauth=ea40f60335c427b5527b84dbabcdfffd")); err != nil {
		t.Error(err)
	}
	if err := client.Verify([]byte("rspauth=ea40f60335c427b5527b84dbabcdfffe")); !errors.Is(err, ErrRejected) {
		t.Errorf("wrong proof: %v", err)
	}
}

func TestAnyCredentialsLogInOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		client, server := pair(rapid.StringN(0, 100, -1).Draw(t, "user"), rapid.String().Draw(t, "password"))
		response, err := client.Respond(server.Challenge())
		if err != nil {
			t.Fatal(err)
		}
		proof, err := server.Verify(response)
		if err != nil || client.Verify(proof) != nil || server.User() != client.Username {
			t.Fatalf("login as %q failed: %v", server.User(), err)
		}
		if _, err := server.Verify(response); err == nil {
			t.Fatal("a response was accepted twice")
		}
		server.Challenge()
		if _, err := server.Verify(response); err == nil {
			t.Fatal("a response was accepted for another challenge")
		}
	})
}

func TestServerRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		client      Client
		old, edited string
		want        string
	}{
		"wrong password": {client: Client{Username: "u", Password: "x", Service: "svc"}, want: "wrong user name or password"},
		"unknown user":   {client: Client{Username: "x", Service: "svc"}, want: "wrong user name or password"},
		"other service":  {client: Client{Username: "u", Password: "p", Service: "x"}, want: `for service "x"`},
		"privacy":        {old: "qop=auth", edited: "qop=auth-conf", want: "different protection"},
		"other identity": {old: "qop=auth", edited: "authzid=root", want: "may not act as"},
		"repeated":       {old: "qop=auth", edited: "username=root", want: "appears twice"},
		"open quote":     {old: "qop=auth", edited: `qop="auth`, want: "malformed"},
		"too long":       {old: "qop=auth", edited: strings.Repeat(",", maxMessage), want: "over the limit"},
	} {
		t.Run(name, func(t *testing.T) {
			client, server := pair("u", "p")
			if c.client.Username != "" {
				client = &c.client
			}
			response, err := client.Respond(server.Challenge())
			if err != nil {
				t.Fatal(err)
			}
			_, err = server.Verify([]byte(strings.Replace(string(response), c.old, c.edited, 1)))
			if err == nil || !strings.Contains(err.Error(), c.want) || server.User() != "" {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestClientNeedsPlainAuthOnOffer(t *testing.T) {
	for qop, want := range map[string]error{"auth-conf, auth": nil, "auth-int,auth-conf": ErrProtection} {
		_, err := new(Client).Respond([]byte(`nonce="n",algorithm=md5-sess,qop=` + quote(qop)))
		if !errors.Is(err, want) {
			t.Errorf("qop %s: got %v, want %v", qop, err, want)
		}
	}
}

func TestClientTrustsNoProofBeforeResponding(t *testing.T) {
	if new(Client).Verify(nil) == nil {
		t.Error("an empty proof was accepted")
	}
}

func FuzzMessages(f *testing.F) {
	f.Add([]byte(`realm="a\"b",realm=c, nonce="n",qop="auth",charset=utf-8,algorithm=md5-sess`))
	f.Add([]byte(`username="u",nonce="n",nc=00000001,cnonce="c",digest-uri="svc/h",response=00`))
	f.Fuzz(func(t *testing.T, message []byte) {
		client, server := pair("u", "p")
		server.nonce = "n"
		if _, err := server.Verify(message); err == nil {
			t.Fatal("logged in without the password")
		}
		response, err := client.Respond(message)
		if err != nil || len(response) > maxMessage {
			return
		}
		offer, _ := parse(message)
		if answer, err := parse(response); err != nil || answer["nonce"] != offer["nonce"] {
			t.Fatalf("response %q does not echo the nonce: %v", response, err)
		}
	})
}

package rpc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/digestmd5"
)

const (
	// User is the name under which every client logs in.
	User = "jstorm"
	// MaxLoginMessageSize is the limit that RFC 2831 sets on a response.
	MaxLoginMessageSize = 4096
	// LoginTimeout is how long either side waits for a login to finish. It
	// allows for a JVM that loads its SASL classes on a busy machine.
	LoginTimeout = 30 * time.Second

	saslService = "storm_thrift_server"
)

// The status that precedes each message of Thrift's SASL negotiation.
const (
	saslStart byte = 1 + iota
	saslOK
	saslBad
	saslError
	saslComplete
)

// ErrLoginRefused means that the two sides do not have the same secret.
var ErrLoginRefused = errors.New("login refused")

// JAAS returns the login file with which stock clients and workers log in.
// Java expands ${...} in it and has no escape for that, so the secret must not hold "${".
func JAAS(secret string) []byte {
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(secret)
	return fmt.Appendf(nil, `StormClient {
  org.apache.zookeeper.server.auth.DigestLoginModule required
  username="%s"
  password="%s";
};
`, User, quoted)
}

// Conf returns the keys that make stock clients and workers log in with the JAAS file at jaasPath.
func Conf(jaasPath string) stock.Conf {
	// The stock DRPC server has no login, and its clients would follow the first key.
	const plain = "backtype.storm.security.auth.SimpleTransportPlugin"
	return stock.Conf{
		"storm.thrift.transport":            "backtype.storm.security.auth.digest.DigestSaslTransportPlugin",
		"java.security.auth.login.config":   jaasPath,
		"drpc.thrift.transport":             plain,
		"drpc.invocations.thrift.transport": plain,
	}
}

// acceptLogin is the server's side of a login.
func (w *wire) acceptLogin(secret string) error {
	proof, err := w.checkClient(secret)
	if err != nil {
		// The stock client shows this text; the connection closes whether or not it arrives.
		_ = w.sendLogin(loginMessage(saslBad, []byte(err.Error())))
		return err
	}
	return w.sendLogin(loginMessage(saslComplete, proof))
}

func (w *wire) checkClient(secret string) (proof []byte, err error) {
	mechanism, err := w.receiveLogin(saslStart)
	if err != nil {
		return nil, err
	}
	if string(mechanism) != digestmd5.Mechanism {
		return nil, fmt.Errorf("the SASL mechanism must be %s, not %.40q", digestmd5.Mechanism, mechanism)
	}
	if _, err := w.receiveLogin(saslOK); err != nil { // the initial response, which is empty
		return nil, err
	}
	server := digestmd5.Server{
		Realm:    User,
		Service:  saslService,
		Password: func(user string) (string, bool) { return secret, user == User },
	}
	if err := w.sendLogin(loginMessage(saslOK, server.Challenge())); err != nil {
		return nil, err
	}
	response, err := w.receiveLogin(saslOK)
	if err != nil {
		return nil, err
	}
	return server.Verify(response)
}

// login is the client's side.
func (w *wire) login(host, secret string) error {
	if err := w.sendLogin(append(loginMessage(saslStart, []byte(digestmd5.Mechanism)), loginMessage(saslOK, nil)...)); err != nil {
		return err
	}
	challenge, err := w.receiveLogin(saslOK)
	if err != nil {
		return err
	}
	client := digestmd5.Client{Username: User, Password: secret, Service: saslService, Host: host}
	response, err := client.Respond(challenge)
	if err != nil {
		return err
	}
	if err := w.sendLogin(loginMessage(saslOK, response)); err != nil {
		return err
	}
	proof, err := w.receiveLogin(saslComplete)
	if err != nil {
		return err
	}
	if err := client.Verify(proof); err != nil {
		return fmt.Errorf("%w: the server does not know the cluster's secret: %w", ErrLoginRefused, err)
	}
	return nil
}

func loginMessage(status byte, payload []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{status}, uint32(len(payload))), payload...)
}

func (w *wire) sendLogin(messages []byte) error {
	_, err := w.conn.Write(messages)
	return err
}

func (w *wire) receiveLogin(want byte) ([]byte, error) {
	status, err := w.reader.ReadByte()
	if err != nil {
		return nil, closedEarly(err)
	}
	if status != want && status != saslBad && status != saslError {
		return nil, errors.New("the peer does not speak Thrift's SASL login; a stock client needs the files from `jstorm-yarn cluster client-conf`")
	}
	var payload bytes.Buffer
	if err := w.readCounted(&payload, MaxLoginMessageSize); err != nil {
		return nil, err
	}
	if status != want {
		return nil, fmt.Errorf("%w: %.200q", ErrLoginRefused, payload.Bytes())
	}
	return payload.Bytes(), nil
}

package ipc

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/credentials"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/digestmd5"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/kerberos"
)

// A connection opens with "hrpc", the version, a service class and the kind of login.
const (
	simplePreamble = "hrpc\x09\x00\x00"
	saslPreamble   = "hrpc\x09\x00\xdf"
)

// Identity says how to log in: with Token if there is one, else by Kerberos, and
// otherwise as User by Hadoop's simple authentication.
type Identity struct {
	User     string
	Token    *credentials.Token
	Kerberos *kerberos.Login
}

// Check refuses an identity that the policy rules out.
func (p Policy) Check(as Identity) error {
	if p.Secure && as.Token == nil && as.Kerberos == nil {
		return errors.New(`hadoop.security.authentication is "kerberos": a Kerberos login or a token is needed`)
	}
	return nil
}

// Login prepares a fresh connection, and returns the stream on which any IPC
// client can then make the calls of config.Protocol. Deadlines are the caller's to set.
//
// A server refuses a simple login only in its reply to the first call.
func Login(ctx context.Context, conn io.ReadWriter, config Config) (io.ReadWriter, error) {
	as, connection := config.Identity(), &pb.ConnectionContext{Protocol: config.Protocol}
	var protection layer
	err := config.Policy.Check(as)
	switch {
	case err != nil:
	case as.Token != nil:
		protection, err = loginWithToken(conn, *as.Token, config.Policy)
	case as.Kerberos != nil:
		connection.User = &pb.ConnectionContext_User{Effective: as.Kerberos.Principal()}
		protection, err = loginWithKerberos(ctx, conn, as.Kerberos, config)
	default:
		connection.User = &pb.ConnectionContext_User{Effective: as.User}
		err = write(conn, []byte(simplePreamble))
	}
	if err != nil {
		return nil, err
	}
	if protection != nil {
		conn = &protected{conn: conn, layer: protection}
	}
	return conn, send(conn, callHeader(contextCallID, []byte{}, notRetryable), connection)
}

var digestQOPs = []digestmd5.QOP{Authentication: digestmd5.Authentication, Integrity: digestmd5.Integrity, Privacy: digestmd5.Privacy}

func loginWithToken(conn io.ReadWriter, token credentials.Token, policy Policy) (layer, error) {
	offer, err := negotiate(conn, "TOKEN", digestmd5.Mechanism)
	if err != nil {
		return nil, err
	}
	level, err := policy.choose(func(level Protection) bool { return digestmd5.Offers(offer.Challenge, digestQOPs[level]) })
	if err != nil {
		return nil, err
	}
	digest := digestmd5.Client{
		Username: base64.StdEncoding.EncodeToString(token.Identifier),
		Password: base64.StdEncoding.EncodeToString(token.Password),
		Service:  offer.GetProtocol(),
		Host:     offer.GetServerId(),
		QOP:      digestQOPs[level],
	}
	response, err := digest.Respond(offer.Challenge)
	if err != nil {
		return nil, err
	}
	// The server looks for an exact copy of its offer, less the challenge.
	offer.Challenge = nil
	proof, err := step(conn, &pb.Sasl{State: pb.Sasl_INITIATE, Token: response, Offers: []*pb.Sasl_Offer{offer}}, pb.Sasl_SUCCESS)
	if err != nil {
		return nil, err
	}
	if err := digest.Verify(proof); err != nil || level == Authentication {
		return nil, err
	}
	return digest.Layer(), nil
}

func loginWithKerberos(ctx context.Context, conn io.ReadWriter, login *kerberos.Login, config Config) (layer, error) {
	offer, err := negotiate(conn, "KERBEROS", kerberos.Mechanism)
	if err != nil {
		return nil, err
	}
	handshake, err := login.Initiate(offer.GetProtocol() + "/" + offer.GetServerId())
	if err != nil {
		return nil, err
	}
	if err := config.Policy.checkServer(ctx, config.Address, handshake.Server); err != nil {
		return nil, err
	}
	answer, err := step(conn, &pb.Sasl{State: pb.Sasl_INITIATE, Token: handshake.Request, Offers: []*pb.Sasl_Offer{offer}}, pb.Sasl_CHALLENGE)
	if err != nil {
		return nil, err
	}
	protection, err := handshake.Finish(answer)
	if err != nil {
		return nil, err
	}
	level, err := agreeOnLevel(conn, protection, config.Policy)
	if err != nil || level == Authentication {
		return nil, err
	}
	protection.Seal = level == Privacy
	return protection, nil
}

// agreeOnLevel ends a Kerberos login. Each side signs four bytes: a bit for each
// level, and the size of the largest message that it takes (RFC 4752, 3.1).
func agreeOnLevel(conn io.ReadWriter, signed layer, policy Policy) (Protection, error) {
	token, err := step(conn, &pb.Sasl{State: pb.Sasl_RESPONSE, Token: []byte{}}, pb.Sasl_CHALLENGE)
	if err != nil {
		return 0, err
	}
	offer, err := signed.Unwrap(token)
	if err != nil {
		return 0, err
	}
	level, err := policy.choose(func(level Protection) bool { return len(offer) == 4 && offer[0]&(1<<level) != 0 })
	if err != nil {
		return 0, err
	}
	choice := []byte{1 << level, 0, 0, 0}
	if level != Authentication {
		copy(choice[1:], "\xff\xff\xff")
	}
	if token, err = signed.Wrap(choice); err != nil {
		return 0, err
	}
	_, err = step(conn, &pb.Sasl{State: pb.Sasl_RESPONSE, Token: token}, pb.Sasl_SUCCESS)
	return level, err
}

// negotiate finds a login among the server's offers. A server without security
// may propose to go on without one, which is never accepted.
func negotiate(conn io.ReadWriter, method, mechanism string) (*pb.Sasl_Offer, error) {
	if err := write(conn, []byte(saslPreamble)); err != nil {
		return nil, err
	}
	negotiation, err := exchangeSASL(conn, &pb.Sasl{State: pb.Sasl_NEGOTIATE})
	if err != nil {
		return nil, err
	}
	var offered []string
	for _, offer := range negotiation.Offers {
		if offer.Method == method && offer.GetMechanism() == mechanism {
			return offer, nil
		}
		offered = append(offered, offer.Method+"/"+offer.GetMechanism())
	}
	return nil, fmt.Errorf("the server offers the logins %q, and not %s/%s; check that hadoop.security.authentication is as the cluster has it", offered, method, mechanism)
}

// step sends a message, and returns the token of a reply that is in the wanted state.
func step(conn io.ReadWriter, request *pb.Sasl, wanted pb.Sasl_State) ([]byte, error) {
	reply, err := exchangeSASL(conn, request)
	if err == nil && reply.State != wanted {
		err = fmt.Errorf("the login reached SASL state %v in place of %v", reply.State, wanted)
	}
	return reply.GetToken(), err
}

func sendSASL(conn io.Writer, message *pb.Sasl) error {
	return send(conn, callHeader(saslCallID, []byte{}, notRetryable), message)
}

func exchangeSASL(conn io.ReadWriter, request *pb.Sasl) (*pb.Sasl, error) {
	if err := sendSASL(conn, request); err != nil {
		return nil, err
	}
	reply := &pb.Sasl{}
	_, err := receive(conn, saslCallID, reply)
	return reply, err
}

package ipc

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/credentials"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/digestmd5"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
)

// A connection opens with "hrpc", the version, a service class and the kind of login.
const (
	simplePreamble = "hrpc\x09\x00\x00"
	saslPreamble   = "hrpc\x09\x00\xdf"
)

// Identity says how to log in: with Token if there is one, otherwise as User by
// Hadoop's simple authentication.
type Identity struct {
	User  string
	Token *credentials.Token
}

// Login prepares a fresh connection to carry calls of a protocol, which is named
// by its Java interface. It buffers nothing, so any IPC client can take the
// connection over afterwards. Deadlines are the caller's to set.
//
// A server refuses a simple login only in its reply to the first call.
func Login(conn io.ReadWriter, protocol string, as Identity) error {
	connection := &pb.ConnectionContext{Protocol: protocol}
	var err error
	if as.Token != nil {
		err = loginWithToken(conn, *as.Token)
	} else {
		connection.User = &pb.ConnectionContext_User{Effective: as.User}
		err = write(conn, []byte(simplePreamble))
	}
	if err != nil {
		return err
	}
	return send(conn, callHeader(contextCallID, []byte{}, notRetryable), connection)
}

func loginWithToken(conn io.ReadWriter, token credentials.Token) error {
	if err := write(conn, []byte(saslPreamble)); err != nil {
		return err
	}
	negotiation, err := exchangeSASL(conn, &pb.Sasl{State: pb.Sasl_NEGOTIATE})
	if err != nil {
		return err
	}
	offer, err := tokenOffer(negotiation.Offers)
	if err != nil {
		return err
	}
	digest := digestmd5.Client{
		Username: base64.StdEncoding.EncodeToString(token.Identifier),
		Password: base64.StdEncoding.EncodeToString(token.Password),
		Service:  offer.GetProtocol(),
		Host:     offer.GetServerId(),
	}
	response, err := digest.Respond(offer.Challenge)
	if errors.Is(err, digestmd5.ErrProtection) {
		return fmt.Errorf("%w: hadoop.rpc.protection must include authentication", err)
	} else if err != nil {
		return err
	}
	// The server looks for an exact copy of its offer, less the challenge.
	offer.Challenge = nil
	outcome, err := exchangeSASL(conn, &pb.Sasl{State: pb.Sasl_INITIATE, Token: response, Offers: []*pb.Sasl_Offer{offer}})
	if err != nil {
		return err
	}
	if outcome.State != pb.Sasl_SUCCESS {
		return fmt.Errorf("the token login ended in SASL state %v", outcome.State)
	}
	return digest.Verify(outcome.Token)
}

func tokenOffer(offers []*pb.Sasl_Offer) (*pb.Sasl_Offer, error) {
	var offered []string
	for _, offer := range offers {
		if offer.Method == "TOKEN" && offer.GetMechanism() == digestmd5.Mechanism {
			return offer, nil
		}
		offered = append(offered, offer.Method+"/"+offer.GetMechanism())
	}
	return nil, fmt.Errorf("the server offers the logins %q, and only TOKEN/%s is supported", offered, digestmd5.Mechanism)
}

func exchangeSASL(conn io.ReadWriter, request *pb.Sasl) (*pb.Sasl, error) {
	if err := send(conn, callHeader(saslCallID, []byte{}, notRetryable), request); err != nil {
		return nil, err
	}
	reply := &pb.Sasl{}
	_, err := receive(conn, saslCallID, reply)
	return reply, err
}

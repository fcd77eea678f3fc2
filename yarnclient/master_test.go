package yarnclient

import (
	"errors"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/credentials"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/hadoopconf"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/ipctest"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
)

func fakeToken(identifier string) credentials.Token {
	return credentials.Token{Identifier: []byte(identifier), Password: []byte(ipctest.Password)}
}

func openMaster(t *testing.T, conf *hadoopconf.Conf, session MasterSession) *Master {
	master, err := NewMaster(conf, session)
	check(t, err)
	t.Cleanup(func() { master.Close() })
	return master
}

func TestARolledTokenIsUsedFromTheNextConnection(t *testing.T) {
	master := openMaster(t, fakeCluster(t, func(call ipctest.Call) proto.Message {
		var request pb.AllocateRequest
		switch err := call.Decode(&request); {
		case err == nil && request.ResponseId == 7:
			return &pb.AllocateReply{ResponseId: 8, MasterToken: encodeToken(fakeToken("new"))}
		case call.Connection == 1:
			return nil
		case call.User == "new" && request.ResponseId == 8:
			return &pb.AllocateReply{ResponseId: 9}
		}
		return ipctest.Throw("org.apache.hadoop.security.token.SecretManager$InvalidToken", "stale")
	}), MasterSession{Token: fakeToken("old"), ResponseID: 7})
	for range 2 {
		_, err := master.Allocate(t.Context(), AllocateRequest{})
		check(t, err)
	}
	if session := master.Session(); session.ResponseID != 9 || string(session.Token.Identifier) != "new" {
		t.Errorf("session = %+v", session)
	}
}

func TestTheResponseIDRestartsEvenIfRegistersReplyIsLost(t *testing.T) {
	master := openMaster(t, fakeCluster(t, always(ipctest.Throw("ApplicationMasterNotRegisteredException", "restarted"))),
		MasterSession{Token: fakeToken("am"), ResponseID: 7})
	_, err := master.Allocate(t.Context(), AllocateRequest{})
	checkIs(t, err, ErrNotRegistered)
	if id := master.Session().ResponseID; id != 0 {
		t.Errorf("ResponseID = %d", id)
	}
}

func TestBothKindsOfPreemptionAreReported(t *testing.T) {
	victim := func(number int64) []*pb.Preemption_Victim {
		return []*pb.Preemption_Victim{{Id: &pb.ContainerId{Attempt: attemptOf(1, 1, 1), Number: number}}}
	}
	master := openMaster(t, fakeCluster(t, always(&pb.AllocateReply{Preemption: &pb.Preemption{
		Strict: &pb.Preemption_Strict{Victims: victim(2)}, Negotiable: &pb.Preemption_Negotiable{Victims: victim(3)},
	}})), MasterSession{Token: fakeToken("am")})
	reply, err := master.Allocate(t.Context(), AllocateRequest{})
	if !slices.Equal(reply.Preempt, []ContainerID{"container_1_0001_01_000002", "container_1_0001_01_000003"}) {
		t.Errorf("got %v, %v", reply.Preempt, err)
	}
}

func TestASessionIsACopy(t *testing.T) {
	given := MasterSession{Token: fakeToken("am"), NodeTokens: map[string]credentials.Token{"n:1": {}}}
	master := openMaster(t, fakeCluster(t, always(nil)), given)
	clear(given.NodeTokens)
	clear(master.Session().NodeTokens)
	if len(master.Session().NodeTokens) != 1 {
		t.Error("the master shares its node tokens")
	}
}

func TestARefusedNodeTokenDoesNotEndTheAttempt(t *testing.T) {
	node := ipctest.Serve(t, always(&pb.StartReply{}))
	master := openMaster(t, fakeCluster(t, always(nil)),
		MasterSession{Token: fakeToken("am"), NodeTokens: map[string]credentials.Token{node: {Identifier: []byte("stale")}}})
	err := master.Start(t.Context(), Container{Node: node, Token: fakeToken("container")}, LaunchContext{})
	if err == nil || errors.Is(err, ErrAttemptOver) || errors.Is(err, ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

package yarnclient

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/credentials"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/hadoopconf"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/ipc"
)

const masterProtocol = "org.apache.hadoop.yarn.api.ApplicationMasterProtocolPB"

// MasterSession is all that a process needs to act as an attempt's master. It holds secrets.
//
// A new attempt sets Attempt and Token only. To let a restarted process resume,
// save Master.Session after every Register and Allocate. The saved session may
// be one reply behind, in which case YARN repeats that reply and ignores the
// request: so make the first Allocate after resuming an empty one.
type MasterSession struct {
	Attempt AttemptID
	// Token is of kind credentials.KindAMRM.
	Token      credentials.Token
	ResponseID int32
	// NodeTokens are by host:port. YARN sends each one only once.
	NodeTokens map[string]credentials.Token
}

func (s MasterSession) clone() MasterSession {
	nodeTokens := make(map[string]credentials.Token, len(s.NodeTokens))
	maps.Copy(nodeTokens, s.NodeTokens)
	s.NodeTokens = nodeTokens
	return s
}

// Master is an application master's connection to the ResourceManager and the NodeManagers.
//
// Register, Allocate and Finish form one conversation, so call them one at a
// time. The other methods are safe to call in parallel with everything.
type Master struct {
	rms    *servers
	policy ipc.Policy

	mu      sync.Mutex
	session MasterSession
}

// NewMaster returns a Master for a new or a saved session. It connects on its first call.
func NewMaster(conf *hadoopconf.Conf, session MasterSession) (*Master, error) {
	if len(session.Token.Identifier) == 0 {
		return nil, errors.New("an application master needs the " + credentials.KindAMRM + " from its container's token file")
	}
	m := &Master{session: session.clone()}
	var err error
	m.rms, m.policy, err = newResourceManagers(conf, hadoopconf.SchedulerService, masterProtocol, func() ipc.Identity {
		return ipc.Identity{Token: new(m.Session().Token)}
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Session returns a copy of the session as it stands.
func (m *Master) Session() MasterSession {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.session.clone()
}

// advance records what a reply changes in the session.
func (m *Master) advance(responseID int32, rolled *pb.Token, nodeTokens []*pb.NodeToken) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.session.ResponseID = responseID
	if rolled != nil {
		m.session.Token = decodeToken(rolled)
	}
	for _, entry := range nodeTokens {
		m.session.NodeTokens[decodeNodeID(entry.Node)] = decodeToken(entry.Token)
	}
}

// Close closes the connections to the ResourceManager. It leaves the attempt as it is.
func (m *Master) Close() error {
	m.rms.close()
	return nil
}

// Registration is what a master publishes about itself.
type Registration struct {
	Host        string
	Port        int
	TrackingURL string
}

// Registered is the ResourceManager's answer to a Registration.
type Registered struct {
	// Max is the size of the largest container in the application's queue.
	Max Resource
	// CountsVCores is false if the scheduler goes by memory alone.
	CountsVCores bool
	// Survivors are containers of earlier attempts that still run.
	Survivors []Container
}

// Register opens the conversation, at the start of an attempt and after ErrNotRegistered.
func (m *Master) Register(ctx context.Context, r Registration) (Registered, error) {
	var reply pb.RegisterReply
	request := &pb.RegisterRequest{Host: r.Host, Port: int32(r.Port), TrackingUrl: r.TrackingURL}
	if err := m.rms.call(ctx, "registerApplicationMaster", request, &reply); err != nil {
		return Registered{}, err
	}
	m.advance(0, nil, reply.NodeTokens)
	return Registered{
		Max:          decodeResource(reply.Max),
		CountsVCores: slices.Contains(reply.Counted, pb.RegisterReply_VCORES),
		Survivors:    decodeAll(reply.Survivors, decodeContainer),
	}, nil
}

// AllocateRequest holds changes only; an empty one is a plain heartbeat.
type AllocateRequest struct {
	Asks    []Ask
	Release []ContainerID
	// Avoid and Readmit add hosts or racks to the blacklist and take them off it.
	Avoid, Readmit []string
}

// AllocateReply holds the news since the reply before it.
type AllocateReply struct {
	Granted []Container
	// Survivors are containers of earlier attempts that the ResourceManager learned of late.
	Survivors []Container
	Exits     []Exit
	// Nodes are those whose state has changed.
	Nodes []Node
	// Preempt lists the containers that the scheduler will, or may, soon take back.
	Preempt   []ContainerID
	Headroom  Resource
	NodeCount int
}

// Allocate is the master's heartbeat.
//
// After ErrUnavailable or a cancelled context, repeat the request unchanged: if
// only the reply was lost, YARN sends it again and ignores what the request holds.
func (m *Master) Allocate(ctx context.Context, r AllocateRequest) (AllocateReply, error) {
	request := &pb.AllocateRequest{
		ResponseId: m.Session().ResponseID,
		Blacklist:  &pb.AllocateRequest_Blacklist{Additions: r.Avoid, Removals: r.Readmit},
	}
	for _, ask := range r.Asks {
		request.Asks = append(request.Asks, ask.encode()...)
	}
	for _, id := range r.Release {
		wireID, err := id.encode()
		if err != nil {
			return AllocateReply{}, err
		}
		request.Release = append(request.Release, wireID)
	}
	var reply pb.AllocateReply
	if err := m.rms.call(ctx, "allocate", request, &reply); err != nil {
		if errors.Is(err, ErrNotRegistered) {
			// The count starts again now, in case the reply to the next Register is lost.
			m.advance(0, nil, nil)
		}
		return AllocateReply{}, err
	}
	m.advance(reply.ResponseId, reply.MasterToken, reply.NodeTokens)

	victims := slices.Concat(reply.Preemption.GetStrict().GetVictims(), reply.Preemption.GetNegotiable().GetVictims())
	return AllocateReply{
		Granted:   decodeAll(reply.Granted, decodeContainer),
		Survivors: decodeAll(reply.Survivors, decodeContainer),
		Exits:     decodeAll(reply.Exits, decodeExit),
		Nodes:     decodeAll(reply.Nodes, decodeNode),
		Preempt:   decodeAll(victims, func(v *pb.Preemption_Victim) ContainerID { return decodeContainerID(v.Id) }),
		Headroom:  decodeResource(reply.Headroom),
		NodeCount: int(reply.NodeCount),
	}, nil
}

// Finish ends the application for good, with all of its containers. No further
// attempt follows, even if it did not succeed.
func (m *Master) Finish(ctx context.Context, succeeded bool, diagnostics string) error {
	request := &pb.FinishRequest{Status: pb.FinalStatus_FAILED, Diagnostics: strings.ToValidUTF8(diagnostics, "\uFFFD")}
	if succeeded {
		request.Status = pb.FinalStatus_SUCCEEDED
	}
	return m.rms.callUntilDone(ctx, "finishApplicationMaster", request)
}

package yarnclient

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/ipc"
)

const nodeProtocol = "org.apache.hadoop.yarn.api.ContainerManagementProtocolPB"

// ContainerStatus is a NodeManager's view of a container.
type ContainerStatus struct {
	// Ended is false while the container downloads its resources and while it runs.
	Ended bool
	// Exit is set once it has ended.
	Exit Exit
}

// Start has the container's NodeManager launch it, and is safe to repeat. Downloads
// and the launch itself come later: their failure arrives as an Exit from Allocate.
func (m *Master) Start(ctx context.Context, c Container, launch LaunchContext) error {
	if len(c.Token.Identifier) == 0 {
		return fmt.Errorf("%s cannot be started without the token that it was granted with", c.ID)
	}
	wireLaunch, err := launch.encode()
	if err != nil {
		return err
	}
	request := &pb.StartRequest{Starts: []*pb.StartRequest_Start{{Launch: wireLaunch, Token: encodeToken(c.Token)}}}
	var reply pb.StartReply
	err = m.callNode(ctx, c.Node, "startContainers", request, &reply)
	if len(reply.Failures) == 0 {
		return err
	}
	// A second start is refused in various words, so ask whether there was a first.
	_, statusErr := m.Status(ctx, c)
	if statusErr == nil || errors.Is(statusErr, ErrUnavailable) {
		return statusErr
	}
	return err
}

// Stop has the NodeManager kill a started container; one that it does not know
// gives ErrNotFound. Releasing a container also stops it, and needs no node token.
func (m *Master) Stop(ctx context.Context, c Container) error {
	return m.callAbout(ctx, c, "stopContainers", &pb.StopReply{})
}

// Status asks the NodeManager about a container. One that was never started,
// or that it has forgotten since its exit was reported, gives ErrNotFound.
func (m *Master) Status(ctx context.Context, c Container) (ContainerStatus, error) {
	var reply pb.StatusReply
	if err := m.callAbout(ctx, c, "getContainerStatuses", &reply); err != nil {
		return ContainerStatus{}, err
	}
	if len(reply.Statuses) == 0 {
		return ContainerStatus{}, fmt.Errorf("%s: %w", c.ID, ErrNotFound)
	}
	if status := reply.Statuses[0]; status.State == pb.ContainerStatus_COMPLETE {
		return ContainerStatus{Ended: true, Exit: decodeExit(status)}, nil
	}
	return ContainerStatus{}, nil
}

// batchReply is a NodeManager's reply, which reports failures inside a successful call.
type batchReply interface {
	proto.Message
	GetFailures() []*pb.ContainerFailure
}

func (m *Master) callAbout(ctx context.Context, c Container, method string, reply batchReply) error {
	id, err := c.ID.encode()
	if err != nil {
		return err
	}
	return m.callNode(ctx, c.Node, method, &pb.ContainersRequest{Ids: []*pb.ContainerId{id}}, reply)
}

// callNode connects for each call. Such calls are rare, and so none waits for
// another or runs under a token that has been replaced.
func (m *Master) callNode(ctx context.Context, node, method string, request proto.Message, reply batchReply) error {
	token, ok := m.Session().NodeTokens[node]
	if !ok {
		return fmt.Errorf("this attempt has no token for NodeManager %s", node)
	}
	client := ipc.NewClient(ipc.Config{Address: node, Protocol: nodeProtocol, Policy: m.policy, Identity: func() ipc.Identity { return ipc.Identity{Token: &token} }})
	defer client.Close()

	err := client.Call(ctx, method, request, reply)
	if failures := reply.GetFailures(); err == nil && len(failures) > 0 {
		exception := failures[0].Exception
		err = &ipc.RemoteError{Class: exception.GetClass(), Message: strings.Join(strings.Fields(exception.GetText()), " ")}
	}
	if err != nil {
		return fmt.Errorf("NodeManager %s: %w", node, classify(err, nodeManagerRules))
	}
	return nil
}

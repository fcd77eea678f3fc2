//go:build services && bench

package scale

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

// resourceManager grants every ask at once, and runs a simulated supervisor in
// each container. It is the YARN of an application's second attempt.
type resourceManager struct {
	application string
	nodes       int
	supervise   func(context.Context, yarnclient.Container)
	granted     int

	// stops holds a context.CancelFunc for each running container.
	stops   sync.Map
	running sync.WaitGroup
}

func (r *resourceManager) nextContainer() yarnclient.ContainerID {
	r.granted++
	return yarnclient.ContainerID(fmt.Sprintf("container_%s_02_%06d", strings.TrimPrefix(r.application, "application_"), r.granted))
}

// hostName is as long as a data centre's, and is never looked up.
func hostName(node int) string {
	return fmt.Sprintf("node-%04d.rack-%02d.hadoop.invalid", node, node/40)
}

func (r *resourceManager) Nodes(context.Context) (nodes []yarnclient.Node, _ error) {
	for i := range r.nodes {
		nodes = append(nodes, yarnclient.Node{
			ID: hostName(i) + ":8041", Host: hostName(i), State: yarnclient.NodeRunning, Capacity: yarnclient.Resource{MemoryMiB: 256 << 10},
		})
	}
	return nodes, nil
}

func (*resourceManager) Session() yarnclient.MasterSession { return yarnclient.MasterSession{} }

func (*resourceManager) Register(context.Context, yarnclient.Registration) (yarnclient.Registered, error) {
	return yarnclient.Registered{}, nil
}

func (r *resourceManager) Allocate(_ context.Context, request yarnclient.AllocateRequest) (yarnclient.AllocateReply, error) {
	reply := yarnclient.AllocateReply{NodeCount: r.nodes}
	for _, ask := range request.Asks {
		if !ask.Cancel {
			reply.Granted = append(reply.Granted, yarnclient.Container{
				ID: r.nextContainer(), Node: ask.Host + ":8041", Host: ask.Host, Resource: ask.Resource, Priority: ask.Priority, AskID: ask.ID,
			})
		}
	}
	for _, id := range request.Release {
		if stop, found := r.stops.LoadAndDelete(id); found {
			stop.(context.CancelFunc)()
			reply.Exits = append(reply.Exits, yarnclient.Exit{ID: id, Status: yarnclient.ExitAborted})
		}
	}
	return reply, nil
}

func (r *resourceManager) Start(ctx context.Context, c yarnclient.Container, _ yarnclient.LaunchContext) error {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	r.stops.Store(c.ID, stop)
	r.running.Go(func() { r.supervise(ctx, c) })
	return nil
}

func (*resourceManager) Finish(_ context.Context, _ bool, why string) error { return errors.New(why) }

// stop ends every container.
func (r *resourceManager) stop() {
	for _, stop := range r.stops.Range {
		stop.(context.CancelFunc)()
	}
	r.running.Wait()
}

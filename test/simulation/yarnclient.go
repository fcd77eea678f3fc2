package simulation

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

// yarnClient is one daemon's appmaster.YARN.
type yarnClient struct {
	y       *YARN
	owner   *daemon
	attempt int
	session yarnclient.MasterSession
	// inStep counts the latest heartbeats that went well and named no survivor.
	inStep int
}

func (c *yarnClient) Session() yarnclient.MasterSession { return c.session }

func (c *yarnClient) call(what string, do func() error) error {
	err := c.owner.call(what, c.y.w.flakyYARN, yarnclient.ErrUnavailable, func() error {
		switch {
		case !c.y.up():
			return yarnclient.ErrUnavailable
		case c.attempt != c.y.attempt:
			return yarnclient.ErrAttemptOver
		}
		c.y.masterHeard = c.y.w.now
		return do()
	})
	if err != nil {
		c.inStep = 0
	}
	return err
}

func (c *yarnClient) Register(context.Context, yarnclient.Registration) (yarnclient.Registered, error) {
	var reply yarnclient.Registered
	y := c.y
	err := c.call("a register", func() error {
		if y.registered {
			return yarnclient.ErrAlreadyRegistered
		}
		y.registered, y.responseID, y.news.Survivors = true, 0, nil
		for _, g := range y.grants {
			if g != y.master && !g.forgotten && !g.doomed {
				reply.Survivors = append(reply.Survivors, g.Container)
			}
		}
		return nil
	})
	if err != nil {
		return yarnclient.Registered{}, err
	}
	c.session.ResponseID = 0
	return reply, nil
}

func (c *yarnClient) Allocate(_ context.Context, request yarnclient.AllocateRequest) (yarnclient.AllocateReply, error) {
	var reply yarnclient.AllocateReply
	y := c.y
	err := c.call("an allocate", func() error {
		switch {
		case !y.registered:
			return yarnclient.ErrNotRegistered
		case c.session.ResponseID == y.responseID:
			y.allocate(request)
		case c.session.ResponseID != y.responseID-1:
			y.w.fail("the master sent response id %d after reply %d, which ends its attempt", c.session.ResponseID, y.responseID)
		}
		reply = y.last
		return nil
	})
	if errors.Is(err, yarnclient.ErrNotRegistered) {
		c.session.ResponseID = 0
	}
	if err != nil {
		return yarnclient.AllocateReply{}, err
	}
	c.session.ResponseID++
	if c.inStep++; len(reply.Survivors) > 0 {
		c.inStep = 0
	}
	return reply, nil
}

func (y *YARN) allocate(request yarnclient.AllocateRequest) {
	if len(request.Asks)+len(request.Release)+len(request.Avoid)+len(request.Readmit) > 0 {
		y.Requests = append(y.Requests, request)
		y.w.note("yarn: is told %v", request)
	}
	for _, a := range request.Asks {
		y.asks = slices.DeleteFunc(y.asks, func(open yarnclient.Ask) bool { return open.ID == a.ID })
		if !a.Cancel {
			y.asks = append(y.asks, a)
		}
	}
	for _, id := range request.Release {
		if g := y.find(id); g == nil || g.forgotten {
			y.releasing[id] = true
		} else if y.w.defect != IgnoresReleases {
			y.complete(g, yarnclient.ExitAborted)
		}
	}
	for _, host := range request.Avoid {
		y.Blacklist[host] = true
	}
	for _, host := range request.Readmit {
		delete(y.Blacklist, host)
	}
	y.responseID++
	y.last, y.news = y.news, yarnclient.AllocateReply{}
	y.last.NodeCount = nodeCount
}

func (c *yarnClient) Start(_ context.Context, container yarnclient.Container, launch yarnclient.LaunchContext) error {
	y := c.y
	return c.owner.call("a launch", y.w.flakyYARN, yarnclient.ErrUnavailable, func() error {
		switch g := y.find(container.ID); {
		case g == nil || g.doomed:
			return errors.New("the container's token is not valid")
		case g.node.down:
			return yarnclient.ErrUnavailable
		case g.running != nil:
			return nil
		case y.FailsLaunch(g.Host):
			return errors.New("the node's disk is full")
		default:
			container.Resource.VCores, _ = strconv.Atoi(launch.Env["vcores"])
			g.running = y.w.launch(container, state.Role(launch.Env["role"]), launch.Env["release"])
			return nil
		}
	})
}

func (c *yarnClient) Finish(_ context.Context, _ bool, why string) error {
	c.y.w.fail("the master ended the application: %s", why)
	return nil
}

func (c *yarnClient) nodes(context.Context) (nodes []yarnclient.Node, err error) {
	if !c.y.up() {
		return nil, yarnclient.ErrUnavailable
	}
	for _, n := range c.y.nodes {
		n.Used.MemoryMiB = c.y.used(n)
		nodes = append(nodes, n.Node)
	}
	return nodes, nil
}

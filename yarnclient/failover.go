package yarnclient

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/hadoopconf"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/ipc"
)

// servers sends each call to whichever of a highly available set is active.
type servers struct {
	kind      string
	addresses []string
	clients   []*ipc.Client
	// preferred is the index to try first.
	preferred atomic.Int32
}

func newServers(kind string, addresses []string, config ipc.Config) *servers {
	s := &servers{kind: kind, addresses: addresses}
	for _, config.Address = range addresses {
		s.clients = append(s.clients, ipc.NewClient(config))
	}
	return s
}

func newResourceManagers(conf *hadoopconf.Conf, service hadoopconf.Service, protocol string, identity func() ipc.Identity) (*servers, ipc.Policy, error) {
	addresses, err := conf.ResourceManagers(service)
	if err != nil {
		return nil, ipc.Policy{}, err
	}
	policy, err := ipc.NewPolicy(conf, resourceManagerPrincipalKey)
	return newServers("ResourceManager", addresses, ipc.Config{Protocol: protocol, Identity: identity, Policy: policy}), policy, err
}

// call tries each server at most once.
func (s *servers) call(ctx context.Context, method string, request, reply proto.Message) error {
	failures := ErrUnavailable
	first, count := s.preferred.Load(), int32(len(s.clients))
	for step := range count {
		i := (first + step) % count
		err := classify(s.clients[i].Call(ctx, method, request, reply), resourceManagerRules)
		if !errors.Is(err, ErrUnavailable) {
			return err
		}
		failures = fmt.Errorf("%w; %s %s: %w", failures, s.kind, s.addresses[i], err)
		// Move on even if time is up, or a frozen server would use up every call's time.
		s.preferred.CompareAndSwap(i, (i+1)%count)
		if ctx.Err() != nil {
			break
		}
	}
	return failures
}

// callUntilDone repeats a call whose effect the ResourceManager stores in the background.
func (s *servers) callUntilDone(ctx context.Context, method string, request proto.Message) error {
	const firstPause, longestPause = 5 * time.Millisecond, 200 * time.Millisecond
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		var reply pb.DoneReply
		if err := s.call(ctx, method, request, &reply); err != nil || reply.Done {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *servers) close() {
	for _, client := range s.clients {
		client.Close()
	}
}

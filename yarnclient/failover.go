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

// resourceManagers sends each call to whichever ResourceManager is active.
type resourceManagers struct {
	addresses []string
	clients   []*ipc.Client
	// preferred is the index to try first.
	preferred atomic.Int32
}

func newResourceManagers(conf *hadoopconf.Conf, service hadoopconf.Service, protocol string, identity func() ipc.Identity) (*resourceManagers, error) {
	addresses, err := conf.ResourceManagers(service)
	if err != nil {
		return nil, err
	}
	rms := &resourceManagers{addresses: addresses}
	for _, address := range addresses {
		rms.clients = append(rms.clients, ipc.NewClient(ipc.Config{Address: address, Protocol: protocol, Identity: identity}))
	}
	return rms, nil
}

// call tries each ResourceManager at most once.
func (rms *resourceManagers) call(ctx context.Context, method string, request, reply proto.Message) error {
	failures := ErrUnavailable
	first, count := rms.preferred.Load(), int32(len(rms.clients))
	for step := range count {
		i := (first + step) % count
		err := classify(rms.clients[i].Call(ctx, method, request, reply), resourceManagerRules)
		if !errors.Is(err, ErrUnavailable) {
			return err
		}
		failures = fmt.Errorf("%w; ResourceManager %s: %w", failures, rms.addresses[i], err)
		// Move on even if time is up, or a frozen server would use up every call's time.
		rms.preferred.CompareAndSwap(i, (i+1)%count)
		if ctx.Err() != nil {
			break
		}
	}
	return failures
}

// callUntilDone repeats a call whose effect the ResourceManager stores in the background.
func (rms *resourceManagers) callUntilDone(ctx context.Context, method string, request proto.Message) error {
	const firstPause, longestPause = 5 * time.Millisecond, 200 * time.Millisecond
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		var reply pb.DoneReply
		if err := rms.call(ctx, method, request, &reply); err != nil || reply.Done {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (rms *resourceManagers) close() {
	for _, client := range rms.clients {
		client.Close()
	}
}

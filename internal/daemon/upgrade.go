package daemon

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/filestore"
	"github.com/jstorm-yarn/jstorm-yarn/internal/procs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/release"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

const (
	// trialPatience is how long a new release has to register.
	trialPatience = 30 * time.Second
	// exitHandOver ends a daemon that has fetched another release.
	exitHandOver = 66
)

var (
	errHandOver = errors.New("another release is to run")
	handedOver  = procs.Describe(syscall.WaitStatus(exitHandOver << 8))
)

// followRollout confirms this release once it has registered, and returns
// errHandOver when it has fetched another that the cluster wants.
func (h *host) followRollout(ctx context.Context) error {
	shelf, changes := release.Shelf{Container: h.self.Dir}, h.session.Subscribe()
	if h.release.OnTrial {
		select {
		case <-h.presence.registered:
		case <-time.After(trialPatience):
			return fmt.Errorf("it could not register with ZooKeeper within %s", trialPatience)
		case <-ctx.Done():
			return nil
		}
		if err := shelf.Confirm(); err != nil {
			return err
		}
		h.presence.recorder().Say(state.DaemonEvent, string(h.self.ID), "the %s daemon now runs release %.12s", h.self.Role, h.release.ID())
	}
	for refused := 0; ; {
		var retry <-chan time.Time
		if wanted, err := h.store.Wanted(); err == nil && wanted.Rollout.Serial != refused && wanted.Rollout.Calls(string(h.self.ID), h.release.ID()) {
			failure := shelf.Failure(wanted.Rollout.Serial)
			if failure == "" {
				if err = shelf.Fetch(h.files, wanted.Rollout, h.release, h.self.Role); err == nil {
					return errHandOver
				}
				failure = err.Error()
			}
			if errors.Is(err, filestore.ErrUnavailable) {
				retry = time.After(retryPeriod)
			} else {
				refused = wanted.Rollout.Serial
				h.presence.refuse(refused, failure)
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-changes:
		case <-retry:
		}
	}
}

package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/catalog"
	"github.com/jstorm-yarn/jstorm-yarn/internal/localyarn"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

const (
	// stopPatience is longer than the application master waits for workers.
	stopPatience = 20 * time.Second
	// exitPatience covers the node heartbeats by which YARN ends containers.
	exitPatience = 10 * time.Second
	// noticePatience lets daemons read of a stop before a destroy deletes it.
	noticePatience = time.Second
)

// Stop ends the cluster's application and keeps its state. Workers are given
// time to close their tasks, unless the cluster is too unwell to arrange that.
func (c *Cluster) Stop(ctx context.Context, progress Progress) error {
	if err := c.endApplication(ctx, progress); err != nil {
		return err
	}
	if c.ownsZooKeeper() {
		c.stopZooKeeper()
	}
	return nil
}

func (c *Cluster) endApplication(ctx context.Context, progress Progress) error {
	app, err := c.application(ctx)
	if err != nil {
		return err
	}
	if app == nil {
		c.dismissStragglers(ctx)
		return ctx.Err()
	}
	store, err := c.Store(ctx)
	if err == nil {
		err = store.UpdateWanted(func(wanted *state.Wanted) { wanted.Stopping = true })
	}
	reachable := err == nil
	if reachable && app.State == yarnclient.StateRunning {
		progress.Step("stopping the workers")
		c.linger(ctx, stopPatience, func() bool {
			report, err := c.Site.YARN.Application(ctx, app.ID)
			return err == nil && report.State.Ended()
		})
	}
	// This does nothing to an application that has finished.
	if err := c.Site.YARN.Kill(ctx, app.ID); err != nil {
		return explainYARN(err)
	}
	if reachable && !c.Site.Local() {
		progress.Step("waiting for the containers to end")
		c.lingerForDaemons(ctx, store, exitPatience)
	}
	return ctx.Err()
}

// dismissStragglers tells containers that have outlived their application to end
// themselves. YARN cannot end those whose NodeManager is dead.
func (c *Cluster) dismissStragglers(ctx context.Context) {
	if c.Site.Local() {
		return
	}
	store, err := c.Store(ctx)
	if err != nil {
		return // as with a running application, a stop does without ZooKeeper
	}
	ended, err := store.Observe()
	if err != nil || ended.Wanted.Stopping || len(ended.Daemons) == 0 {
		return
	}
	err = store.UpdateWanted(func(wanted *state.Wanted) {
		if wanted.Application == ended.Wanted.Application { // or else a start has come between
			wanted.Stopping = true
		}
	})
	if err == nil {
		c.lingerForDaemons(ctx, store, noticePatience)
	}
}

func (c *Cluster) lingerForDaemons(ctx context.Context, store *zkstate.Store, patience time.Duration) {
	c.linger(ctx, patience, func() bool {
		observed, err := store.Observe()
		return err != nil || len(observed.Daemons) == 0
	})
}

// linger waits for something that the caller can do without.
func (c *Cluster) linger(ctx context.Context, patience time.Duration, done func() bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_ = c.await(ctx, func() (bool, error) { return done(), nil })
}

// Destroy stops the cluster and deletes its topologies, its blobs and its record.
func (c *Cluster) Destroy(ctx context.Context, progress Progress) error {
	if !c.ownsZooKeeper() {
		store, err := c.Store(ctx)
		if err != nil {
			return err
		}
		// A start that still waits for its containers gives the lock up once they end.
		if err := c.endApplication(ctx, progress); err != nil {
			return err
		}
		c.linger(ctx, exitPatience, func() bool { err = store.Lock(); return !errors.Is(err, zkstate.ErrLocked) })
		if errors.Is(err, zkstate.ErrLocked) {
			return c.errBusy()
		}
	}
	if err := c.endApplication(ctx, progress); err != nil {
		return err
	}
	progress.Step("deleting its state")
	return c.erase(ctx, func(fs.FileInfo) bool { return false })
}

// erase deletes the record last, so that a failure can be tried again. The
// program and the runtime stay staged for the next cluster, unless chosen.
func (c *Cluster) erase(ctx context.Context, chosen func(fs.FileInfo) bool) error {
	if c.ownsZooKeeper() {
		c.stopZooKeeper()
	} else if err := c.store.Destroy(); err != nil {
		return fmt.Errorf("cannot delete %s from ZooKeeper: %w", c.Record.Root, err)
	}
	if local, ok := c.Site.YARN.(localyarn.Client); ok {
		if err := local.Forget(ctx, []string{c.tag()}); err != nil {
			return err
		}
	}
	if err := catalog.Delete(c.Site.Files, c.Record.Name); err != nil {
		return err
	}
	if spare := c.Site.spare(); spare != nil {
		_ = catalog.Delete(spare, c.Record.Name) // the next look-up deletes it otherwise
	}
	return c.unstage(chosen)
}

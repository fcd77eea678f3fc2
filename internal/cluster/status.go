package cluster

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/status"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

// Status reads ZooKeeper directly, so it works with no leader, and it does
// without the ResourceManager if that is away.
func (c *Cluster) Status(ctx context.Context) (status.Cluster, error) {
	report := status.Of(c.manifest(), time.Now())
	report.Local = c.Site.Local()
	app, yarnErr := c.application(ctx)
	snapshot, err := c.snapshot(ctx)
	if errors.Is(err, ErrStopped) {
		return report, nil
	} else if err != nil {
		return report, err
	}
	report.Fill(snapshot, app != nil || yarnErr != nil && len(snapshot.Daemons) > 0)
	if yarnErr != nil {
		report.Problems = append(report.Problems, yarnErr.Error())
	} else if app != nil && app.State != yarnclient.StateRunning {
		report.Problems = append(report.Problems, "there is no application master yet; YARN says: "+yarnclient.Gist(app.Diagnostics))
	}
	return report, nil
}

func (c *Cluster) snapshot(ctx context.Context) (s status.Snapshot, err error) {
	store, err := c.Store(ctx)
	if err != nil {
		return s, err
	}
	if exists, err := store.Exists(); !exists {
		return s, cmp.Or(err, ErrStopped)
	}
	return status.Read(store)
}

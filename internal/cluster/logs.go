package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/container/worker"
	"github.com/jstorm-yarn/jstorm-yarn/internal/localyarn"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/suggest"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

const logPatience = 10 * time.Second

// LogFile is a file in a container's log directory.
type LogFile struct {
	Container string
	// Host is where the container ran, if that is known.
	Host, Name string
}

// WorkerLogs lists the logs of a topology's workers. With a port or a container
// to look for, it includes workers that have since moved.
func (c *Cluster) WorkerLogs(ctx context.Context, name, container string, port int) (logs []LogFile, err error) {
	snapshot, err := c.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	var slots []state.PastWorker
	for _, t := range snapshot.Topologies {
		if names = append(names, t.Name); t.Name != name {
			continue
		}
		if container != "" || port != 0 {
			slots = slices.Clone(t.Past)
		}
		for _, w := range t.Workers {
			slots = append(slots, state.PastWorker{Slot: w.Slot, Host: w.Host})
		}
	}
	for _, slot := range slots {
		log := LogFile{slot.Supervisor, slot.Host, worker.LogName(name, slot.Port)}
		if (container == "" || container == slot.Supervisor) && (port == 0 || port == slot.Port) && !slices.Contains(logs, log) {
			logs = append(logs, log)
		}
	}
	switch {
	case len(logs) > 0:
		return logs, nil
	case container != "" && port != 0:
		return []LogFile{{Container: container, Name: worker.LogName(name, port)}}, nil
	case len(slots) > 0:
		return nil, fmt.Errorf("topology %q has had no such worker; `cluster status` and `cluster events` name its containers and ports", name)
	}
	slices.Sort(names)
	return nil, fmt.Errorf("there is no topology %q; for one that was killed give both --container and --port; %s", name, suggest.Among(name, "topologies", names))
}

// CopyLog writes the last bytes of a log, or all of it if last is zero. YARN
// keeps a container's logs for as long as the cluster runs.
func (c *Cluster) CopyLog(ctx context.Context, w io.Writer, log LogFile, last int64) error {
	id, err := yarnclient.ParseContainerID(log.Container)
	if err != nil {
		return err
	}
	if !filepath.IsLocal(log.Name) || filepath.Base(log.Name) != log.Name {
		return fmt.Errorf("%q is not the name of a log; give a plain file name, such as daemon.log", log.Name)
	}
	if local, ok := c.Site.YARN.(localyarn.Client); ok {
		err = copyLocalLog(w, filepath.Join(local.LogDir(id), log.Name), last)
	} else {
		err = c.copyRemoteLog(ctx, w, log, last)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s has no log %s; once a cluster has stopped, use `yarn logs`", id, log.Name)
	}
	return err
}

func copyLocalLog(w io.Writer, path string, last int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if last > 0 {
		_, _ = file.Seek(-last, io.SeekEnd) // fails, and stays at the start, if it is shorter
	}
	_, err = io.Copy(w, file)
	return err
}

// nodeClient goes straight to a NodeManager, and does not follow it to a log server.
var nodeClient = http.Client{
	Transport:     &http.Transport{ResponseHeaderTimeout: logPatience},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (c *Cluster) copyRemoteLog(ctx context.Context, w io.Writer, log LogFile, last int64) error {
	nodes, err := c.Site.YARN.Nodes(ctx)
	if err != nil {
		return explainYARN(err)
	}
	target := url.URL{Scheme: "http", Path: "/ws/v1/node/containers/" + log.Container + "/logs/" + log.Name}
	if c.Site.Hadoop.Get("yarn.http.policy") == "HTTPS_ONLY" {
		target.Scheme = "https"
	}
	query := url.Values{"user.name": {c.Site.User}}
	if last > 0 {
		query.Set("size", fmt.Sprint(-last))
	}
	target.RawQuery, err = query.Encode(), fs.ErrNotExist
	for _, node := range nodes {
		if log.Host == node.Host || log.Host == "" && node.State == yarnclient.NodeRunning {
			target.Host = node.HTTPAddress
			if err = c.Site.fetchLog(ctx, w, target, log.Name); !errors.Is(err, fs.ErrNotExist) {
				break
			}
		}
	}
	return err
}

func (s *Site) fetchLog(ctx context.Context, w io.Writer, target url.URL, name string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return err
	}
	if s.identity.Kerberos != nil {
		// Web pages may be open even so, and have no principal. If not, the NodeManager refuses.
		_ = s.identity.Kerberos.Authorize(request)
	}
	response, err := nodeClient.Do(request)
	if err != nil {
		return fmt.Errorf("cannot reach the NodeManager that has the log: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
		return fmt.Errorf("the NodeManager at %s refuses to serve the log: %s; use `yarn logs`", target.Host, response.Status)
	} else if response.StatusCode != http.StatusOK {
		return fs.ErrNotExist
	}
	return yarnclient.CopyLog(w, response.Body, name)
}

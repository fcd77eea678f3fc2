package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/jstorm-yarn/jstorm-yarn/internal/catalog"
	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/jstormhome"
	"github.com/jstorm-yarn/jstorm-yarn/internal/jvm"
	"github.com/jstorm-yarn/jstorm-yarn/internal/manifest"
	"github.com/jstorm-yarn/jstorm-yarn/internal/spec"
	"github.com/jstorm-yarn/jstorm-yarn/internal/staging"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/credentials"
)

// maxAttempts is what we ask for. YARN lowers it to its own cap.
const maxAttempts = 100

// Progress shows a user what a slow command is doing.
type Progress interface {
	// Step replaces the last step.
	Step(what string)
	// Count is Step for a wait on several things, of which some are done.
	Count(what string, done, total int)
	// Warn tells of what will go wrong later.
	Warn(what string)
	// Upload counts the bytes of a file as they are read.
	Upload(name string, size int64, content io.Reader) io.Reader
}

// StartOptions say what to start. What is nil or empty stays as the cluster last
// had it, or else takes its default.
type StartOptions struct {
	Name                  string
	Spec                  *spec.Spec
	Supervisors, Standbys *int
	Queue                 string
	Local                 bool
	// Program is the jstorm-yarn for the containers to run, if not this one.
	Program string
	// Timeout bounds the wait for YARN to grant and start the containers.
	Timeout  time.Duration
	Progress Progress
}

// start is one run of Start, and knows what it has made so far.
type start struct {
	*Cluster
	StartOptions
	previous *catalog.Record
	// created is set once this run has made the cluster's record.
	created, startedZooKeeper bool
	app                       yarnclient.ApplicationID
	uploaded                  sync.Map
}

// Start brings a new or a stopped cluster up, and returns once it has a leader
// and all of its containers. A start that fails leaves things as they were,
// unless it fails only because YARN has no room yet.
func Start(ctx context.Context, opts StartOptions) (*Cluster, error) {
	s := &start{StartOptions: opts}
	if err := s.locate(); err != nil {
		return nil, err
	}
	err := s.run(ctx)
	if _, waiting := errors.AsType[*PendingError](err); err != nil && !waiting && !errors.Is(err, ErrStopped) {
		s.undo(context.WithoutCancel(ctx))
	}
	// A new session, so that the lock goes with this one.
	s.Close()
	return s.Cluster, err
}

// locate finds the cluster's record, or makes one up, and settles its spec.
func (s *start) locate() (err error) {
	if err := spec.CheckName(s.Name); err != nil {
		return err
	}
	if s.Spec != nil && s.Spec.Kerberos.Keytab != "" && !s.Local {
		if err := rememberKeytab(s.Spec.Kerberos); err != nil {
			return err
		}
	}
	open := HadoopSite
	if s.Local {
		open = LocalSite
	}
	switch s.Cluster, err = Find(s.Name); {
	case err == nil && s.Local && !s.Site.Local():
		return fmt.Errorf("the name %q is in use by a cluster on YARN; choose another", s.Name)
	case err == nil:
		s.previous = new(s.Record)
	case errors.Is(err, ErrNoCluster), s.Local && (s.Cluster == nil || !s.Site.Local()):
		// A local cluster can be started while Hadoop is out of reach.
		site, err := open()
		if err != nil {
			return err
		}
		s.Cluster = &Cluster{Site: site, Record: catalog.New(s.Name, site.User)}
		s.Record.Spec = spec.Default()
	default:
		return err
	}
	if s.Spec != nil {
		s.Record.Spec = *s.Spec
	}
	if s.Queue != "" {
		s.Record.Spec.Queue = s.Queue
	}
	wanted := s.wanted(state.Wanted{})
	return spec.CheckCounts(wanted.Size.Bounds, wanted.Standbys)
}

// wanted takes the size from the flags, else from a spec file, else from when the
// cluster was stopped. A schedule entry that has fired since overrides the last two.
func (s *start) wanted(last state.Wanted) state.Wanted {
	now, wanted := time.Now(), state.Wanted{Supervisors: last.Supervisors, Standbys: last.Standbys, Size: last.Size}
	if from := s.Record.Spec; s.Spec != nil || last.Application == "" {
		wanted.Standbys = from.Standbys
		wanted.Size = state.Size{Bounds: from.Supervisors.Bounds, SetBy: "the spec", Shape: s.Site.shape(from.Supervisors.Shape)}
	}
	if s.Supervisors != nil {
		wanted.Size.Bounds, wanted.Size.SetBy, wanted.Size.SetAt = state.Exactly(*s.Supervisors), "the start command", now
	}
	s.Record.Spec.Schedule.Apply(&wanted.Size, now)
	wanted.Supervisors, wanted.Standbys = wanted.Size.Clamp(wanted.Supervisors), *cmp.Or(s.Standbys, &wanted.Standbys)
	return wanted
}

func (s *start) run(ctx context.Context) error {
	s.Progress.Step("checking the cluster's surroundings")
	ratio, err := s.Site.virtualRatio()
	if err != nil {
		return err
	}
	id, err := s.checkYARN(ctx, ratio)
	if err != nil {
		return err
	}
	runtime, err := Runtime(ctx, s.Record.Spec.Runtime)
	if err != nil {
		return err
	}
	warnOfTypos(s.Progress, runtime, s.Record.Spec.Storm)
	var items map[string]staging.Item
	var hashing errgroup.Group
	hashing.Go(func() (err error) {
		items, err = s.Site.hashFiles(s.Program, runtime, s.Record.Spec)
		return err
	})
	store, err := s.claim(ctx, runtime)
	if err := cmp.Or(hashing.Wait(), err); err != nil {
		return err
	}
	s.Record.Staged = nil
	m, staged, err := s.stage(s.Record.Spec, items, ratio, func(item staging.Item, content io.Reader) io.Reader {
		s.uploaded.Store(item.SHA256, true)
		return s.Progress.Upload(item.Name, item.Size, content)
	})
	if err != nil {
		return err
	}
	// Only now, so that an upload uses up none of the tokens' time.
	granted, err := s.delegate(ctx)
	if err != nil {
		return err
	}
	err = store.UpdateWanted(func(wanted *state.Wanted) {
		*wanted = s.wanted(*wanted)
		wanted.Application, wanted.Rollout.Release = string(id), staged
	})
	if err != nil {
		return err
	}
	s.app = id
	if err := s.Site.YARN.Submit(ctx, s.submission(m, staged.Manifest, granted)); err != nil {
		return explainYARN(err)
	}
	return s.AwaitSize(ctx, s.Timeout, s.Progress)
}

func (s *start) checkYARN(ctx context.Context, ratio float64) (yarnclient.ApplicationID, error) {
	ctx, cancel := context.WithTimeout(ctx, yarnPatience)
	defer cancel()
	id, largest, err := s.Site.YARN.NewApplication(ctx)
	if err != nil {
		return "", explainYARN(err)
	}
	if s.Site.Local() {
		if err := checkLocalMode(); err != nil {
			return "", err
		}
		if _, err := jvm.Find(s.Record.Spec.Java); err != nil {
			return "", err
		}
	}
	if err := s.Site.checkShape(s.Record.Spec.Supervisors.Shape, ratio, largest); err != nil {
		return "", err
	}
	return id, s.Site.checkQueue(ctx, s.Record.Spec.Queue)
}

// claim makes this the one start of the cluster. The file store decides between
// two starts of a new name, and a lock in ZooKeeper between all others.
func (s *start) claim(ctx context.Context, runtime *jstormhome.Home) (*zkstate.Store, error) {
	if !s.ownsZooKeeper() {
		var err error
		if s.Record.ZooKeeper, err = s.Site.zooKeeperFor(s.Record.Spec); err != nil {
			return nil, err
		}
		if _, err := s.Store(ctx); err != nil {
			return nil, err
		}
	}
	if s.previous == nil {
		if err := catalog.Create(s.Site.Files, s.Record); errors.Is(err, fs.ErrExist) {
			return nil, s.errBusy()
		} else if err != nil {
			return nil, err
		}
		s.created = true
	}
	if s.ownsZooKeeper() {
		s.startedZooKeeper = !s.zooKeeperRuns()
		if err := s.startZooKeeper(ctx, runtime); err != nil {
			return nil, err
		}
	}
	store, err := s.Store(ctx)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(store.CheckOwner(s.session.ACL), s.checkStateIsThere(store)); err != nil {
		return nil, err
	}
	if err := store.Create(); err != nil {
		return nil, fmt.Errorf("cannot create %s in ZooKeeper: %w", s.Record.Root, err)
	}
	// From here on, what exists may be another start's to keep.
	created, started := s.created, s.startedZooKeeper
	s.created, s.startedZooKeeper = false, false
	if err := store.Lock(); errors.Is(err, zkstate.ErrLocked) {
		return nil, s.errBusy()
	} else if err != nil {
		return nil, err
	}
	if app, err := s.application(ctx); err != nil {
		return nil, err
	} else if app != nil {
		return nil, fmt.Errorf("the name %q is in use: that cluster is running, as %s; choose another name, or stop it first", s.Name, app.ID)
	}
	s.created, s.startedZooKeeper = created, started
	return store, nil
}

// checkStateIsThere refuses to start a cluster empty because of a changed address.
func (s *start) checkStateIsThere(store *zkstate.Store) error {
	exists, err := store.Exists()
	if err != nil || exists || s.previous == nil || len(s.previous.Staged) == 0 {
		return err
	}
	return fmt.Errorf("ZooKeeper at %s does not hold the state of cluster %q, which was last at %s; set `zookeeper` in the spec to the servers that do, or destroy the cluster to start afresh",
		strings.Join(s.Record.ZooKeeper, ","), s.Name, strings.Join(s.previous.ZooKeeper, ","))
}

func (s *start) submission(m manifest.Manifest, staged yarnclient.LocalResource, granted credentials.Credentials) yarnclient.Submission {
	grant := yarnclient.Resource{MemoryMiB: s.Site.rounded(footprint.NimbusGrant(m.VirtualRatio)), VCores: 1}
	granted.Secrets[manifest.SecretAlias] = []byte(s.Record.Secret)
	return yarnclient.Submission{
		ID: s.app, Name: s.Name, Type: applicationType, Queue: s.Record.Spec.Queue, Tags: []string{s.tag()},
		NodeLabel: s.Record.Spec.NodeLabel, Priority: s.Record.Spec.Priority,
		Master: m.Context(manifest.Launch{Role: state.Master, Grant: grant, Manifest: staged}, granted), Resource: grant,
		MaxAttempts: maxAttempts, FailureWindow: s.Record.Spec.Timeouts.FailureWindow, KeepContainers: true,
	}
}

// undo takes back what it can. The user needs to hear of the first failure, and
// `cluster destroy` removes whatever is left.
func (s *start) undo(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*yarnPatience)
	defer cancel()
	if s.app != "" {
		_ = s.Site.YARN.Kill(ctx, s.app)
	}
	switch {
	case s.created && !s.hasTopologies():
		_ = s.erase(ctx, func(dir fs.FileInfo) bool {
			_, ours := s.uploaded.Load(dir.Name())
			return ours
		})
	case s.previous != nil && s.app != "" && !slices.Equal(s.previous.Staged, s.Record.Staged):
		s.previous.ZooKeeper = s.Record.ZooKeeper
		_ = catalog.Save(s.Site.Files, *s.previous)
	}
	if s.startedZooKeeper {
		s.stopZooKeeper()
	}
}

// hasTopologies finds one that was submitted while the start still waited.
func (s *start) hasTopologies() bool {
	if s.app == "" {
		return false
	}
	topologies, _, err := s.store.Topologies()
	return err != nil || len(topologies) > 0
}

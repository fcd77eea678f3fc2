package daemon

import (
	"cmp"
	"context"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/jstorm-yarn/jstorm-yarn/appmaster"
	"github.com/jstorm-yarn/jstorm-yarn/container/keeper"
	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/localyarn"
	"github.com/jstorm-yarn/jstorm-yarn/internal/manifest"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/web"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/credentials"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/hadoopconf"
)

// resourceManager is what a daemon asks of YARN as the cluster's owner.
type resourceManager interface {
	Nodes(context.Context) ([]yarnclient.Node, error)
	Application(context.Context, yarnclient.ApplicationID) (yarnclient.Application, error)
	Applications(context.Context, yarnclient.Filter) ([]yarnclient.Application, error)
	FailAttempt(context.Context, yarnclient.AttemptID) error
}

// govern runs a Nimbus, and in the master's container the application master too.
func (h *host) govern(ctx context.Context) (err error) {
	settle()
	var yarn resourceManager = localyarn.Client{Home: h.manifest.Home}
	if !h.manifest.Local() {
		if yarn, err = yarnclient.NewClientAs(hadoopconf.FromMap(h.manifest.Hadoop), h.logins.YARN); err != nil {
			return err
		}
	}
	self, ports := h.identity(), keeper.Ports()
	self.Address, self.URL = h.self.Address(ports[0]), h.self.URL(ports[1])
	listener, thriftErr := h.self.Listen(ports[0])
	webListener, err := h.self.Listen(ports[1])
	if err := cmp.Or(thriftErr, err); err != nil {
		return err
	}
	h.presence.announce(self)

	ender := &attemptEnder{yarn: yarn, window: h.manifest.Spec.Timeouts.FailureWindow}
	duties, ctx := errgroup.WithContext(ctx)
	if self.Role == state.Master {
		master, err := h.newMaster(yarn, yarnclient.Registration{Host: self.Host, Port: ports[0], TrackingURL: self.URL})
		if err != nil {
			return err
		}
		duties.Go(func() error { return master.Run(ctx, h.session.Subscribe(), h.link.Follow("appmaster", ioLoopLimit)) })
		go h.noteSizes(ctx)
	}
	duties.Go(func() error { return web.Serve(ctx, webListener, h.webServer(yarn), h.log) })
	duties.Go(func() error {
		return nimbus.Run(ctx, nimbus.Config{
			Manifest: h.manifest, Self: state.Leader{Container: self.Container, Application: self.Application, Address: self.Address},
			Listener: listener, Secret: h.secret, Store: h.store, Changes: h.session.Subscribe(),
			Files: h.files, Runtime: h.runtime, SpoolDir: h.self.Dir, Serving: h.service.Store,
			FailAttempt: func(attempt string) { go h.failAttempt(ctx, ender, attempt) },
			Turn:        h.link.Follow("nimbus", ioLoopLimit), Record: h.presence.recorder(), Log: h.log,
		})
	})
	return duties.Wait()
}

func (h *host) failAttempt(ctx context.Context, ender *attemptEnder, attempt string) {
	if !h.manifest.Local() && manifest.AttemptCap(hadoopconf.FromMap(h.manifest.Hadoop)) < 2 {
		h.log.Warn("not ending the attempt: YARN allows no second one, and would stop every worker")
	} else if err := ender.end(ctx, yarnclient.AttemptID(attempt), time.Now()); err != nil {
		h.log.Warn("cannot end the attempt; trying again later", "error", err)
	}
}

func (h *host) newMaster(rm resourceManager, registration yarnclient.Registration) (master *appmaster.Master, err error) {
	m, path := h.manifest, h.self.Path("journal.json")
	token, _ := h.credentials.OfKind(credentials.KindAMRM) // local mode has none
	saved, _ := os.ReadFile(path)                          // nor has a first daemon a journal
	journal := appmaster.ReadJournal(saved, yarnclient.MasterSession{Attempt: h.self.ID.Attempt(), Token: token})

	var yarn appmaster.YARN = localyarn.Client{Home: m.Home}.Master(h.self.ID.Attempt())
	if !m.Local() {
		if yarn, err = yarnclient.NewMaster(hadoopconf.FromMap(m.Hadoop), journal.Session); err != nil {
			return nil, err
		}
	}
	if h.logins.HDFS.Kerberos != nil {
		yarn = freshTokens{yarn, hadoopconf.FromMap(m.Hadoop), h.logins.HDFS, h.log}
	}
	heartbeatMillis, _ := hadoopconf.FromMap(m.Hadoop).Int("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms") // zero if unset
	handed := h.credentials.Without(credentials.KindAMRM)
	return appmaster.New(appmaster.Config{
		YARN: yarn, Nodes: rm.Nodes, Store: h.store, Journal: journal,
		// Not synced: the journal need only outlive this process.
		Save: func(data []byte) error {
			if err := os.WriteFile(path+".new", data, 0o600); err != nil {
				return err
			}
			return os.Rename(path+".new", path)
		},
		Self: state.Container{
			ID: string(h.self.ID), Role: state.Master, Host: h.self.Host, Seen: true,
			MemoryMiB: h.self.Grant.MemoryMiB, VCores: h.self.Grant.VCores,
		},
		Registration:  registration,
		StandbySize:   yarnclient.Resource{MemoryMiB: footprint.NimbusGrant(m.VirtualRatio), VCores: 1},
		NodeHeartbeat: time.Duration(heartbeatMillis) * time.Millisecond,
		Launch: func(role state.Role, grant yarnclient.Resource) yarnclient.LaunchContext {
			return m.Context(manifest.Launch{Role: role, Grant: grant, Manifest: h.release.Manifest}, handed)
		},
		Patience: m.Spec.Timeouts.Container, Go: func(launch func()) { go launch() },
		Record: h.presence.recorder(), Log: h.log,
	}, time.Now()), nil
}

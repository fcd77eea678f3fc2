//go:build services

package yarnclient

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/hadoopconf"
)

// cluster is a real YARN.
type cluster struct {
	sandbox *testenv.Sandbox
	conf    *hadoopconf.Conf
	client  *Client
}

func TestAgainstYARN(t *testing.T) {
	sandbox := testenv.NewSandbox(t, testenv.Options{Conf: map[string]string{
		// The race detector reserves far more address space than any container is allowed.
		"yarn.nodemanager.vmem-check-enabled":                     "false",
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "100",
	}})
	conf, err := hadoopconf.Load(sandbox.ConfDir())
	check(t, err)
	c := cluster{sandbox, conf, openClient(t, conf)}

	t.Run("queries", c.testQueries)
	t.Run("rejected submissions", c.testRejections)
	t.Run("containers", c.testContainers)
	t.Run("second attempt and restart", c.testSurvival)
}

func (c cluster) submit(t *testing.T) Submission {
	submission, err := submitSelf(t, c.client, c.sandbox.ConfDir(), func(*Submission) {})
	check(t, err)
	return submission
}

func (c cluster) testQueries(t *testing.T) {
	nodes, err := c.client.Nodes(t.Context())
	check(t, err)
	at := slices.IndexFunc(nodes, func(n Node) bool { return n.ID == "127.0.0.3:8041" })
	if len(nodes) != 2 || at < 0 || nodes[at].State != NodeRunning || nodes[at].Rack != DefaultRack || nodes[at].Capacity.VCores == 0 {
		t.Errorf("nodes = %+v", nodes)
	}
	queues, err := c.client.Queues(t.Context())
	if len(queues) != 2 || !slices.Contains(queues, Queue{Name: "batch", Path: "root.batch", Running: true, Leaf: true}) {
		t.Errorf("queues = %+v, %v", queues, err)
	}
	if root, err := c.client.Queue(t.Context(), "root"); err != nil || root.Leaf {
		t.Errorf("root = %+v, %v", root, err)
	}
	_, err = c.client.Queue(t.Context(), "absent")
	checkIs(t, err, ErrNotFound)
	_, err = c.client.Application(t.Context(), "application_1_0001")
	checkIs(t, err, ErrNotFound)
	checkIs(t, c.client.Kill(t.Context(), "application_1_0001"), ErrNotFound)
}

func (c cluster) testRejections(t *testing.T) {
	_, err := submitSelf(t, c.client, c.sandbox.ConfDir(), func(s *Submission) { s.Resource.MemoryMiB = 1 << 30 })
	checkIs(t, err, ErrInvalidAsk)

	lost, err := submitSelf(t, c.client, c.sandbox.ConfDir(), func(s *Submission) { s.Queue = "absent" })
	check(t, err)
	if app := awaitState(t, c.client, lost.ID, StateFailed); !strings.Contains(app.Diagnostics, "absent") || app.Attempt != "" {
		t.Errorf("application = %+v", app)
	}
}

func (c cluster) testContainers(t *testing.T) {
	ctx, submission := t.Context(), c.submit(t)
	first := awaitHandover(t, submission, 1)
	if first.Registered.Max.MemoryMiB < small.MemoryMiB || first.Registered.CountsVCores || len(first.Secrets["key"]) != 300 {
		t.Errorf("handover = %+v", first)
	}
	app := awaitState(t, c.client, submission.ID, StateRunning)
	if app.Name != submission.Name || app.User != "ann" || app.Attempt != first.Session.Attempt || app.Port != registration.Port || app.Used != small {
		t.Errorf("application = %+v", app)
	}
	mine := Filter{Type: submission.Type, User: "ann", Tags: submission.Tags, Live: true}
	if apps, err := c.client.Applications(ctx, mine); len(apps) != 1 || apps[0].ID != submission.ID {
		t.Errorf("applications = %+v, %v", apps, err)
	}
	c.checkRefusals(t, first.Session)

	n := follow(openMaster(t, c.conf, first.Session))
	withdrawn := Ask{ID: 4, Resource: small, Host: "127.0.0.3", Strict: true}
	n.send(t, AllocateRequest{Avoid: []string{"127.0.0.3"}, Asks: []Ask{{ID: 1, Resource: small}, {ID: 2, Resource: small}, withdrawn}})
	failing, stopped := await(t, n, n.granted, 1), await(t, n, n.granted, 2)
	withdrawn.Cancel = true
	n.send(t, AllocateRequest{Asks: []Ask{withdrawn}})
	n.send(t, AllocateRequest{Readmit: []string{"127.0.0.3"}, Asks: []Ask{{ID: 3, Priority: 5, Resource: small, Host: "127.0.0.3", Strict: true}}})
	released := await(t, n, n.granted, 3)
	if failing.Host != "127.0.0.2" || stopped.Host != "127.0.0.2" || released.Host != "127.0.0.3" || released.Priority != 5 || len(n.granted) != 3 {
		t.Errorf("granted = %+v", n.granted)
	}

	// The node tokens came once, so from here on they can only be those of the saved session.
	master := openMaster(t, c.conf, n.master.Session())
	n.master = master
	_, err := master.Status(ctx, released)
	checkIs(t, err, ErrNotFound)
	misplaced := released
	misplaced.Node = failing.Node
	if err := master.Start(ctx, misplaced, LaunchContext{Command: "true"}); err == nil {
		t.Error("a container started on a node that it was not granted on")
	}
	check(t, master.Start(ctx, failing, LaunchContext{Command: "exit $CODE", Env: map[string]string{"CODE": "7"}}))
	running := filepath.Join(t.TempDir(), "running")
	for range 2 {
		check(t, master.Start(ctx, stopped, LaunchContext{Command: "touch " + running + " && exec sleep 300"}))
	}
	// A NodeManager can lose track of a container that is stopped in the middle of its launch.
	testenv.Eventually(t, patience, "the container to run", func() error { _, err := os.Stat(running); return err })
	if status, err := master.Status(ctx, stopped); err != nil || status.Ended {
		t.Errorf("status = %+v, %v", status, err)
	}
	check(t, master.Stop(ctx, stopped))
	n.send(t, AllocateRequest{Release: []ContainerID{released.ID}})
	for id, want := range map[ContainerID]int{failing.ID: 7, stopped.ID: ExitKilledByMaster, released.ID: ExitAborted} {
		if exit := await(t, n, n.exits, id); exit.Status != want {
			t.Errorf("exit = %+v, want status %d", exit, want)
		}
	}

	check(t, c.client.Kill(ctx, submission.ID))
	awaitState(t, c.client, submission.ID, StateKilled)
	if apps, err := c.client.Applications(ctx, mine); err != nil || len(apps) != 0 {
		t.Errorf("live applications = %+v, %v", apps, err)
	}
	for _, ended := range []*Master{master, openMaster(t, c.conf, master.Session())} {
		_, err = ended.Allocate(ctx, AllocateRequest{})
		checkIs(t, err, ErrAttemptOver)
	}
}

// checkRefusals makes calls that must fail and leave the session as it was.
func (c cluster) checkRefusals(t *testing.T, session MasterSession) {
	master := openMaster(t, c.conf, session)
	_, err := master.Register(t.Context(), registration)
	checkIs(t, err, ErrAlreadyRegistered)
	for _, ask := range []Ask{{ID: 9, Resource: Resource{MemoryMiB: 1 << 30, VCores: 1}}, {ID: 9, Resource: small, NodeLabel: "absent"}} {
		_, err = master.Allocate(t.Context(), AllocateRequest{Asks: []Ask{ask}})
		checkIs(t, err, ErrInvalidAsk)
	}
	wrongToken, outOfStep := session, session
	wrongToken.Token.Password = []byte("wrong")
	outOfStep.ResponseID = 99
	for _, bad := range []MasterSession{wrongToken, outOfStep} {
		_, err = openMaster(t, c.conf, bad).Allocate(t.Context(), AllocateRequest{})
		checkIs(t, err, ErrAttemptOver)
	}
}

func (c cluster) testSurvival(t *testing.T) {
	ctx, submission := t.Context(), c.submit(t)
	first := awaitHandover(t, submission, 1)
	n := follow(openMaster(t, c.conf, first.Session))
	n.send(t, AllocateRequest{Asks: []Ask{{ID: 1, Resource: small}, {ID: 2, Resource: small}}, Avoid: []string{"127.0.0.2"}})
	kept, marker := await(t, n, n.granted, 1), await(t, n, n.granted, 2)
	// Only a container known to be running is kept, and a later exit from its node shows that it is known.
	check(t, n.master.Start(ctx, kept, LaunchContext{Command: "exec sleep 300"}))
	check(t, n.master.Start(ctx, marker, LaunchContext{Command: "true"}))
	if exit := await(t, n, n.exits, marker.ID); exit.Status != ExitSuccess {
		t.Errorf("exit = %+v", exit)
	}

	check(t, c.client.FailAttempt(ctx, first.Session.Attempt))
	second := awaitHandover(t, submission, 2)
	if !slices.ContainsFunc(second.Registered.Survivors, func(s Container) bool { return s.ID == kept.ID && s.Node == kept.Node }) {
		t.Errorf("survivors = %+v", second.Registered.Survivors)
	}
	n = follow(openMaster(t, c.conf, second.Session))
	_, err := n.master.Status(ctx, kept)
	check(t, err)
	n.send(t, AllocateRequest{})

	check(t, c.sandbox.Stop(testenv.ResourceManager))
	_, err = n.master.Allocate(ctx, AllocateRequest{})
	checkIs(t, err, ErrUnavailable)
	check(t, c.sandbox.Start(testenv.ResourceManager))
	testenv.Eventually(t, patience, "the ResourceManager to ask for a new registration", func() error {
		if _, err := n.master.Allocate(ctx, AllocateRequest{}); !errors.Is(err, ErrNotRegistered) {
			return fmt.Errorf("got %w", err)
		}
		return nil
	})
	_, err = n.master.Register(ctx, registration)
	check(t, err)
	n.send(t, AllocateRequest{})

	check(t, n.master.Finish(ctx, true, "all done"))
	if app := awaitState(t, c.client, submission.ID, StateFinished); !app.Succeeded || !strings.Contains(app.Diagnostics, "all done") {
		t.Errorf("application = %+v", app)
	}
}

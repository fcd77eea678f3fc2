package yarnclient

import (
	"context"
	"fmt"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
)

// State is an application's state, as YARN prints it.
type State string

// An application is accepted while it waits for a master, at first and between attempts.
const (
	StateNew       State = "NEW"
	StateNewSaving State = "NEW_SAVING"
	StateSubmitted State = "SUBMITTED"
	StateAccepted  State = "ACCEPTED"
	StateRunning   State = "RUNNING"
	StateFinished  State = "FINISHED"
	StateFailed    State = "FAILED"
	StateKilled    State = "KILLED"
)

// Ended reports whether the state is final.
func (s State) Ended() bool { return s == StateFinished || s == StateFailed || s == StateKilled }

// Submission describes a new application. Zero values leave the choice to YARN.
type Submission struct {
	// ID comes from NewApplication.
	ID                ApplicationID
	Name, Type, Queue string
	// Tags are printable ASCII. YARN turns them to lower case.
	Tags      []string
	Priority  int
	NodeLabel string
	// Master and Resource describe the application master's container.
	Master   LaunchContext
	Resource Resource
	// MaxAttempts is silently capped by yarn.resourcemanager.am.max-attempts.
	MaxAttempts int
	// FailureWindow is how long a failed attempt counts towards MaxAttempts; zero is for ever.
	FailureWindow time.Duration
	// KeepContainers lets running containers outlive a failed attempt.
	KeepContainers bool
}

// Application is the ResourceManager's report on an application.
type Application struct {
	ID                ApplicationID
	Name, User, Queue string
	State             State
	// Succeeded is what the master told Finish. StateFinished says only that it was called.
	Succeeded   bool
	Diagnostics string
	// TrackingURL leads through YARN's web proxy.
	TrackingURL string
	// Host and Port are those of the master's Registration, while the state is StateRunning.
	Host    string
	Port    int
	Tags    []string
	Attempt AttemptID
	Started time.Time
	Used    Resource
}

// Filter selects the applications that match all of its fields that are set.
type Filter struct {
	Type, User string
	// Tags selects applications with at least one of them.
	Tags []string
	// Live leaves out applications that have ended.
	Live bool
}

// NewApplication returns an id to submit with, and the size of the cluster's largest container.
func (c *Client) NewApplication(ctx context.Context) (ApplicationID, Resource, error) {
	var reply pb.NewApplicationReply
	if err := c.rms.call(ctx, "getNewApplication", &pb.Empty{}, &reply); err != nil {
		return "", Resource{}, err
	}
	return decodeApplicationID(reply.Id), decodeResource(reply.Max), nil
}

// Submit hands an application to YARN, and is safe to repeat. The scheduler can
// still reject it afterwards: watch Application for StateFailed and its Diagnostics.
func (c *Client) Submit(ctx context.Context, s Submission) error {
	id, err := s.ID.encode()
	if err != nil {
		return err
	}
	master, err := s.Master.encode()
	if err != nil {
		return err
	}
	submission := &pb.Submission{
		Id: id, Name: s.Name, Type: s.Type, Queue: s.Queue, Tags: s.Tags, NodeLabel: s.NodeLabel,
		Master: master, Resource: s.Resource.encode(),
		MaxAttempts: int32(s.MaxAttempts), FailureWindowMillis: s.FailureWindow.Milliseconds(), KeepContainers: s.KeepContainers,
	}
	if s.Priority != 0 {
		submission.Priority = &pb.Priority{Value: int32(s.Priority)}
	}
	return c.rms.call(ctx, "submitApplication", &pb.SubmitRequest{Submission: submission}, &pb.Empty{})
}

// Application reports on one application.
func (c *Client) Application(ctx context.Context, id ApplicationID) (Application, error) {
	wireID, err := id.encode()
	if err != nil {
		return Application{}, err
	}
	var reply pb.ApplicationReply
	if err := c.rms.call(ctx, "getApplicationReport", &pb.ApplicationRequest{Id: wireID}, &reply); err != nil {
		return Application{}, err
	}
	if reply.Application == nil {
		return Application{}, fmt.Errorf("%s: %w", id, ErrNotFound)
	}
	return decodeApplication(reply.Application), nil
}

// Applications reports on the applications that match, in no particular order.
func (c *Client) Applications(ctx context.Context, filter Filter) ([]Application, error) {
	request := &pb.ApplicationsRequest{Tags: filter.Tags}
	if filter.Type != "" {
		request.Types = []string{filter.Type}
	}
	if filter.User != "" {
		request.Users = []string{filter.User}
	}
	if filter.Live {
		request.States = []pb.Application_State{
			pb.Application_NEW, pb.Application_NEW_SAVING, pb.Application_SUBMITTED, pb.Application_ACCEPTED, pb.Application_RUNNING,
		}
	}
	var reply pb.ApplicationsReply
	if err := c.rms.call(ctx, "getApplications", request, &reply); err != nil {
		return nil, err
	}
	return decodeAll(reply.Applications, decodeApplication), nil
}

// Kill ends an application, and returns once the ResourceManager has recorded
// that. Its containers are stopped shortly afterwards.
func (c *Client) Kill(ctx context.Context, id ApplicationID) error {
	wireID, err := id.encode()
	if err != nil {
		return err
	}
	return c.rms.callUntilDone(ctx, "forceKillApplication", &pb.ApplicationRequest{Id: wireID})
}

// FailAttempt ends one attempt, so that YARN starts the next without waiting for
// a silent master to expire. It counts as a failure, and is safe to repeat.
func (c *Client) FailAttempt(ctx context.Context, id AttemptID) error {
	wireID, err := id.encode()
	if err != nil {
		return err
	}
	return c.rms.call(ctx, "failApplicationAttempt", &pb.FailAttemptRequest{Id: wireID}, &pb.Empty{})
}

func decodeApplication(a *pb.Application) Application {
	return Application{
		ID:          decodeApplicationID(a.Id),
		Name:        a.Name,
		User:        a.User,
		Queue:       a.Queue,
		State:       State(a.State.String()),
		Succeeded:   a.FinalStatus == pb.FinalStatus_SUCCEEDED,
		Diagnostics: a.Diagnostics,
		TrackingURL: a.TrackingUrl,
		Host:        a.Host,
		Port:        int(a.Port),
		Tags:        a.Tags,
		Attempt:     decodeAttemptID(a.Attempt),
		Started:     time.UnixMilli(a.StartedMillis).UTC(),
		Used:        decodeResource(a.Usage.GetUsed()),
	}
}

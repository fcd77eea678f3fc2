package localyarn

import (
	"context"
	"os"
	"slices"

	"github.com/jstorm-yarn/jstorm-yarn/internal/procs"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

// Master has the methods of yarnclient.Master that an application master needs.
type Master struct {
	app       application
	attempt   yarnclient.AttemptID
	lastGrant int
	processes procs.Table
}

// Master returns the master's side of an attempt.
func (c Client) Master(attempt yarnclient.AttemptID) *Master {
	return &Master{app: c.application(attempt.Application()), attempt: attempt}
}

func (m *Master) Session() yarnclient.MasterSession {
	return yarnclient.MasterSession{Attempt: m.attempt}
}

func (m *Master) Register(context.Context, yarnclient.Registration) (yarnclient.Registered, error) {
	return yarnclient.Registered{Max: unlimited, Survivors: m.app.containers()}, nil
}

func (m *Master) Allocate(_ context.Context, r yarnclient.AllocateRequest) (reply yarnclient.AllocateReply, err error) {
	// Listed before the scan, since a container is recorded only once it runs.
	launched := m.app.containers()
	alive := map[string]bool{}
	for _, p := range m.processes.Scan(m.app.owns) {
		alive[p.Container] = alive[p.Container] || p.Worker == ""
	}
	for _, c := range launched {
		if !alive[string(c.ID)] || slices.Contains(r.Release, c.ID) {
			procs.Kill(procs.Is(string(c.ID)), procs.All)
			_ = os.RemoveAll(m.app.workDir(c.ID)) // its exit is reported again if this fails
			reply.Exits = append(reply.Exits, yarnclient.Exit{ID: c.ID, Status: yarnclient.ExitInvalid, Diagnostics: m.app.lastWords(c.ID)})
		}
	}
	for _, ask := range r.Asks {
		if ask.Cancel {
			continue
		}
		id, err := m.nextID()
		if err != nil {
			return reply, err
		}
		reply.Granted = append(reply.Granted, yarnclient.Container{ID: id, Host: Host, Resource: ask.Resource, Priority: ask.Priority, AskID: ask.ID})
	}
	return reply, nil
}

// nextID claims an id by making its log directory, which outlives the container.
func (m *Master) nextID() (yarnclient.ContainerID, error) {
	for {
		m.lastGrant++
		id := m.app.containerID(m.attempt.Number(), m.lastGrant)
		if err := os.Mkdir(m.app.logDir(id), 0o700); !os.IsExist(err) {
			return id, err
		}
	}
}

func (m *Master) Start(_ context.Context, c yarnclient.Container, launch yarnclient.LaunchContext) error {
	return m.app.launch(c, launch)
}

// Finish ends every container but the master's own, which then retires.
func (m *Master) Finish(context.Context, bool, string) error {
	own := string(m.app.containerID(m.attempt.Number(), 1))
	procs.Kill(m.app.owns, func(p procs.Process) bool { return p.Container != own })
	return nil
}

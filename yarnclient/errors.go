package yarnclient

import (
	"context"
	"errors"
	"strings"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/ipc"
)

// Failures are sorted by what the caller should do next; test them with errors.Is.
// The *ipc.RemoteError or *ipc.TransportError behind one is there for errors.As.
var (
	// ErrUnavailable means that the server is down, on standby or not ready. Repeat the call unchanged.
	ErrUnavailable = errors.New("YARN is unavailable")
	// ErrNotFound means that YARN knows no such application, queue or container.
	ErrNotFound = errors.New("not found")
	// ErrNotRegistered means that the ResourceManager has restarted, or Register was
	// never called. Register, then send every open ask, release and avoided host again.
	ErrNotRegistered = errors.New("the application master is not registered")
	// ErrAlreadyRegistered can follow a Register whose reply was lost. Carry on with Allocate.
	ErrAlreadyRegistered = errors.New("the application master is already registered")
	// ErrAttemptOver means that the ResourceManager no longer takes this master's
	// word: the attempt is unknown, its token invalid or its response id out of step.
	ErrAttemptOver = errors.New("the application attempt is over")
	// ErrInvalidAsk means that a size or node label cannot be granted.
	// Nothing in the request took effect, releases included.
	ErrInvalidAsk = errors.New("invalid request for resources")
)

// rule gives the meaning of a Java exception. Where YARN throws one class for
// several things, the text that tells them apart is named too.
type rule struct {
	class, text string
	meaning     error
}

var resourceManagerRules = []rule{
	{"StandbyException", "", ErrUnavailable},
	{"RetriableException", "", ErrUnavailable},
	{"ApplicationNotFoundException", "", ErrNotFound},
	{"ApplicationMasterNotRegisteredException", "", ErrNotRegistered},
	{"InvalidApplicationMasterRequestException", "already registered", ErrAlreadyRegistered},
	{"InvalidApplicationMasterRequestException", "", ErrAttemptOver},
	{"ApplicationAttemptNotFoundException", "", ErrAttemptOver},
	{"InvalidToken", "", ErrAttemptOver},
	{"SaslException", "", ErrAttemptOver},
	{"InvalidResourceRequestException", "", ErrInvalidAsk},
	{"InvalidLabelResourceRequestException", "", ErrInvalidAsk},
}

// A NodeManager that refuses a token says nothing about the attempt.
var nodeManagerRules = []rule{
	{"NMNotYetReadyException", "", ErrUnavailable},
	{"RetriableException", "", ErrUnavailable},
	{"YarnException", "is not handled by this NodeManager", ErrNotFound},
	{"YarnException", "was recently stopped", ErrNotFound},
}

// classified adds a meaning to an error without changing its text.
type classified struct {
	error
	meaning error
}

func (c classified) Unwrap() []error { return []error{c.error, c.meaning} }

func classify(err error, rules []rule) error {
	if _, unanswered := errors.AsType[*ipc.TransportError](err); unanswered && !errors.Is(err, context.Canceled) {
		return classified{err, ErrUnavailable}
	}
	if remote, ok := errors.AsType[*ipc.RemoteError](err); ok {
		for _, r := range rules {
			if remote.SimpleClass() == r.class && strings.Contains(remote.Message, r.text) {
				return classified{err, r.meaning}
			}
		}
	}
	return err
}

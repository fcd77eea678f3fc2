package daemon

import (
	"context"
	"sync"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

// successorPatience is how long a new attempt has to make itself known, beyond
// the window in which its failure would end the application.
const successorPatience = time.Minute

// attemptEnder ends the attempts of masters that are lost.
type attemptEnder struct {
	yarn   resourceManager
	window time.Duration

	mu sync.Mutex
	// successor has been YARN's current attempt since that time.
	successor yarnclient.AttemptID
	since     time.Time
}

// end is called again and again while the last known master is silent. If YARN
// has moved on, the next master may have been lost before anyone heard of it.
func (e *attemptEnder) end(ctx context.Context, silent yarnclient.AttemptID, now time.Time) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	app, err := e.yarn.Application(ctx, silent.Application())
	switch {
	case err != nil:
		return err
	case app.Attempt.Number() <= silent.Number():
		return e.yarn.FailAttempt(ctx, silent)
	case app.Attempt != e.successor:
		e.successor, e.since = app.Attempt, now
	case now.Sub(e.since) > e.window+successorPatience:
		return e.yarn.FailAttempt(ctx, app.Attempt)
	}
	return nil
}

// Package hooks runs the operator's validator and notifier, which stand in for
// JStorm's Java plug-ins. Each is a command given JSON on its standard input,
// or a URL to which the JSON is posted.
package hooks

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/spec"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/topology"
)

const (
	maxAnswerBytes = 2000
	maxQueued      = 1000
	// pipePatience is how long a hook's children may keep its output open.
	pipePatience = 100 * time.Millisecond
)

// message is what a hook is given.
type message struct {
	Cluster    string          `json:"cluster"`
	Action     topology.Action `json:"action"`
	Topology   string          `json:"topology"`
	ID         string          `json:"id"`
	Workers    int             `json:"workers"`
	Components map[string]int  `json:"components"`
	Conf       stock.Conf      `json:"conf,omitempty"`
}

// Runner runs one cluster's hooks.
type Runner struct {
	cluster string
	hooks   spec.Hooks
	record  state.Recorder
	queue   chan message
}

// New makes a Runner. Notifications go out only while Run runs.
func New(cluster string, hooks spec.Hooks, record state.Recorder) *Runner {
	return &Runner{cluster, hooks, record, make(chan message, maxQueued)}
}

func (r *Runner) message(action topology.Action, t *state.Topology, conf stock.Conf) message {
	m := message{r.cluster, action, t.Name, t.ID, t.Rules.Workers, map[string]int{}, conf}
	for _, c := range t.Components {
		m.Components[c.Name] = len(c.Tasks)
	}
	return m
}

// Validate refuses a topology unless the validator accepts it. One that fails
// or does not answer refuses too: a check that can be skipped is none.
func (r *Runner) Validate(action topology.Action, t *state.Topology, conf stock.Conf) error {
	if !isSet(r.hooks.Validate) {
		return nil
	}
	if err := r.call(context.Background(), r.hooks.Validate, r.message(action, t, conf)); err != nil {
		return topology.Invalid("the cluster's validator refused topology %q: %v", t.Name, err)
	}
	return nil
}

// Notify queues word of an action, and never waits.
func (r *Runner) Notify(action topology.Action, t *state.Topology) {
	if !isSet(r.hooks.Notify) {
		return
	}
	select {
	case r.queue <- r.message(action, t, nil):
	default:
		r.record.Say(state.TopologyEvent, t.Name, "the notifier was not told of the %s, because it is %d behind", action, maxQueued)
	}
}

// Run delivers notifications, in order, until ctx ends.
func (r *Runner) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case m := <-r.queue:
			if err := r.call(ctx, r.hooks.Notify, m); err != nil {
				r.record.Say(state.TopologyEvent, m.Topology, "the notifier failed on the %s: %v", m.Action, err)
			}
		}
	}
}

func isSet(hook spec.Hook) bool { return hook.URL != "" || len(hook.Command) > 0 }

func (r *Runner) call(ctx context.Context, hook spec.Hook, m message) error {
	ctx, cancel := context.WithTimeout(ctx, r.hooks.Timeout)
	defer cancel()
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	var answer clipped
	if hook.URL != "" {
		err = post(ctx, hook.URL, body, &answer)
	} else {
		err = run(ctx, hook.Command, body, &answer)
	}
	switch said := strings.TrimSpace(strings.ToValidUTF8(string(answer), "")); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("no answer within hooks.timeout, %s", r.hooks.Timeout)
	case said != "":
		return fmt.Errorf("%s (%w)", said, err)
	}
	return err
}

func run(ctx context.Context, command []string, body []byte, answer io.Writer) error {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(body), answer, answer, pipePatience
	// A script that times out is usually waiting for a child, which must end too.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

// client follows no redirect: a login page's 200 would pass for acceptance.
var client = http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func post(ctx context.Context, target string, body []byte, answer io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(body))
	if err != nil {
		return errors.New("its URL is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // without the URL, which may hold a token
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	_, _ = io.CopyN(answer, response.Body, maxAnswerBytes) // the status is the verdict
	return errors.New("HTTP " + response.Status)
}

// clipped keeps the start of what is written to it.
type clipped []byte

func (c *clipped) Write(p []byte) (int, error) {
	*c = append(*c, p[:min(len(p), maxAnswerBytes-len(*c))]...)
	return len(p), nil
}

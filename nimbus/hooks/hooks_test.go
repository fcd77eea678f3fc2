package hooks

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/spec"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/topology"
)

var counts = &state.Topology{ID: "counts-1-2", Name: "counts", Plan: state.Plan{
	Rules: state.Rules{Workers: 2}, Components: []state.Component{{Name: "split", Tasks: []int{1, 2, 3}}},
}}

func script(text string, args ...string) spec.Hook {
	return spec.Hook{Command: append([]string{"/bin/sh", "-c", text, "hook"}, args...)}
}

func web(t *testing.T, handler http.HandlerFunc) spec.Hook {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return spec.Hook{URL: server.URL + "/?token=hidden"}
}

func validate(hook spec.Hook, timeout time.Duration) error {
	return New("prod", spec.Hooks{Validate: hook, Timeout: timeout}, nil).Validate(topology.Update, counts, stock.Conf{"owner": "$(me)"})
}

func TestVerdicts(t *testing.T) {
	const message = `{"cluster":"prod","action":"update","topology":"counts","id":"counts-1-2","workers":2,"components":{"split":3},"conf":{"owner":"$(me)"}}`
	for name, c := range map[string]struct {
		hook spec.Hook
		want string
	}{
		"none":             {spec.Hook{}, ""},
		"command accepts":  {script(`[ "$(cat)" = "$1" ]`, message), ""},
		"command refuses":  {script("echo too many; echo workers >&2; exit 3"), "too many\nworkers (exit status 3)"},
		"command chatters": {script("yes | head -c 1000000; false"), "y (exit status 1)"},
		"command is gone":  {spec.Hook{Command: []string{filepath.Join(t.TempDir(), "gone")}}, "no such file"},
		"webhook accepts":  {web(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }), ""},
		"webhook refuses": {web(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			http.Error(w, r.Method+" "+r.Header.Get("Content-Type")+" "+string(body), http.StatusForbidden)
		}), "POST application/json " + message + " (HTTP 403 Forbidden)"},
		"webhook redirects": {web(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/login" {
				http.Redirect(w, r, "/login", http.StatusFound)
			}
		}), "HTTP 302"},
		"webhook hangs up": {web(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), `refused topology "counts"`},
	} {
		err := validate(c.hook, time.Minute)
		if err == nil && c.want == "" {
			continue
		}
		refusal, ok := errors.AsType[*topology.InvalidError](err)
		if !ok || c.want == "" || !strings.Contains(refusal.Reason, c.want) || strings.Contains(refusal.Reason, "hidden") || len(refusal.Reason) > 2*maxAnswerBytes {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestATimeoutRefusesAndEndsTheHooksChildren(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	verdict := make(chan error)
	go func() { verdict <- validate(script(`(sleep 20; echo survived) >"$1"; true`, pipe), time.Second) }()
	if said, err := os.ReadFile(pipe); err != nil || len(said) > 0 {
		t.Errorf("the child said %q, %v", said, err)
	}
	if err := <-verdict; err == nil || !strings.Contains(err.Error(), "no answer within hooks.timeout, 1s") {
		t.Errorf("got %v", err)
	}
}

func TestASlowNotifierDelaysNobodyAndItsFailuresAreRecorded(t *testing.T) {
	heard, events := make(chan string), make(chan state.Event, 10)
	hook := web(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		select {
		case heard <- string(body):
		case <-r.Context().Done():
		}
		http.Error(w, "pager is down", http.StatusBadGateway)
	})
	runner := New("prod", spec.Hooks{Notify: hook, Timeout: time.Minute}, func(e state.Event) { events <- e })
	runner.Notify(topology.Activate, counts)
	for range maxQueued {
		runner.Notify(topology.Kill, counts)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go runner.Run(ctx)
	for i, got := range []string{(<-events).Message, <-heard, (<-events).Message, <-heard} {
		want := []string{"not told of the kill, because it is 1000 behind", `"action":"activate"`, "failed on the activate: pager is down", `"action":"kill"`}[i]
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

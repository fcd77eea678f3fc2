//go:build services

package nimbus_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

// Both kinds of hook note each message in a file, refuse one that says "veto",
// and never answer one that says "stall".
func commandHook(t *testing.T, notes string) string {
	return fmt.Sprintf("[%q, %q]", harness.WriteFile(t, "hook", `#!/bin/sh
message=$(cat)
printf '%s\n' "$message" >>"$1"
case $message in
*veto*) echo "ask the streaming team first" >&2; exit 1 ;;
*stall*) sleep 600 ;;
esac
`), notes)
}

func webHook(t *testing.T, notes string) string {
	file, err := os.Create(notes)
	harness.Check(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		message, _ := io.ReadAll(r.Body)
		fmt.Fprintln(file, string(message))
		if strings.Contains(string(message), "veto") {
			http.Error(w, "ask the streaming team first", http.StatusForbidden)
		} else if strings.Contains(string(message), "stall") {
			<-r.Context().Done()
		}
	}))
	t.Cleanup(func() {
		server.Close()
		file.Close()
	})
	return server.URL
}

// actions shortens each of a hook's messages to "ACTION TOPOLOGY".
func actions(messages []string) {
	for i, text := range messages {
		var m struct{ Action, Topology string }
		if json.Unmarshal([]byte(text), &m) == nil {
			messages[i] = m.Action + " " + m.Topology
		}
	}
}

func TestHooks(t *testing.T) {
	t.Parallel()
	for name, hook := range map[string]func(*testing.T, string) string{"command": commandHook, "webhook": webHook} {
		t.Run(name, func(t *testing.T) {
			validated, notified := output{t, filepath.Join(t.TempDir(), "validated")}, output{t, filepath.Join(t.TempDir(), "notified")}
			c := idle(harness.Local(t, idleSpec(t, roomy+
				fmt.Sprintf("hooks: {validate: %s, notify: %s, timeout: 5s}", hook(t, validated.path), hook(t, notified.path)))))

			refusal := c.Run("jar", jar(t, "app"), "app.Diary", "veto", os.DevNull)
			if refusal.Code == 0 || !strings.Contains(refusal.Stderr, "ask the streaming team first") {
				t.Errorf("the stock client did not pass on the refusal: %+v", refusal)
			}
			before := c.place("good", harness.Graph(1))
			c.Refused("validator refused.*ask the streaming team first", "update_topology", "good", "-c", "owner=veto")
			wantUntouched(c, before)

			stalled, second := make(chan error, 1), idle(c.Cluster)
			go func() { stalled <- second.submit("stall", harness.Graph(1)) }()
			validated.await(actions, []string{"submit veto", "submit good", "update good", "submit stall"})
			harness.Check(t, c.nimbus.Deactivate(t.Context(), "good", ""))
			harness.Check(t, c.submit("other", harness.Graph(1)))
			if len(stalled) > 0 {
				t.Error("other requests waited for the validator")
			}
			wantError(t, <-stalled, "no answer within hooks.timeout, 5s")
			c.Must("kill", "good", "0")
			notified.await(actions, []string{"submit good", "deactivate good", "submit other", "kill good"})
		})
	}
}

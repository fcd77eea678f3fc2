package leader_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/admin"
	"github.com/jstorm-yarn/jstorm-yarn/internal/spec"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/test/simulation"
)

// sized is a spec whose supervisors have room for two workers each.
func sized(least, most int) spec.Spec {
	s := simulation.Spec()
	s.Supervisors.Bounds = state.Bounds{Min: least, Max: most}
	return s
}

// run submits a topology, and returns its workers once they run.
func run(t *testing.T, w *simulation.World, name string, workers int) []state.Worker {
	t.Helper()
	_, err := w.Leader().Submit(simulation.Submission(name, workers))
	must(t, err)
	w.Settle()
	return w.Topology(name).Workers
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantSupervisors(t *testing.T, w *simulation.World, want int) {
	t.Helper()
	if got := len(w.Containers(state.Supervisor)); got != want {
		t.Fatalf("there are %d supervisors, not %d\n%s", got, want, w.Trace())
	}
}

func TestARepeatedRequestTakesEffectOnceAcrossAFailover(t *testing.T) {
	w := simulation.New(t, sized(1, 1))
	for _, id := range []string{"short", strings.Repeat("long", 50)} {
		for range 2 {
			_, err := w.Leader().Resize(admin.Resize{Request: id, Step: new(1)})
			must(t, err)
			for _, c := range w.Containers(state.Master, state.Standby) {
				c.KillDaemon()
			}
		}
	}
	w.Settle()
	wantSupervisors(t, w, 3)
}

// meanwhile gives a function that runs do on another goroutine, and waits for it.
func meanwhile(do func() error) func() error {
	return func() error {
		done := make(chan error, 1)
		go func() { done <- do() }()
		select {
		case err := <-done:
			return err
		case <-time.After(time.Minute):
			return errors.New("it waits for the lock")
		}
	}
}

func TestAResizeIsRehearsedBesideCommands(t *testing.T) {
	w := simulation.New(t, sized(1, 1))
	run(t, w, "counts", 1)
	l := w.Leader()
	err := l.Command(meanwhile(func() error {
		_, err := l.Resize(admin.Resize{Step: new(-1)})
		return err
	}))
	if err == nil || !strings.Contains(err.Error(), "would strand workers") {
		t.Errorf("want the rehearsal's refusal, not %v", err)
	}
}

func TestCommandsWaitForNoPlan(t *testing.T) {
	w := simulation.New(t, sized(1, 1))
	run(t, w, "counts", 1)
	l := w.Leader()
	must(t, l.Plan(meanwhile(func() error {
		return errors.Join(l.SetActive("", "counts", false), l.SetMonitored("counts", true), l.Kill("", "counts", new(int32(30))))
	})))
	if status := w.Topology("counts").Status; status != state.Killed {
		t.Errorf("the topology is %s", status)
	}
	must(t, l.Kill("", "counts", new(int32(0))))
	if left, err := l.View().Named("counts"); err == nil {
		t.Errorf("a kill with no wait leaves it %s", left.Status)
	}
}

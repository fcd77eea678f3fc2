package appmaster_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/admin"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/test/simulation"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

// Each test ends by settling, which fails on a leaked container or an open ask.

func resize(t *testing.T, w *simulation.World, r admin.Resize) {
	t.Helper()
	if _, err := w.Leader().Resize(r); err != nil {
		t.Fatal(err)
	}
}

func ids(containers []*simulation.Container) (ids []string) {
	for _, c := range containers {
		ids = append(ids, c.ID)
	}
	return ids
}

// asks lists what YARN has been asked for, less the cancellations.
func asks(w *simulation.World) (asks []yarnclient.Ask) {
	for _, request := range w.YARN.Requests {
		asks = append(asks, slices.DeleteFunc(slices.Clone(request.Asks), func(a yarnclient.Ask) bool { return a.Cancel })...)
	}
	return asks
}

func awaitExit(w *simulation.World, cause string) (ended state.Ended) {
	w.Await("an exit: "+cause, time.Minute, func() bool {
		return slices.ContainsFunc(w.Observed().Fleet.Ended, func(e state.Ended) bool {
			ended = e
			return strings.Contains(e.Cause, cause)
		})
	})
	return ended
}

func TestASatisfiedAskIsNotResent(t *testing.T) {
	w := simulation.New(t, simulation.Spec())
	w.YARN.Restart(time.Second)
	w.Settle()
	if sent := asks(w); len(sent) != 3 {
		t.Errorf("for a standby and two supervisors, YARN was asked for %v", sent)
	}
}

func TestASurplusGrantIsReturned(t *testing.T) {
	w := simulation.New(t, simulation.Spec())
	before := ids(w.Containers(state.Supervisor))
	w.YARN.Full = true
	resize(t, w, admin.Resize{Step: new(1)})
	w.Run(10 * time.Second)

	// The grant crosses the heartbeat that withdraws its ask.
	resize(t, w, admin.Resize{Step: new(-1)})
	w.YARN.GrantNow()
	awaitExit(w, "granted after its ask was withdrawn")
	w.Settle()
	if after := ids(w.Containers(state.Supervisor)); !slices.Equal(after, before) {
		t.Errorf("the supervisors were %v, and are %v", before, after)
	}
}

func TestAFailedLaunchIsReleased(t *testing.T) {
	w := simulation.New(t, simulation.Spec())
	w.YARN.FailsLaunch = func(string) bool { return true }
	resize(t, w, admin.Resize{Step: new(1)})
	if ended := awaitExit(w, "could not be started"); !ended.Stillborn {
		t.Errorf("%+v is not marked as stillborn", ended)
	}
	w.YARN.FailsLaunch = func(string) bool { return false }
	w.Settle()
}

func TestAFailingNodeIsAvoidedAndReadmitted(t *testing.T) {
	w := simulation.New(t, simulation.Spec())
	const bad = "n5"
	w.YARN.FailsLaunch = func(host string) bool { return host == bad }
	// With a supervisor on every other node, spreading keeps choosing this one.
	resize(t, w, admin.Resize{Step: new(5)})
	w.Settle()
	if !w.YARN.Blacklist[bad] || len(w.YARN.Blacklist) != 1 {
		t.Fatalf("launches fail on %s, and the blacklist is %v", bad, w.YARN.Blacklist)
	}
	w.YARN.Restart(time.Second)
	w.Await("the blacklist to be sent again", time.Minute, func() bool { return w.YARN.Blacklist[bad] })
	w.Await("the node to be readmitted", 10*time.Minute, func() bool { return !w.YARN.Blacklist[bad] })
}

func TestStandbysGoToOtherNodesThanTheMaster(t *testing.T) {
	s := simulation.Spec()
	s.Standbys = 5
	hosts := map[string]bool{}
	for _, c := range simulation.New(t, s).Containers(state.Master, state.Standby) {
		hosts[c.Host] = true
	}
	if len(hosts) != 6 {
		t.Errorf("a master and five standbys are on %v", hosts)
	}
}

func TestAResyncResendsOpenAsksAndReleases(t *testing.T) {
	w := simulation.New(t, simulation.Spec())
	w.YARN.Full = true
	resize(t, w, admin.Resize{Standbys: new(2)})
	w.Run(10 * time.Second)

	w.YARN.Restart(time.Minute)
	resize(t, w, admin.Resize{Step: new(-1)})
	awaitExit(w, "a resize removes it")
	w.YARN.Full = false
	w.Settle()
	if standbys, supervisors := w.Containers(state.Standby), w.Containers(state.Supervisor); len(standbys) != 2 || len(supervisors) != 1 {
		t.Errorf("there are %v and %v", ids(standbys), ids(supervisors))
	}
}

func TestARestartedDaemonResumesFromTheJournal(t *testing.T) {
	w := simulation.New(t, simulation.Spec())
	w.YARN.Full = true
	resize(t, w, admin.Resize{Step: new(1)})
	w.Run(10 * time.Second)
	attempt, sent := w.Observed().Fleet.Attempt, len(asks(w))

	w.Containers(state.Master)[0].KillDaemon()
	w.Run(10 * time.Second)
	w.YARN.Full = false
	w.Settle()
	if now := w.Observed().Fleet.Attempt; now != attempt || len(asks(w)) != sent {
		t.Errorf("%s with %d asks became %s with %d", attempt, sent, now, len(asks(w)))
	}
}

func TestANewAttemptAdoptsSurvivorsThatAreReportedLate(t *testing.T) {
	w := simulation.New(t, simulation.Spec())
	before := ids(w.Containers(state.Supervisor))
	w.Containers(state.Master)[0].End(1)
	w.YARN.Restart(time.Second)
	w.Settle()
	if after := ids(w.Containers(state.Supervisor)); !slices.Equal(after, before) {
		t.Errorf("the supervisors were %v, and are %v", before, after)
	}
}

func TestAPreemptionNoticeDrainsTheContainer(t *testing.T) {
	w := simulation.New(t, simulation.Spec())
	if _, err := w.Leader().Submit(simulation.Submission("a", 2)); err != nil {
		t.Fatal(err)
	}
	w.Settle()
	w.YARN.Preempt(w.Containers(state.Supervisor)[0])
	awaitExit(w, "released, because YARN is about to preempt it")
	w.Settle()
}

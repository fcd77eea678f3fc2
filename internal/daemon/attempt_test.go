package daemon

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

type fakeYARN struct {
	resourceManager
	current yarnclient.AttemptID
	failed  []int
}

func (y *fakeYARN) Application(context.Context, yarnclient.ApplicationID) (yarnclient.Application, error) {
	return yarnclient.Application{Attempt: y.current}, nil
}

func (y *fakeYARN) FailAttempt(_ context.Context, attempt yarnclient.AttemptID) error {
	y.failed = append(y.failed, attempt.Number())
	return nil
}

func TestASuccessorThatNeverReportsIsEndedOnlyAfterTheWindow(t *testing.T) {
	const first, second = "appattempt_1_0001_000001", "appattempt_1_0001_000002"
	yarn := &fakeYARN{}
	ender, start := attemptEnder{yarn: yarn, window: 30 * time.Second}, time.Now()
	for _, step := range []struct {
		current yarnclient.AttemptID
		seconds int
		failed  []int
	}{{first, 0, []int{1}}, {second, 10, []int{1}}, {second, 100, []int{1}}, {second, 101, []int{1, 2}}} {
		yarn.current = step.current
		if err := ender.end(t.Context(), first, start.Add(time.Duration(step.seconds)*time.Second)); err != nil || !slices.Equal(yarn.failed, step.failed) {
			t.Fatalf("after %d s, attempts %v were failed: %v", step.seconds, yarn.failed, err)
		}
	}
}

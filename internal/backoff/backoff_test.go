package backoff

import (
	"math"
	"testing"
	"time"
)

func TestTheWaitDoublesBetweenTheFreeFailuresAndTheMaximum(t *testing.T) {
	policy := Policy{Free: 2, First: time.Second, Max: 5 * time.Second}
	for failures, seconds := range map[int]float64{0: 0, 2: 0, 3: 1, 4: 2, 5: 4, 6: 5, 70: 5, math.MaxInt: 5} {
		if got := policy.After(failures); got.Seconds() != seconds {
			t.Errorf("after %d failures: %v, want %vs", failures, got, seconds)
		}
	}
}

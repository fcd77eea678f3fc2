package footprint

import (
	"testing"

	"pgregory.net/rapid"
)

func TestAWorkersShare(t *testing.T) {
	for _, c := range []struct{ heap, overhead, want int64 }{
		{512 * MiB, 0, 896},
		{512*MiB + 1, 0, 897},
		{10000 * MiB, 0, 11000},
		{512 * MiB, 100, 612},
	} {
		if got, want := Worker(c.heap, c.overhead, 2), (Resources{c.want, c.want + jvmReservedMiB, 2}); got != want {
			t.Errorf("%+v: got %+v, want %+v", c, got, want)
		}
	}
}

func TestAGrantHoldsItsNeedWithLittleToSpare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		need := Control.Plus(Worker(rapid.Int64Range(1, 1<<38).Draw(t, "heap"), rapid.Int64Range(0, 9999).Draw(t, "overhead"), 1))
		ratio := rapid.OneOf(rapid.Just(0.0), rapid.Just(2.1), rapid.Float64Range(1, 10)).Draw(t, "ratio")
		grant := GrantFor(need, ratio)
		if !Container(grant, 1, ratio).Holds(need) || Container(grant-2, 1, ratio).Holds(need) || Container(grant, 0, ratio).Holds(need) {
			t.Fatalf("%d MiB for %+v", grant, need)
		}
	})
}

package suggest

import (
	"strings"
	"testing"
)

func TestAmong(t *testing.T) {
	for _, c := range []struct{ name, known, want string }{
		{"dxfaulx", "batch default", `did you mean "default"?`},
		{"BATCH", "batches batch", `did you mean "batch"?`},
		{"stream", "batch default", "the queues are batch, default"},
		{"xy", "a b", "the queues are a, b"},
		{"any", "", "there are no queues"},
		{"stream", strings.Repeat("q ", 23), "the queues are " + strings.Repeat("q, ", 19) + "q and 3 more"},
	} {
		if got := Among(c.name, "queues", strings.Fields(c.known)); got != c.want {
			t.Errorf("%q among %q: got %q, want %q", c.name, c.known, got, c.want)
		}
	}
}

package topologies

import (
	"os"
	"slices"
	"testing"
	"testing/fstest"
)

func TestReadsTheBooks(t *testing.T) {
	dir := t.TempDir()
	if _, err := Missing(dir); err == nil {
		t.Error("an empty ledger passes for a complete one")
	}

	err := os.CopyFS(dir, fstest.MapFS{
		"emitted":   {Data: []byte("0\n1\n2\n3\n4\n")},
		"acked":     {Data: []byte("0\n2\n0\n")},
		"counted-3": {Data: []byte("0\n0\n")},
		"counted-4": {Data: []byte("2\n4\n1")},
	})
	if err != nil {
		t.Fatal(err)
	}
	if acked := Acked(dir); acked != 2 {
		t.Errorf("Acked = %d, want 2", acked)
	}
	if missing, err := Missing(dir); err != nil || !slices.Equal(missing, []int{1, 3}) {
		t.Errorf("Missing = %v, %v; want [1 3]", missing, err)
	}
}

package ports

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func reserve(t *testing.T, count int, within Range) *Reservation {
	t.Helper()
	r, err := Reserve(count, within)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Release)
	return r
}

// freeRange lies below the ports that the kernel hands out by itself.
func freeRange(t *testing.T, size int) Range {
	t.Helper()
	for first := 21000; first < 22000; first += size {
		within := Range{first, first + size - 1}
		if r, err := Reserve(size, within); err == nil {
			r.Release()
			return within
		}
	}
	t.Fatalf("found no %d free ports in a row", size)
	return Range{}
}

func listen(t *testing.T, port int) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func TestConcurrentReserversShareNoPort(t *testing.T) {
	const reservers, each = 10, 4
	for _, within := range []Range{{}, freeRange(t, reservers*each)} {
		held, failures := make([]*Reservation, reservers), make([]error, reservers)
		var group sync.WaitGroup
		for i := range held {
			group.Go(func() { held[i], failures[i] = Reserve(each, within) })
		}
		group.Wait()
		if err := errors.Join(failures...); err != nil {
			t.Fatal(err)
		}
		var all []int
		for _, r := range held {
			all = append(all, r.Ports...)
			r.Release()
		}
		slices.Sort(all)
		if all = slices.Compact(all); len(all) != reservers*each || within != (Range{}) && (all[0] != within.First || slices.Max(all) != within.Last) {
			t.Errorf("in %v they got %v", within, all)
		}
	}
}

func TestATakenPortIsSkippedAndAShortRangeIsExplained(t *testing.T) {
	within := freeRange(t, 3)
	listen(t, within.First+1)
	want := fmt.Sprintf("3 ports are needed and this host has 2 free in %d-%d; widen", within.First, within.Last)
	if _, err := Reserve(3, within); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
	reserve(t, 0, within)
	// Neither call has kept a port.
	if got := slices.Sorted(slices.Values(reserve(t, 2, within).Ports)); !slices.Equal(got, []int{within.First, within.Last}) {
		t.Errorf("in %v got %v", within, got)
	}
}

func TestAHoldAdmitsListenersAndOutlastsThem(t *testing.T) {
	within := freeRange(t, 1)
	r := reserve(t, 1, within)
	for range 2 {
		listener := listen(t, r.Ports[0])
		listener.Close()
		if _, err := net.Dial("tcp", listener.Addr().String()); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Errorf("a held port with no listener answers %v", err)
		}
		if _, err := Reserve(1, within); err == nil {
			t.Fatal("the hold went with the listener")
		}
	}
	r.Release()
	reserve(t, 1, within)
}

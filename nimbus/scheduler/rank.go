package scheduler

import "slices"

// rank orders candidates by its first difference. Lower is better.
type rank [6]int

func (r rank) compare(other rank) int { return slices.Compare(r[:], other[:]) }

// unless ranks the candidates that meet a wish ahead of the others.
func unless(met bool) int {
	if met {
		return 0
	}
	return 1
}

// queue picks the best candidate again and again while ranks change. Only the
// candidate last picked may improve, so the others are ranked anew only when
// they reach the front. Ties go to the earlier candidate.
type queue[T any] struct {
	candidates []T
	// rank reports false for a candidate that is out for good.
	rank func(T) (rank, bool)
	heap entries
}

// newQueue keeps its entries in room.
func newQueue[T any](candidates []T, room entries, rankOf func(T) (rank, bool)) queue[T] {
	heap := room[:0]
	for i, candidate := range candidates {
		if r, ok := rankOf(candidate); ok {
			heap = append(heap, entry{r, i})
		}
	}
	for i := len(heap)/2 - 1; i >= 0; i-- {
		heap.sink(i)
	}
	return queue[T]{candidates, rankOf, heap}
}

// best leaves the candidate in the queue.
func (q *queue[T]) best() (best T, found bool) {
	for ; len(q.heap) > 0; q.heap.sink(0) {
		front, last := &q.heap[0], len(q.heap)-1
		switch now, ok := q.rank(q.candidates[front.index]); {
		case !ok:
			*front, q.heap = q.heap[last], q.heap[:last]
		case now == front.rank:
			return q.candidates[front.index], true
		default:
			front.rank = now
		}
	}
	return best, false
}

type entry struct {
	rank  rank
	index int
}

func (e *entry) before(other *entry) bool {
	for i := range e.rank {
		if e.rank[i] != other.rank[i] {
			return e.rank[i] < other.rank[i]
		}
	}
	return e.index < other.index
}

// entries is a binary heap. Package heap would make an indirect call for each comparison and swap.
type entries []entry

func (e entries) sink(parent int) {
	for child := 2*parent + 1; child < len(e); parent, child = child, 2*child+1 {
		if child+1 < len(e) && e[child+1].before(&e[child]) {
			child++
		}
		if !e[child].before(&e[parent]) {
			return
		}
		e[parent], e[child] = e[child], e[parent]
	}
}

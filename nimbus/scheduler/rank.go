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
	// ranks has each candidate's, as it was when last asked.
	ranks []rank
	// heap is a binary heap of candidates' indexes. Package heap would make an
	// indirect call for each comparison and swap.
	heap []int
}

// newQueue is empty until it is ordered.
func newQueue[T any](candidates []T) queue[T] {
	return queue[T]{candidates: candidates, ranks: make([]rank, len(candidates)), heap: make([]int, 0, len(candidates))}
}

// ordered starts again with all the candidates, in the room of q.
func (q queue[T]) ordered(rankOf func(T) (rank, bool)) queue[T] {
	q.rank, q.heap = rankOf, q.heap[:0]
	for i, candidate := range q.candidates {
		var ok bool
		if q.ranks[i], ok = rankOf(candidate); ok {
			q.heap = append(q.heap, i)
		}
	}
	for i := len(q.heap)/2 - 1; i >= 0; i-- {
		sink(q.heap, q.ranks, i)
	}
	return q
}

// best leaves the candidate in the queue.
func (q *queue[T]) best() (best T, found bool) {
	for ; len(q.heap) > 0; sink(q.heap, q.ranks, 0) {
		front, last := q.heap[0], len(q.heap)-1
		switch now, ok := q.rank(q.candidates[front]); {
		case !ok:
			q.heap[0], q.heap = q.heap[last], q.heap[:last]
		case now == q.ranks[front]:
			return q.candidates[front], true
		default:
			q.ranks[front] = now
		}
	}
	return best, false
}

func sink(heap []int, ranks []rank, parent int) {
	for child := 2*parent + 1; child < len(heap); parent, child = child, 2*child+1 {
		if child+1 < len(heap) && before(ranks, heap[child+1], heap[child]) {
			child++
		}
		if !before(ranks, heap[child], heap[parent]) {
			return
		}
		heap[parent], heap[child] = heap[child], heap[parent]
	}
}

func before(ranks []rank, a, b int) bool {
	first, second := &ranks[a], &ranks[b]
	for i := range first {
		if first[i] != second[i] {
			return first[i] < second[i]
		}
	}
	return a < b
}

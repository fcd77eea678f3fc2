package metrics

// Estimates, in bytes, of what the Go heap holds for each stored thing.
const (
	topologyCost = 4096
	// metricCost covers a map of windows and a slot in each map that lists it.
	metricCost = 400
	// snapshotCost covers a snapshot with its whole numbers.
	snapshotCost = 208
	// floatCost is the allocator's smallest block, which one float may keep alive.
	floatCost = 16
)

func costOf(name string, metric windows) int {
	// The allocator rounds a string up by as much as an eighth.
	cost := metricCost + len(name) + len(name)/8
	for _, snapshot := range metric {
		cost += snapshotCost
		for _, value := range floats(snapshot) {
			if *value != nil {
				cost += floatCost
			}
		}
	}
	return cost
}

// budget counts bytes against a limit, and against its parent's.
type budget struct {
	used, limit int
	parent      *budget
}

// take reports whether there was room. There always is for what does not grow.
func (b *budget) take(bytes int, l level) bool {
	limit := b.limit
	if !l.overview() {
		limit -= limit / 4
	}
	if bytes > 0 && b.used+bytes > limit || b.parent != nil && !b.parent.take(bytes, l) {
		return false
	}
	b.used += bytes
	return true
}

func (b *budget) release(bytes int) { b.take(-bytes, topologyLevel) }

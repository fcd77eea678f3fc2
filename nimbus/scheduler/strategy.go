package scheduler

import "fmt"

// strategy is a preference among the supervisors that can take a worker.
// Seating a worker on one supervisor must not improve the rank of another.
type strategy interface {
	rank(n *node) rank
}

// spread loses the fewest workers when a host or a supervisor fails.
type spread struct{}

func (spread) rank(n *node) rank {
	return rank{n.host.workers, n.workers, -int(n.Free.MemoryMiB)}
}

// pack leaves whole supervisors empty, so that they can go back to YARN.
type pack struct{}

func (pack) rank(n *node) rank {
	return rank{int(n.Free.MemoryMiB), -n.workers}
}

func strategyNamed(name string) (strategy, error) {
	switch name {
	case "", "spread":
		return spread{}, nil
	case "pack":
		return pack{}, nil
	}
	return nil, fmt.Errorf("%s is %q; use spread or pack", keyStrategy, name)
}

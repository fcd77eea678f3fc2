package leader

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/suggest"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/topology"
)

// View is the cluster at one moment. It never changes.
type View struct {
	state.Observed
	Topologies map[string]*state.Topology
	// Unreadable topologies are left exactly as they run.
	Unreadable map[string]error
	Blobs      map[string]state.NamedBlob
	Blacklist  []string
	// Replaced is closed when there is a newer view.
	Replaced chan struct{}

	names   map[string]*state.Topology
	sorted  func() []*state.Topology
	partial bool
}

// NotFoundError is a topology that is not there.
type NotFoundError struct{ Reason string }

func (e *NotFoundError) Error() string { return e.Reason }

// Named finds a topology by its name.
func (v *View) Named(name string) (*state.Topology, error) {
	if t, err := v.lookUp(name); t != nil || err != nil {
		return t, err
	}
	return nil, v.notFound(name)
}

// lookUp gives nil for a free name, without the cost of suggesting others.
func (v *View) lookUp(name string) (*state.Topology, error) {
	if t := v.names[name]; t != nil {
		return t, nil
	}
	for id, err := range v.Unreadable {
		if topology.NameOf(id) == name {
			return nil, fmt.Errorf("topology %q is left as it runs: %w", name, err)
		}
	}
	return nil, nil
}

func (v *View) notFound(name string) error {
	name = name[:min(len(name), topology.MaxNameLength)]
	return &NotFoundError{fmt.Sprintf("there is no topology %q; %s", name, suggest.Among(name, "topologies", slices.Sorted(maps.Keys(v.names))))}
}

// WithID finds a topology by its id.
func (v *View) WithID(id string) (*state.Topology, error) {
	if t := v.Topologies[id]; t != nil {
		return t, nil
	}
	return nil, &NotFoundError{fmt.Sprintf("there is no topology with the id %.250q", id)}
}

// Sorted lists the topologies, oldest first. The caller must not change the list.
func (v *View) Sorted() []*state.Topology { return v.sorted() }

// sort is put off until Sorted is called, and shared by the views of the same topologies.
func (v *View) sort() {
	topologies := v.Topologies
	v.sorted = sync.OnceValue(func() []*state.Topology { return slices.SortedFunc(maps.Values(topologies), state.OldestFirst) })
}

func (v *View) usedBlobs() (used []state.Blob) {
	for _, t := range v.Topologies {
		used = append(used, t.Files.Blobs()...)
		if t.Rebalance != nil {
			used = append(used, t.Rebalance.Plan.Files.Blobs()...)
		}
	}
	for _, named := range v.Blobs {
		used = append(used, named.Blob)
	}
	return used
}

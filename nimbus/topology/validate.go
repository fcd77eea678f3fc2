package topology

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
	"github.com/jstorm-yarn/jstorm-yarn/internal/suggest"
)

// Limits on a topology. ZooKeeper's limit on its state applies as well.
const (
	MaxNameLength = 200
	MaxTasks      = 100_000
	MaxLibs       = 256
)

// InvalidError is a topology or a conf that cannot run.
type InvalidError struct{ Reason string }

func (e *InvalidError) Error() string { return e.Reason }

// Invalid words an InvalidError.
func Invalid(format string, args ...any) error {
	return &InvalidError{fmt.Sprintf(format, args...)}
}

var (
	namePattern = regexp.MustCompile(`^[\w.-]+$`)
	idPattern   = regexp.MustCompile(`^[\w./$-]+$`)
)

// CheckName applies JStorm's rule for a topology's name, and our limit on its
// length, since it becomes part of file names.
func CheckName(name string) error {
	if !namePattern.MatchString(name) || len(name) > MaxNameLength || strings.Trim(name, "0123456789") == "" || strings.EqualFold(name, "null") {
		return Invalid("%.210q cannot name a topology; use up to %d letters, digits, '-', '_' and '.', not digits alone and not \"null\"", name, MaxNameLength)
	}
	return nil
}

// NameOf recovers the name from an id, which is NAME-COUNTER-EPOCHSECONDS.
func NameOf(id string) string {
	parts := strings.Split(id, "-")
	return strings.Join(parts[:max(0, len(parts)-2)], "-")
}

// node is a component of a submitted graph.
type node struct {
	name   string
	spout  bool
	common *stormthrift.ComponentCommon
}

// nodes lists bolts and then spouts, each by name, which is the order of task ids.
func nodes(graph *stormthrift.StormTopology) (all []node) {
	for _, name := range slices.Sorted(maps.Keys(graph.Bolts)) {
		all = append(all, node{name, false, graph.Bolts[name].Common})
	}
	for _, name := range slices.Sorted(maps.Keys(graph.Spouts)) {
		all = append(all, node{name, true, graph.Spouts[name].Common})
	}
	for _, name := range slices.Sorted(maps.Keys(graph.StateSpouts)) {
		all = append(all, node{name, true, graph.StateSpouts[name].Common})
	}
	return all
}

func validate(graph *stormthrift.StormTopology) error {
	if graph == nil || len(nodes(graph)) == 0 {
		return Invalid("the topology has no spouts and no bolts; add a component")
	}
	byName := map[string]node{}
	for _, n := range nodes(graph) {
		if _, twice := byName[n.name]; twice {
			return Invalid("two components are named %q; rename one", n.name)
		}
		byName[n.name] = n
		for _, id := range append(slices.Sorted(maps.Keys(n.common.Streams)), n.name) {
			if !idPattern.MatchString(id) || strings.HasPrefix(id, "__") {
				return Invalid("%q cannot name a component or a stream; use letters, digits, '-', '_', '.', '/' and '$', and do not start with \"__\"", id)
			}
		}
		if n.spout && len(n.common.Inputs) > 0 {
			return Invalid("spout %q subscribes to a stream; only a bolt can", n.name)
		}
	}
	for _, n := range nodes(graph) {
		for stream, grouping := range n.common.Inputs {
			if err := validateInput(n.name, stream, grouping, byName); err != nil {
				return err
			}
		}
	}
	return nil
}

// validateInput finds what stock Nimbus accepts and a worker then trips over.
func validateInput(bolt string, stream *stormthrift.GlobalStreamId, grouping *stormthrift.Grouping, byName map[string]node) error {
	// Workers add the system's components and streams.
	if strings.HasPrefix(stream.ComponentId, "__") || strings.HasPrefix(stream.StreamId, "__") {
		return nil
	}
	source, ok := byName[stream.ComponentId]
	if !ok {
		return Invalid("bolt %q subscribes to component %q, which does not exist; %s",
			bolt, stream.ComponentId, suggest.Among(stream.ComponentId, "components", slices.Sorted(maps.Keys(byName))))
	}
	declared, ok := source.common.Streams[stream.StreamId]
	if !ok {
		return Invalid("bolt %q subscribes to stream %q, which %q does not declare; declare it in declareOutputFields, or subscribe to another: %s",
			bolt, stream.StreamId, source.name, suggest.Among(stream.StreamId, "declared streams", slices.Sorted(maps.Keys(source.common.Streams))))
	}
	for _, field := range grouping.Fields {
		if !slices.Contains(declared.OutputFields, field) {
			return Invalid("bolt %q groups by field %q, which stream %q of %q does not have; %s",
				bolt, field, stream.StreamId, source.name, suggest.Among(field, "fields", declared.OutputFields))
		}
	}
	return nil
}

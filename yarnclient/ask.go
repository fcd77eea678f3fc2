package yarnclient

import (
	"cmp"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
)

const (
	// DefaultRack is the rack of every node in a cluster that has no topology configured.
	DefaultRack = "/default-rack"
	anywhere    = "*"
)

// Ask is a request for one container. Send it once: it stands until it is granted or cancelled.
type Ask struct {
	// ID comes back as Container.AskID. Give each ask a new, positive one.
	ID int64
	// Priority orders an application's asks; the lowest number is served first.
	Priority int
	Resource Resource
	// Host and Rack say where the container should run. With a Host, Rack must be
	// that host's rack, and defaults to DefaultRack.
	Host, Rack string
	// Strict waits for that place, perhaps for ever, rather than accept another.
	Strict    bool
	NodeLabel string
	// Cancel withdraws an earlier ask, whose other fields it must repeat.
	// A container granted in the meantime still arrives.
	Cancel bool
}

// encode returns one entry for each level of locality, narrowest first. The
// scheduler grants a place only while every level above it has an entry too.
func (a Ask) encode() []*pb.Ask {
	var places []string
	if a.Host != "" {
		places = []string{a.Host, cmp.Or(a.Rack, DefaultRack)}
	} else if a.Rack != "" {
		places = []string{a.Rack}
	}
	places = append(places, anywhere)

	entries := make([]*pb.Ask, len(places))
	for level, place := range places {
		entries[level] = &pb.Ask{
			Id:            &a.ID,
			Priority:      &pb.Priority{Value: int32(a.Priority)},
			Resource:      a.Resource.encode(),
			Place:         place,
			RelaxLocality: new(level == 0 || !a.Strict),
		}
		if !a.Cancel {
			entries[level].Count = 1
		}
	}
	// YARN refuses a label on any entry but the widest.
	entries[len(entries)-1].NodeLabel = a.NodeLabel
	return entries
}

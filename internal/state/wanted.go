package state

import (
	"fmt"
	"path"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

// Wanted is what the application master and the daemons work towards.
type Wanted struct {
	// Application is the one YARN application that may act on this cluster.
	Application string `json:"application"`
	// Supervisors is the number that the leader has chosen within Size's bounds.
	Supervisors int  `json:"supervisors"`
	Standbys    int  `json:"standbys"`
	Size        Size `json:"size"`
	// Remove names containers to drain and release ahead of any other.
	Remove []string `json:"remove,omitempty"`
	// Pins holds, until it is reached, how many supervisors a host must have.
	Pins    map[string]int `json:"pins,omitempty"`
	Rollout Rollout        `json:"rollout,omitzero"`
	// Stopping asks for the workers to be stopped and the application ended.
	Stopping bool `json:"stopping,omitempty"`
}

// Size is how many supervisors there may be, and how large each is.
type Size struct {
	Bounds
	// SetBy is the spec, a resize or a schedule entry, whichever came last.
	SetBy string    `json:"set_by"`
	SetAt time.Time `json:"set_at,omitzero"`
	Shape Shape     `json:"shape"`
}

// Bounds are the least and the most supervisors. Demand decides between them.
type Bounds struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

// Exactly is the bounds that leave demand no say.
func Exactly(count int) Bounds { return Bounds{count, count} }

// Clamp is the count within the bounds that is nearest to the given one.
func (b Bounds) Clamp(count int) int { return min(max(count, b.Min), b.Max) }

func (b Bounds) String() string {
	if b.Min == b.Max {
		return fmt.Sprint(b.Min)
	}
	return fmt.Sprintf("%d to %d", b.Min, b.Max)
}

// Shape is what is asked of YARN for one supervisor.
type Shape struct {
	MemoryMiB int64 `json:"memory_mib"`
	VCores    int   `json:"vcores"`
}

// Release is a staged manifest, and through it a program, a runtime and a spec.
type Release struct {
	Manifest yarnclient.LocalResource `json:"manifest"`
}

// ID is the hash of the manifest.
func (r Release) ID() string { return path.Base(path.Dir(r.Manifest.URL)) }

// Rollout is the release that every daemon should run, if it has been upgraded.
type Rollout struct {
	// Serial rises with each upgrade and each rollback, and is zero before any.
	Serial   int     `json:"serial"`
	Release  Release `json:"release"`
	Previous Release `json:"previous"`
	// While Rolling, only the container whose Turn it is may change its release.
	Rolling   bool      `json:"rolling,omitempty"`
	Turn      string    `json:"turn,omitempty"`
	TurnBegan time.Time `json:"turn_began,omitzero"`
	// Failure says why this is a rollback.
	Failure string `json:"failure,omitempty"`
}

// Calls reports whether a daemon that runs the given release should change it now.
func (r Rollout) Calls(container, release string) bool {
	return r.Serial > 0 && r.Release.ID() != release && (!r.Rolling || r.Turn == container)
}

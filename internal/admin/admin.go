// Package admin holds the requests that our CLI makes of the leader beyond the
// stock ones. They travel as JSON in the Thrift call `admin`.
package admin

// ResizeOperation names a Resize.
const ResizeOperation = "resize"

// Resize changes the number of supervisors.
type Resize struct {
	Request string `json:"request"`
	// Count is the new number, or with Relative the change in it.
	Count    int  `json:"count"`
	Relative bool `json:"relative,omitempty"`
	// Containers are removed before any other.
	Containers []string `json:"containers,omitempty"`
	DryRun     bool     `json:"dry_run,omitempty"`
}

// ResizePlan is what a resize does.
type ResizePlan struct {
	From   int       `json:"from"`
	To     int       `json:"to"`
	Remove []Removal `json:"remove,omitempty"`
}

// Removal is a supervisor to drain and release.
type Removal struct {
	Container string `json:"container"`
	Host      string `json:"host"`
	Workers   int    `json:"workers"`
}

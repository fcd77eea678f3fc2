// Package spec is the cluster.yaml that describes a logical cluster.
package spec

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/ports"
	"github.com/jstorm-yarn/jstorm-yarn/internal/schedule"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
)

// Limits on a cluster's size. The fleet's record must fit in one znode.
const (
	MaxSupervisors = 4000
	MaxStandbys    = 8
	MaxVCores      = 256
	maxEntries     = 100
)

// Spec is a cluster's description, with every default filled in. It is stored
// as JSON with the cluster.
type Spec struct {
	Queue       string            `json:"queue"`
	ZooKeeper   []string          `json:"zookeeper,omitempty"`
	Runtime     string            `json:"runtime,omitempty"`
	Java        string            `json:"java,omitempty"`
	Arch        string            `json:"arch,omitempty"`
	Standbys    int               `json:"standbys"`
	Supervisors Supervisors       `json:"supervisors"`
	Schedule    schedule.Schedule `json:"schedule,omitempty"`
	NodeLabel   string            `json:"node_label,omitempty"`
	Priority    int               `json:"priority,omitempty"`
	Ports       ports.Range       `json:"ports,omitzero"`
	DaemonPorts ports.Range       `json:"daemon_ports,omitzero"`
	// Viewers are other users who may read through the proxy of YARN.
	Viewers []string `json:"viewers,omitempty"`
	// OpenThrift lets clients in without a login.
	OpenThrift bool       `json:"open_thrift,omitempty"`
	Kerberos   Kerberos   `json:"kerberos,omitzero"`
	Timeouts   Timeouts   `json:"timeouts"`
	Hooks      Hooks      `json:"hooks"`
	Storm      stock.Conf `json:"storm,omitempty"`
}

type Supervisors struct {
	state.Bounds
	state.Shape
	// Cooldown is how long a supervisor is idle before it is given back.
	Cooldown time.Duration `json:"cooldown"`
	// Merge lets a thinly used supervisor be emptied, which moves its workers.
	Merge bool `json:"merge,omitempty"`
}

// Kerberos is the login that lets a cluster outlive its tokens.
type Kerberos struct {
	// Principal is empty for the keytab's first.
	Principal string `json:"principal,omitempty"`
	// Keytab is a path on the machine that starts the cluster.
	Keytab string `json:"keytab,omitempty"`
}

type Timeouts struct {
	Session       time.Duration `json:"session"`
	Daemon        time.Duration `json:"daemon"`
	Container     time.Duration `json:"container"`
	FailureWindow time.Duration `json:"failure_window"`
}

// Hooks are the operator's programs that Nimbus consults.
type Hooks struct {
	Validate Hook          `json:"validate,omitzero"`
	Notify   Hook          `json:"notify,omitzero"`
	Timeout  time.Duration `json:"timeout"`
}

// Hook is a command with its arguments, or a URL to post to.
type Hook struct {
	Command []string `json:"command,omitempty"`
	URL     string   `json:"url,omitempty"`
}

// Default is the spec of an empty file.
func Default() Spec {
	return Spec{
		Queue:       "default",
		Standbys:    1,
		Supervisors: Supervisors{Bounds: state.Exactly(2), Shape: state.Shape{MemoryMiB: 8192, VCores: 4}, Cooldown: 5 * time.Minute},
		Timeouts: Timeouts{
			Session:       6 * time.Second,
			Daemon:        10 * time.Second,
			Container:     30 * time.Second,
			FailureWindow: 30 * time.Second,
		},
		Hooks: Hooks{Timeout: 10 * time.Second},
	}
}

// CheckCounts validates counts that came from flags or from a resize.
func CheckCounts(supervisors state.Bounds, standbys int) error {
	if supervisors.Min < 0 || supervisors.Max > MaxSupervisors {
		return fmt.Errorf("a cluster has 0 to %d supervisors, not %s", MaxSupervisors, supervisors)
	}
	if supervisors.Min > supervisors.Max {
		return fmt.Errorf("min is %d and max is %d; lower min, or raise max", supervisors.Min, supervisors.Max)
	}
	if standbys < 0 || standbys > MaxStandbys {
		return fmt.Errorf("a cluster has 0 to %d standbys, not %d", MaxStandbys, standbys)
	}
	return nil
}

const maxNameLength = 63

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)

// ErrName means that a cluster cannot have the name.
var ErrName = errors.New("use up to 63 letters, digits, '-' and '_', starting with a letter or a digit")

// CheckName validates a cluster's name, which goes into paths and znodes.
func CheckName(name string) error {
	if len(name) > maxNameLength || !namePattern.MatchString(name) {
		return fmt.Errorf("%q cannot name a cluster; %w", name, ErrName)
	}
	return nil
}

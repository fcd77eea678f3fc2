// Package topology holds the rules of a topology that need no cluster: what
// makes one valid, what its conf asks for, and which changes of status are legal.
package topology

import (
	"fmt"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

// Action is what a user can ask of a running topology.
type Action string

const (
	Activate   Action = "activate"
	Deactivate Action = "deactivate"
	Kill       Action = "kill"
	Rebalance  Action = "rebalance"
	Restart    Action = "restart"
	Update     Action = "update"
	HotDeploy  Action = "hot deploy"
)

const (
	active      = state.Active
	inactive    = state.Inactive
	rebalancing = state.Rebalancing
	killed      = state.Killed
)

// transitions gives the status that an action leads to from each status. What
// is not here is an error. Two statuses end by themselves at their deadline:
// killed in removal, and rebalancing in the status from before it.
var transitions = map[Action]map[state.Status]state.Status{
	Activate:   {active: active, inactive: active},
	Deactivate: {active: inactive, inactive: inactive},
	Update:     {active: active, inactive: inactive},
	Rebalance:  {active: rebalancing, inactive: rebalancing},
	Restart:    {active: rebalancing, inactive: rebalancing},
	Kill:       {active: killed, inactive: killed, rebalancing: killed, killed: killed},
	HotDeploy:  {active: killed, inactive: killed, rebalancing: killed, killed: killed},
}

// Next is the status that an action gives a topology.
func Next(t *state.Topology, action Action) (state.Status, error) {
	next, legal := transitions[action][t.Status]
	if legal {
		return next, nil
	}
	remedy := "wait until the rebalance is over"
	if t.Status == killed {
		remedy = "submit it again once it is gone"
	}
	return "", fmt.Errorf("cannot %s topology %q while it is %s; %s", action, t.Name, t.Status, remedy)
}

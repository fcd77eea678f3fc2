package state

import (
	"fmt"
	"time"
)

// Event is something that happened to a cluster, with its cause in words.
type Event struct {
	Time time.Time `json:"time"`
	Kind EventKind `json:"kind"`
	// Subject is a container's id, a topology's name or a host.
	Subject string `json:"subject"`
	Message string `json:"message"`
}

type EventKind string

const (
	ClusterEvent   EventKind = "cluster"
	ContainerEvent EventKind = "container"
	DaemonEvent    EventKind = "daemon"
	ElectionEvent  EventKind = "election"
	TopologyEvent  EventKind = "topology"
	WorkerEvent    EventKind = "worker"
)

// Recorder takes events, and stamps their time. It never blocks.
type Recorder func(Event)

// Say records an event.
func (r Recorder) Say(kind EventKind, subject, format string, args ...any) {
	r(Event{Kind: kind, Subject: subject, Message: fmt.Sprintf(format, args...)})
}

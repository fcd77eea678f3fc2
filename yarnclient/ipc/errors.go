package ipc

import (
	"errors"
	"strings"
)

// ErrClosed is the result of a call on a closed Client.
var ErrClosed = errors.New("the Hadoop IPC client is closed")

// RemoteError is a Java exception that the server threw.
type RemoteError struct {
	// Class is the exception's full name, such as org.apache.hadoop.ipc.StandbyException.
	Class string
	// Message is its text, without the stack trace.
	Message string
}

// SimpleClass returns the class name without its package or outer class.
func (e *RemoteError) SimpleClass() string {
	return e.Class[strings.LastIndexAny(e.Class, ".$")+1:]
}

func (e *RemoteError) Error() string { return e.SimpleClass() + ": " + e.Message }

// TransportError means that no intelligible reply came: the server could not be
// reached, hung up, took too long or speaks something else. It may have acted on the call.
type TransportError struct {
	Err error
}

func (e *TransportError) Error() string { return e.Err.Error() }
func (e *TransportError) Unwrap() error { return e.Err }

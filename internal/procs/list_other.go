//go:build !linux

package procs

import "errors"

// Containers run only on Linux. Elsewhere the program is a client, and finds none.

func listPIDs() map[int]uint64 { return nil }

// AdoptOrphans needs Linux.
func AdoptOrphans() error { return errors.ErrUnsupported }

// ShedProgram does nothing.
func ShedProgram() {}

package jstormhome

import (
	"bytes"
	"crypto/sha256"
	"fmt"
)

const (
	// CuratorClass is the path of the class that PromptCurator stands in for.
	CuratorClass = "shade/storm/org/apache/curator/CuratorZookeeperClient.class"
	// lateCurator is the hash of that class in Curator 2.5.0, as JStorm 2.2.1 shades it.
	lateCurator = "53b7ad6c74a22a4924fd2c74d376fd9fd0ea27f63f725175f9bfef8c21d8e654"
)

// PromptCurator returns a class to put before the core jar, or nil if this
// runtime's is not the one known to need it.
//
// Curator 2.5.0 wakes a thread that waits for a connection before it records
// that it has one. The thread then mostly goes back to sleep, for one SECONDS, at
// each of the two or more connections that a worker or client makes as it starts.
// This is the same class with that constant changed to MILLISECONDS.
func (h *Home) PromptCurator() []byte {
	class := h.entries.curator.content
	if fmt.Sprintf("%x", sha256.Sum256(class)) != lateCurator {
		return nil
	}
	// A text constant is a tag, its length and itself. Nothing in a class file is an offset.
	return bytes.Replace(class, []byte("\x01\x00\x07SECONDS"), []byte("\x01\x00\x0cMILLISECONDS"), 1)
}

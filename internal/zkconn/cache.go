package zkconn

import (
	"sync"
	"sync/atomic"

	"github.com/go-zookeeper/zk"
)

type cacheKey struct {
	path     string
	children bool
}

type answer struct {
	value any
	err   error
}

// cache holds an answer for as long as its watch is set. An entry is made
// before its read and filled after it, so a watch that fires in between
// discards the answer.
type cache struct {
	entries sync.Map // cacheKey to *atomic.Pointer[answer]
}

func (c *cache) lookUp(key cacheKey) (*atomic.Pointer[answer], *answer) {
	found, ok := c.entries.Load(key)
	if !ok {
		found, _ = c.entries.LoadOrStore(key, new(atomic.Pointer[answer]))
	}
	entry := found.(*atomic.Pointer[answer])
	return entry, entry.Load()
}

func (c *cache) forget(path string, event zk.EventType) {
	if event != zk.EventNodeChildrenChanged {
		c.entries.Delete(cacheKey{path: path})
	}
	if event != zk.EventNodeDataChanged {
		c.entries.Delete(cacheKey{path: path, children: true})
	}
}

func (c *cache) clear() { c.entries.Clear() }

package simulation

import (
	"maps"
	"path"
	"slices"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/jstorm-yarn/jstorm-yarn/internal/zkconn"
)

// tree is the znodes. Its nodes and lists never change, so a shallow copy is a snapshot.
type tree struct {
	nodes    map[string]*zkconn.Node
	children map[string][]string
}

func (t tree) snapshot() *tree { return &tree{maps.Clone(t.nodes), maps.Clone(t.children)} }

func (t tree) get(name string) (*zkconn.Node, error) {
	if node := t.nodes[name]; node != nil {
		return node, nil
	}
	return nil, zk.ErrNoNode
}

func (t tree) list(name string) ([]string, error) {
	_, err := t.get(name)
	return slices.Clone(t.children[name]), err
}

// put creates or replaces a znode, or with nil deletes it.
func (t tree) put(name string, node *zkconn.Node) {
	dir, base := path.Dir(name), path.Base(name)
	i, exists := slices.BinarySearch(t.children[dir], base)
	if node == nil {
		delete(t.nodes, name)
		t.children[dir] = slices.Delete(slices.Clone(t.children[dir]), i, i+1)
		return
	}
	if t.nodes[name] = node; !exists {
		t.children[dir] = slices.Insert(slices.Clone(t.children[dir]), i, base)
	}
}

type zooKeeper struct {
	tree
	w         *World
	conns     []*conn
	sessions  int64
	downUntil time.Time
	// claimant is the connection that last raised the epoch.
	claimant *conn
}

func newZooKeeper(w *World) *zooKeeper {
	return &zooKeeper{w: w, tree: tree{map[string]*zkconn.Node{"/": {}}, map[string][]string{}}}
}

// conn is one client's zkconn.Conn.
type conn struct {
	zk *zooKeeper
	// owner is nil for the simulation's own connection, which no fault touches.
	owner              *daemon
	link               zkconn.Link
	connected, expired bool
	heard, cutUntil    time.Time
	// stale is what its watches show until freshAt, or until its next round trip.
	stale   *tree
	freshAt time.Time
}

func (z *zooKeeper) connect(owner *daemon) *conn {
	c := &conn{zk: z, owner: owner, connected: owner == nil, expired: owner != nil}
	if owner != nil {
		z.conns = append(z.conns, c)
	}
	return c
}

func (z *zooKeeper) tick() {
	now := z.w.now
	down := now.Before(z.downUntil)
	for _, c := range z.conns {
		switch {
		case !c.owner.awake():
		case c.stale != nil && now.Before(c.freshAt) && c.expired:
		case down || now.Before(c.cutUntil):
			c.connected = false
		default:
			c.ping()
		}
		if down {
			c.heard = now // a new quorum gives each session its full time
		} else if now.Sub(c.heard) > z.w.spec.Timeouts.Session {
			c.expire()
		}
	}
	z.conns = slices.DeleteFunc(z.conns, func(c *conn) bool { return c.owner.dead && c.expired })
}

func (c *conn) ping() {
	if c.expired {
		c.zk.sessions++
		c.link.Session, c.expired, c.connected = c.zk.sessions, false, false
	}
	if !c.connected {
		c.link.Generation++
		c.connected, c.stale = true, nil
	}
	if c.heard = c.zk.w.now; !c.heard.Before(c.freshAt) {
		c.stale = nil
	}
}

func (c *conn) expire() {
	if c.expired {
		return
	}
	c.expired = true
	c.zk.w.note("zookeeper: a session of %s ends", c.owner.container.ID)
	for name, node := range c.zk.nodes {
		if node.Owner == c.link.Session {
			c.zk.put(name, nil)
		}
	}
}

// lag holds back the news of every change, the session's end included.
func (c *conn) lag(d time.Duration) {
	if c.freshAt = c.zk.w.now.Add(d); c.stale == nil {
		c.stale = c.zk.snapshot()
	}
}

func (c *conn) Link() (zkconn.Link, error) {
	if !c.connected || c.expired && c.stale == nil || c.owner != nil && c.owner.dead {
		return zkconn.Link{}, zkconn.ErrUnavailable
	}
	return c.link, nil
}

// roundTrip brings the watches up to date, since their events precede any reply.
func (c *conn) roundTrip() error {
	c.stale = nil
	if now := c.zk.w.now; c.owner != nil && (now.Before(c.zk.downUntil) || now.Before(c.cutUntil)) {
		c.connected = false
	}
	_, err := c.Link()
	return err
}

func (c *conn) watched() tree {
	if c.stale != nil {
		return *c.stale
	}
	return c.zk.tree
}

func (c *conn) Get(name string) (*zkconn.Node, error) {
	if err := c.roundTrip(); err != nil {
		return nil, err
	}
	return c.zk.get(name)
}

func (c *conn) Children(name string) ([]string, error) {
	if err := c.roundTrip(); err != nil {
		return nil, err
	}
	if c.zk.w.defect == HidesTopologies && c.owner != nil && name == root+"/yarn/topologies" {
		return nil, nil
	}
	return c.zk.list(name)
}

func (c *conn) Watch(name string) (*zkconn.Node, error) {
	if _, err := c.Link(); err != nil {
		return nil, err
	}
	return c.watched().get(name)
}

func (c *conn) WatchChildren(name string) ([]string, error) {
	if _, err := c.Link(); err != nil {
		return nil, err
	}
	return c.watched().list(name)
}

func (c *conn) Multi(ops ...any) error {
	if c.owner == nil {
		return c.apply(ops)
	}
	return c.owner.call("a ZooKeeper write", c.zk.w.flakyZooKeeper, zkconn.ErrUnavailable, func() error {
		if err := c.roundTrip(); err != nil {
			return err
		}
		return c.apply(ops)
	})
}

func (c *conn) apply(ops []any) error {
	var written []string
	var before []*zkconn.Node
	for _, op := range ops {
		name, node, err := c.outcome(op)
		if err != nil {
			for i, name := range slices.Backward(written) {
				c.zk.put(name, before[i])
			}
			return err
		}
		if name != "" && (c.zk.w.defect != ForgetsRequests || name != root+"/yarn/requests" || c.owner == nil) {
			written, before = append(written, name), append(before, c.zk.nodes[name])
			c.zk.put(name, node)
		}
	}
	c.zk.w.checkWrite(c, written)
	return nil
}

// outcome is the znode that a request changes, if any, and what it becomes.
func (c *conn) outcome(op any) (string, *zkconn.Node, error) {
	z := c.zk
	expect := func(name string, version int32) error {
		node, err := z.get(name)
		if err == nil && version != -1 && version != node.Version {
			return zk.ErrBadVersion
		}
		return err
	}
	switch op := op.(type) {
	case *zk.CreateRequest:
		node := &zkconn.Node{Data: op.Data}
		if op.Flags&zk.FlagEphemeral != 0 {
			node.Owner = c.link.Session
		}
		if z.nodes[op.Path] != nil {
			return "", nil, zk.ErrNodeExists
		}
		return op.Path, node, expect(path.Dir(op.Path), -1)
	case *zk.SetDataRequest:
		if err := expect(op.Path, op.Version); err != nil {
			return "", nil, err
		}
		old := z.nodes[op.Path]
		return op.Path, &zkconn.Node{Data: op.Data, Version: old.Version + 1, Owner: old.Owner}, nil
	case *zk.DeleteRequest:
		if len(z.children[op.Path]) > 0 {
			return "", nil, zk.ErrNotEmpty
		}
		return op.Path, nil, expect(op.Path, op.Version)
	case *zk.CheckVersionRequest:
		if z.w.defect == IgnoresEpoch {
			return "", nil, nil
		}
		return "", nil, expect(op.Path, op.Version)
	}
	return "", nil, zk.ErrBadArguments
}

// Package stormconf is our policy on JStorm's settings: the defaults that we
// change, the keys that the cluster owns, and those that we cannot honour.
//
// From weakest to strongest, a worker's conf is the jar's defaults.yaml, Tuned,
// the spec's `storm` section, the topology's conf, and the keys that the
// cluster owns.
package stormconf

import (
	"math"
	"net"
	"path"
	"strconv"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
)

const (
	ZooKeeperServers = "storm.zookeeper.servers"
	ZooKeeperPort    = "storm.zookeeper.port"
	ZooKeeperRoot    = "storm.zookeeper.root"
	LocalDir         = "storm.local.dir"
)

// Tuned shortens waits for start-up and recovery. None of it changes what a
// topology computes.
func Tuned() stock.Conf {
	return stock.Conf{
		// A worker activates on its next poll, and a spout on its next task heartbeat.
		"task.refresh.poll.secs":            int64(1),
		"task.heartbeat.frequency.secs":     int64(1),
		"storm.messaging.netty.min_wait_ms": int64(10),
		// A topology master keeps dialling a dead leader for this long before it
		// looks for the new one.
		"storm.nimbus.retry.times":           int64(1),
		"storm.nimbus.retry.interval.millis": int64(200),
		// A supervisor's silence counts from the end of its ZooKeeper session.
		"nimbus.supervisor.timeout.secs": int64(10),
		"nimbus.task.timeout.secs":       int64(45),
		"supervisor.worker.timeout.secs": int64(30),
		// The stock value names the CMS collector, which newer JDKs lack.
		"worker.gc.childopts": "",
	}
}

// Coordinates are the keys by which workers and clients find a cluster.
func Coordinates(zookeeper []string, root string) stock.Conf {
	var hosts []any
	var port int64
	for _, server := range zookeeper {
		host, number, _ := net.SplitHostPort(server) // the spec has checked them
		port, _ = strconv.ParseInt(number, 10, 64)
		hosts = append(hosts, host)
	}
	return stock.Conf{ZooKeeperServers: hosts, ZooKeeperPort: port, ZooKeeperRoot: root}
}

// Tether makes a worker end itself once its supervisor's heartbeat directory
// has been missing for 30 checks. The stock test of a beat's age is put out of
// reach, because a clock step or one stray file trips it.
func Tether() stock.Conf {
	return stock.Conf{
		"worker.stop.without.supervisor":      true,
		"container.heartbeat.frequence":       int64(1),
		"container.heartbeat.timeout.seconds": int64(math.MaxInt32),
	}
}

// PromptReplay is a default for workers alone. To a supervisor the key is how long
// a worker may take to start, but a worker times no tuple out until then, and a
// spout with a limit on pending tuples would stall for as long.
func PromptReplay() stock.Conf {
	return stock.Conf{"supervisor.worker.start.timeout.secs": int64(0)}
}

// Owned lists the keys that describe the cluster itself. They are dropped from
// a submitted conf, where they would point workers at the client's machine or
// at an address that the next start changes.
func Owned(key string) bool {
	switch key {
	case ZooKeeperServers, ZooKeeperPort, ZooKeeperRoot, LocalDir,
		"storm.cluster.mode", "storm.thrift.transport", "java.security.auth.login.config",
		"jstorm.home", "jstorm.log.dir",
		"worker.stop.without.supervisor", "container.heartbeat.frequence", "container.heartbeat.timeout.seconds":
		return true
	}
	return false
}

var ignored = []struct {
	patterns []string
	why      string
}{
	{[]string{"nimbus.host", "nimbus.thrift.port", "nimbus.use.ip", "supervisor.hostname", "supervisor.use.ip", "*.deamon.logview.port", "supervisor.slots.*"},
		"YARN chooses the hosts and ports are reserved at start; see `ports` and `supervisors` in the spec"},
	{[]string{"nimbus.childopts", "supervisor.childopts", "nimbus.classpath", "nimbus.external", "supervisor.external", "process.launcher.*", "nimbus.cache.*", "nimbus.thrift.threads"},
		"Nimbus and the supervisors are not JVMs"},
	{[]string{"nimbus.topology.validator", "nimbus.topology.action.notifier.plugin.class"},
		"Java plug-ins do not run in Nimbus; see `hooks` in the spec"},
	{[]string{"nimbus.metric.uploader.class", "nimbus.metric.query.client.class", "nimbus.config.update.handler.class", "nimbus.authorizer"},
		"Java plug-ins do not run in Nimbus"},
	{[]string{"storm.scheduler"}, "set topology.scheduler.strategy to spread or pack"},
	{[]string{"blobstore.*", "*.blobstore.class", "storm.blobstore.replication.factor", "topology.min.replication.count"},
		"blobs are kept in HDFS, at its default replication"},
	{[]string{"supervisor.enable.cgroup", "supervisor.cgroup.*", "worker.cpu.core.upper.limit", "supervisor.enable.check", "storm.machine.resource.*", "supervisor.enable.auto.adjust.slots"},
		"YARN isolates containers and checks the health of nodes"},
	{[]string{"nimbus.monitor.freq.secs", "supervisor.monitor.frequency.secs", "supervisor.heartbeat.frequency.secs"},
		"the daemons act on events, not on a period"},
}

// WhyIgnored says why a cluster-wide key has no effect, or nothing if it has.
func WhyIgnored(key string) string {
	if Owned(key) {
		return "the cluster sets it"
	}
	for _, group := range ignored {
		for _, pattern := range group.patterns {
			if matched, _ := path.Match(pattern, key); matched {
				return group.why
			}
		}
	}
	return ""
}

//go:build services

package stock_test

// Outcomes of the script's steps.
const (
	ok       = `"ok"`
	failure  = `"error"` // an exception that the call does not declare
	notAlive = `"NotAliveException"`
	invalid  = `"InvalidTopologyException"`
	noKey    = `"KeyNotFoundException"`
)

var (
	refusedWhileKilled      = replies{`"ok, then KILLED"`, `"error, then KILLED"`}
	refusedWhileRebalancing = replies{`"ok, then REBALANCING"`, `"error, then REBALANCING"`}
)

// intended holds every reply in which we differ from stock Nimbus, apart from
// the defaults of stormconf.Tuned. A phrase heads a row of docs/compatibility.md.
var intended = []struct {
	phrase  string
	replies map[string]replies
}{
	{"An illegal transition", map[string]replies{
		"killed: activate": refusedWhileKilled, "killed: deactivate": refusedWhileKilled,
		"killed: update": refusedWhileKilled, "killed: rebalance": refusedWhileKilled,
		"rebalancing: activate": refusedWhileRebalancing, "rebalancing: deactivate": refusedWhileRebalancing,
		"rebalancing: update": refusedWhileRebalancing, "rebalancing: rebalance": refusedWhileRebalancing,
	}},
	{"Kill during a rebalance", map[string]replies{"rebalancing: kill": {`"ok, then REBALANCING"`, `"ok, then KILLED"`}}},
	{"Rebalance of an inactive topology", map[string]replies{"inactive: rebalance to the end": {`"ok, then ACTIVE"`, `"ok, then INACTIVE"`}}},
	{"Rebalance that does not fit", map[string]replies{"rebalance too wide": {`"ok, then ACTIVE"`, `"InvalidTopologyException, then ACTIVE"`}}},
	{"Lowering parallelism", map[string]replies{"scale down: tasks": {"8", "5"}, "scale down: sinks": {"4", "1"}}},
	{"Restart that fails", map[string]replies{
		"restart too wide":     {`"TopologyAssignException, then gone"`, `"TopologyAssignException, then ACTIVE"`},
		"restart with no JSON": {`"error, then INACTIVE"`, `"InvalidTopologyException, then ACTIVE"`},
	}},
	{"Update of the conf alone", map[string]replies{"update the conf: jar is empty": {"true", "false"}}},
	{"Update of workers or parallelism", map[string]replies{"update the parallelism": {`"ok, then ACTIVE"`, `"InvalidTopologyException, then ACTIVE"`}}},

	{"A topology that cannot run", map[string]replies{
		"submit a dangling subscription":  {`"dangling-ID"`, invalid},
		"submit a jar that is no archive": {`"junk-ID"`, invalid},
	}},
	{"A bad conf", map[string]replies{
		"submit with no workers": {failure, invalid}, "submit with negative ackers": {failure, invalid}, "hot deploy of none": {failure, invalid},
		"update with no JSON": {`"error, then ACTIVE"`, `"InvalidTopologyException, then ACTIVE"`},
	}},
	{"The cluster's keys in a topology's conf", map[string]replies{"submit another storm.local.dir": {failure, `"elsewhere-ID"`}}},
	{"A second submit of one upload", map[string]replies{"submit from a used location": {`"TopologyAssignException"`, `"second-ID"`}}},
	{"A component's Kryo settings", map[string]replies{
		"getTopology/bolts/capped/common/json_conf/topology.kryo.register":              {anything, absent},
		"getTopology/bolts/capped/common/json_conf/topology.kryo.decorators":            {anything, absent},
		"topology's blobs: code/bolts/capped/common/json_conf/topology.kryo.register":   {anything, absent},
		"topology's blobs: code/bolts/capped/common/json_conf/topology.kryo.decorators": {anything, absent},
	}},
	{"Task ids", map[string]replies{"task ids": {anything, `"__acker __topology_master capped overridden ownCap unhinted withTasks source"`}}},

	{"An unknown topology, supervisor or blob", map[string]replies{
		"none: metricMonitor": {failure, notAlive}, "none: getTopologyConf": {failure, notAlive},
		"none: getTopology": {failure, notAlive}, "none: getUserTopology": {failure, notAlive},
		"getSupervisorWorkers of none": {failure, notAlive}, "getSupervisorWorkersById of none": {failure, notAlive},
		"no blob: getBlobReplication": {failure, noKey}, "no blob: updateBlobReplication": {failure, noKey},
	}},
	{"`getSupervisorConf` of an unknown id", map[string]replies{"getSupervisorConf of none": {"268435456", failure}}},
	{"`getUserTopology`", map[string]replies{"getUserTopology": {failure, `["source"]`}}},
	{"`getTopology`", map[string]replies{
		"getTopology/bolts/__acker/bolt_object/serialized_java":           {anything, `""`},
		"getTopology/bolts/__system/bolt_object/serialized_java":          {anything, `""`},
		"getTopology/bolts/__topology_master/bolt_object/serialized_java": {anything, `""`},
	}},
	{"`getSupervisorWorkers`", map[string]replies{"two workers: getSupervisorWorkers": {"1", "2"}}},
	{"`getNimbusConf`", map[string]replies{
		"getNimbusConf/cluster.name":                 {`"default"`, anything},
		"getNimbusConf/storm.zookeeper.root":         {`"/jstorm"`, anything},
		"getNimbusConf/storm.zookeeper.port":         {anything, anything},
		"getNimbusConf/transactional.zookeeper.root": {`"/transactional"`, anything},
		"getNimbusConf/storm.local.dir":              {anything, anything},
		"getNimbusConf/rocksdb.reset":                {anything, absent},
		"getNimbusConf/rocksdb.root.dir":             {anything, absent},
	}},
	{"A supervisor's log port", map[string]replies{"a supervisor has a log port": {"true", "false"}}},
	{"A blacklisted host", map[string]replies{"blacklisted: supervisors": {"0", "2"}}},
	{"No netty metrics", map[string]replies{
		"no metrics: getNettyMetrics/metrics":       {absent, "{}"},
		"no metrics: getNettyMetricsByHost/metrics": {absent, "{}"},
		"no metrics: getPagingNettyMetrics/metrics": {absent, "{}"},
	}},
	{"A follower", map[string]replies{"follower: getClusterInfo": {"2", failure}}},

	{"A path outside the inbox", map[string]replies{
		"file: upload to outside the inbox":     {ok, failure},
		"file: download from outside the inbox": {`"outside"`, failure},
	}},
	{"A topology's own blobs", map[string]replies{"topology's blobs: delete": {ok, failure}}},
	{"`updateBlobReplication`", map[string]replies{"blob: updateBlobReplication": {failure, "1"}}},
}

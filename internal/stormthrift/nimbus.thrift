// The Nimbus service as JStorm 2.2.1 clients and workers call it.
// Ids, types, requiredness and names are fixed by the stock jar; what
// jstorm-yarn adds is marked "Extension".

namespace go stormthrift

// ---- Failures

exception AlreadyAliveException     { 1: required string msg }
exception InvalidTopologyException  { 1: required string msg }
exception KeyAlreadyExistsException { 1: required string msg }
exception KeyNotFoundException      { 1: required string msg }
exception NotAliveException         { 1: required string msg }
exception TopologyAssignException   { 1: required string msg }

/** Extension: Nimbus understood an admin operation and declined it. */
exception Refused { 1: required string msg }

// ---- A topology as its author built it

/** Marks a union member that carries no data. */
struct NullStruct {}

union JavaObjectArg {
  1: i32    int_arg
  2: i64    long_arg
  3: string string_arg
  4: bool   bool_arg
  5: binary binary_arg
  6: double double_arg
}

/** A constructor call that the worker makes. */
struct JavaObject {
  1: required string              full_class_name
  2: required list<JavaObjectArg> args_list
}

struct ShellComponent {
  1: string execution_command
  2: string script
}

/** A component's code. Only workers open it. */
union ComponentObject {
  1: binary         serialized_java
  2: ShellComponent shell
  3: JavaObject     java_object
}

struct GlobalStreamId {
  1: required string componentId
  2: required string streamId
}

/** How a stream is shared among a bolt's tasks. An empty, non-nil Fields is the global grouping. */
union Grouping {
  1: list<string> fields
  2: NullStruct   shuffle
  3: NullStruct   all
  4: NullStruct   none
  5: NullStruct   direct
  6: JavaObject   custom_object
  7: binary       custom_serialized
  8: NullStruct   local_or_shuffle
  9: NullStruct   localFirst
}

struct StreamInfo {
  1: required list<string> output_fields
  2: required bool         direct
}

/** What spouts and bolts share. Inputs is keyed by pointer in Go: range over it, never index it. */
struct ComponentCommon {
  1: required map<GlobalStreamId, Grouping> inputs
  2: required map<string, StreamInfo>       streams
  3: optional i32                           parallelism_hint
  4: optional string                        json_conf
}

struct SpoutSpec {
  1: required ComponentObject spout_object
  2: required ComponentCommon common
}

struct Bolt {
  1: required ComponentObject bolt_object
  2: required ComponentCommon common
}

struct StateSpoutSpec {
  1: required ComponentObject state_spout_object
  2: required ComponentCommon common
}

struct StormTopology {
  1: required map<string, SpoutSpec>      spouts
  2: required map<string, Bolt>           bolts
  3: required map<string, StateSpoutSpec> state_spouts
}

// ---- Options of the life-cycle calls

enum TopologyInitialStatus { ACTIVE = 1, INACTIVE = 2 }

struct Credentials { 1: required map<string, string> creds }

struct SubmitOptions {
  1: required TopologyInitialStatus initial_status
  2: optional Credentials           creds
}

struct KillOptions { 1: optional i32 wait_secs }

struct RebalanceOptions {
  1: optional i32    wait_secs
  2: optional bool   reassign
  3: optional string conf
}

struct MonitorOptions { 1: optional bool isEnable }

// ---- What a topology master reports

struct TaskHeartbeat {
  1: required i32 time
  2: required i32 uptime
}

struct TopologyTaskHbInfo {
  1: required string                  topologyId
  2: required i32                     topologyMasterId
  3: optional map<i32, TaskHeartbeat> taskHbs
}

struct MetricSnapshot {
  1:  required i64    metricId
  2:  required i64    ts
  3:  required i32    metricType
  4:  optional i64    longValue
  5:  optional double doubleValue
  6:  optional double m1
  7:  optional double m5
  8:  optional double m15
  9:  optional double mean
  10: optional i64    min
  11: optional i64    max
  12: optional double p50
  13: optional double p75
  14: optional double p95
  15: optional double p98
  16: optional double p99
  17: optional double p999
  18: optional double stddev
  19: optional binary points
  20: optional i32    pointSize
}

/** Snapshots by metric name, then by window in seconds. */
struct MetricInfo { 1: optional map<string, map<i32, MetricSnapshot>> metrics }

struct TopologyMetric {
  1: required MetricInfo topologyMetric
  2: required MetricInfo componentMetric
  3: required MetricInfo workerMetric
  4: required MetricInfo taskMetric
  5: required MetricInfo streamMetric
  6: required MetricInfo nettyMetric
}

// ---- Views of a topology

struct TopologySummary {
  1: required string id
  2: required string name
  3: required string status
  4: required i32    uptimeSecs
  5: required i32    numTasks
  6: required i32    numWorkers
  7: optional string errorInfo
}

struct ErrorInfo {
  1: required string error
  2: required i32    errorTimeSecs
  3: required string errorLevel
  4: required i32    errorCode
}

struct ComponentSummary {
  1: required string          name
  2: required i32             parallel
  3: required string          type
  4: required list<i32>       taskIds
  5: optional list<ErrorInfo> errors
}

struct TaskSummary {
  1: required i32             taskId
  2: required i32             uptime
  3: required string          status
  4: required string          host
  5: required i32             port
  6: optional list<ErrorInfo> errors
}

struct TopologyInfo {
  1: required TopologySummary        topology
  2: required list<ComponentSummary> components
  3: required list<TaskSummary>      tasks
  4: required TopologyMetric         metrics
}

// ---- Views of the cluster

struct NimbusStat {
  1: required string host
  2: required string uptimeSecs
}

struct NimbusSummary {
  1: required NimbusStat       nimbusMaster
  2: required list<NimbusStat> nimbusSlaves
  3: required i32              supervisorNum
  4: required i32              totalPortNum
  5: required i32              usedPortNum
  6: required i32              freePortNum
  7: required string           version
}

struct SupervisorSummary {
  1: required string host
  2: required string supervisorId
  3: required i32    uptimeSecs
  4: required i32    numWorkers
  5: required i32    numUsedWorkers
  6: optional string version
  7: optional string buildTs
  8: optional i32    port
}

struct ClusterSummary {
  1: required NimbusSummary           nimbus
  2: required list<SupervisorSummary> supervisors
  3: required list<TopologySummary>   topologies
}

struct TaskComponent {
  1: required i32    taskId
  2: required string component
}

struct WorkerSummary {
  1: required i32                 port
  2: required i32                 uptime
  3: required string              topology
  4: required list<TaskComponent> tasks
}

struct SupervisorWorkers {
  1: required SupervisorSummary       supervisor
  2: required list<WorkerSummary>     workers
  3: required map<string, MetricInfo> workerMetric
}

// ---- Blobs

struct SettableBlobMeta { 1: optional i32 replication_factor }

struct ReadableBlobMeta {
  1: required SettableBlobMeta settable
  2: required i64              version
}

struct BeginDownloadResult {
  1: required i64    version
  2: required string session
  3: optional i64    data_size
}

struct ListBlobsResult {
  1: required list<string> keys
  2: required string       session
}

service Nimbus {
  // Submitting: upload the jars, then name their location.
  string beginFileUpload()
  void   beginLibUpload(1: string libName)
  void   uploadChunk(1: string location, 2: binary chunk)
  void   finishFileUpload(1: string location)
  string submitTopology(1: string name, 2: string uploadedJarLocation, 3: string jsonConf, 4: StormTopology topology)
    throws (1: AlreadyAliveException e, 2: InvalidTopologyException ite, 3: TopologyAssignException tae)
  string submitTopologyWithOpts(1: string name, 2: string uploadedJarLocation, 3: string jsonConf, 4: StormTopology topology, 5: SubmitOptions options)
    throws (1: AlreadyAliveException e, 2: InvalidTopologyException ite, 3: TopologyAssignException tae)

  // Changing a topology. Extension: requestId identifies a retry of the same
  // request. Stock clients omit it, and the handler then sees "".
  void activate(1: string name, 100: string requestId)
    throws (1: NotAliveException e)
  void deactivate(1: string name, 100: string requestId)
    throws (1: NotAliveException e)
  void killTopology(1: string name, 100: string requestId)
    throws (1: NotAliveException e)
  void killTopologyWithOpts(1: string name, 2: KillOptions options, 100: string requestId)
    throws (1: NotAliveException e)
  void rebalance(1: string name, 2: RebalanceOptions options, 100: string requestId)
    throws (1: NotAliveException e, 2: InvalidTopologyException ite)
  void restart(1: string name, 2: string jsonConf, 100: string requestId)
    throws (1: NotAliveException e, 2: InvalidTopologyException ite, 3: TopologyAssignException tae)
  void updateTopology(1: string name, 2: string uploadedLocation, 3: string updateConf, 100: string requestId)
    throws (1: NotAliveException e, 2: InvalidTopologyException ite)
  void metricMonitor(1: string name, 2: MonitorOptions options)
    throws (1: NotAliveException e)

  // Changing the cluster.
  void setHostInBlackList(1: string host)
  void removeHostOutBlackList(1: string host)
  /** Extension: the operations that stock Nimbus lacks, with JSON in and out. */
  string admin(1: string operation, 2: string json) throws (1: Refused refused)

  // Called by a topology master.
  void             updateTaskHeartbeat(1: TopologyTaskHbInfo taskHbs)
  map<string, i64> registerMetrics(1: string topologyId, 2: set<string> metrics)
  void             uploadTopologyMetrics(1: string topologyId, 2: TopologyMetric topologyMetrics)
  void             notifyThisTopologyTasksIsDead(1: string topologyId)

  // Reading the cluster.
  string            getVersion()
  ClusterSummary    getClusterInfo()
  string            getNimbusConf()
  string            getStormRawConf()
  string            getSupervisorConf(1: string id)
  SupervisorWorkers getSupervisorWorkers(1: string host)   throws (1: NotAliveException e)
  SupervisorWorkers getSupervisorWorkersById(1: string id) throws (1: NotAliveException e)

  // Reading a topology.
  string           getTopologyId(1: string topologyName)                   throws (1: NotAliveException e)
  string           getTopologyConf(1: string id)                           throws (1: NotAliveException e)
  StormTopology    getTopology(1: string id)                               throws (1: NotAliveException e)
  StormTopology    getUserTopology(1: string id)                           throws (1: NotAliveException e)
  TopologyInfo     getTopologyInfo(1: string id)                           throws (1: NotAliveException e)
  TopologyInfo     getTopologyInfoByName(1: string topologyName)           throws (1: NotAliveException e)
  map<i32, string> getTopologyTasksToSupervisorIds(1: string topologyName) throws (1: NotAliveException e)

  // Reading metrics.
  TopologyMetric   getTopologyMetrics(1: string topologyId)
  list<MetricInfo> getSummarizedTopologyMetrics(1: string topologyId)
  list<MetricInfo> getMetrics(1: string topologyId, 2: i32 type)
  MetricInfo       getTaskMetrics(1: string topologyId, 2: string component)
  list<MetricInfo> getTaskAndStreamMetrics(1: string topologyId, 2: i32 taskId)
  MetricInfo       getNettyMetrics(1: string topologyId)
  MetricInfo       getNettyMetricsByHost(1: string topologyId, 2: string host)
  MetricInfo       getPagingNettyMetrics(1: string topologyId, 2: string host, 3: i32 page)
  i32              getNettyMetricSizeByHost(1: string topologyId, 2: string host)

  // Downloading a file. An empty chunk ends it.
  string beginFileDownload(1: string file)
  binary downloadChunk(1: string id)
  void   finishFileDownload(1: string id)

  // Writing blobs.
  string beginCreateBlob(1: string key, 2: SettableBlobMeta meta) throws (1: KeyAlreadyExistsException kae)
  string beginUpdateBlob(1: string key)                           throws (1: KeyNotFoundException knf)
  void   uploadBlobChunk(1: string session, 2: binary chunk)
  void   finishBlobUpload(1: string session)
  void   cancelBlobUpload(1: string session)
  void   setBlobMeta(1: string key, 2: SettableBlobMeta meta)     throws (1: KeyNotFoundException knf)
  i32    updateBlobReplication(1: string key, 2: i32 replication) throws (1: KeyNotFoundException knf)
  void   deleteBlob(1: string key)                                throws (1: KeyNotFoundException knf)
  void   createStateInZookeeper(1: string key)

  // Reading blobs.
  ListBlobsResult     listBlobs(1: string session)
  ReadableBlobMeta    getBlobMeta(1: string key)        throws (1: KeyNotFoundException knf)
  i32                 getBlobReplication(1: string key) throws (1: KeyNotFoundException knf)
  BeginDownloadResult beginBlobDownload(1: string key)  throws (1: KeyNotFoundException knf)
  binary              downloadBlobChunk(1: string session)
}

package topology

import (
	"github.com/jstorm-yarn/jstorm-yarn/internal/definition"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
)

const (
	ackInit, ackAck, ackFail = "__ack_init", "__ack_ack", "__ack_fail"
	controlStream            = "__master_control_stream"
)

// masterStreams are the streams to the topology master, and their fields.
var masterStreams = map[string][]string{
	controlStream:               {"ctrlEvent"},
	"__master_task_heartbeat":   {"hbEvent"},
	"__master_metrics":          {"worker", "metrics"},
	"__master_reg_metrics":      {"regMetrics"},
	"__master_reg_metrics_resp": {"regMetricsResp"},
}

// AddSystemComponents gives a graph the bolts and streams that each worker adds
// for itself. They are for display: the bolts hold no Java object.
func AddSystemComponents(def definition.Definition) {
	graph := def.Topology
	ackers, _ := def.Conf.Int(AckersKey)
	direct := &stormthrift.Grouping{Direct: &stormthrift.NullStruct{}}
	byID := &stormthrift.Grouping{Fields: []string{"id"}}
	all := &stormthrift.Grouping{All: &stormthrift.NullStruct{}}

	users := nodes(graph)
	acker := addBolt(graph, state.AckerComponent, ackers)
	acker.declare(ackAck, true, "id")
	acker.declare(ackFail, true, "id")
	for _, n := range users {
		if n.spout {
			n.declare(ackInit, false, "id", "init-val", "spout-task")
			n.subscribe(acker, ackAck, direct)
			n.subscribe(acker, ackFail, direct)
			acker.subscribe(n, ackInit, byID)
		} else {
			n.declare(ackAck, false, "id", "ack-val")
			n.declare(ackFail, false, "id")
			acker.subscribe(n, ackAck, byID)
			acker.subscribe(n, ackFail, byID)
		}
	}
	master := addBolt(graph, state.MasterComponent, 1)
	for stream, fields := range masterStreams {
		master.declare(stream, false, fields...)
		if stream != controlStream {
			master.subscribe(master, stream, all)
		}
	}
	for _, n := range append(users, acker) {
		n.subscribe(master, controlStream, direct)
		for stream, fields := range masterStreams {
			n.declare(stream, true, fields...)
			master.subscribe(n, stream, all)
		}
	}
	system := addBolt(graph, "__system", 0)
	system.declare("__tick", false, "rate_secs")
	system.declare("__metrics_tick", false, "interval")
	system.declare("__credentials", false, "creds")
	for _, n := range nodes(graph) {
		n.declare("__system", false, "event")
	}
}

func addBolt(graph *stormthrift.StormTopology, name string, tasks int64) node {
	common := &stormthrift.ComponentCommon{
		Inputs:          map[*stormthrift.GlobalStreamId]*stormthrift.Grouping{},
		Streams:         map[string]*stormthrift.StreamInfo{},
		ParallelismHint: new(int32(tasks)),
	}
	graph.Bolts[name] = &stormthrift.Bolt{BoltObject: &stormthrift.ComponentObject{SerializedJava: []byte{}}, Common: common}
	return node{name: name, common: common}
}

func (n node) declare(stream string, direct bool, fields ...string) {
	n.common.Streams[stream] = &stormthrift.StreamInfo{OutputFields: fields, Direct: direct}
}

func (n node) subscribe(source node, stream string, grouping *stormthrift.Grouping) {
	n.common.Inputs[&stormthrift.GlobalStreamId{ComponentId: source.name, StreamId: stream}] = grouping
}

package stock

import (
	"fmt"
	"slices"

	"github.com/jstorm-yarn/jstorm-yarn/internal/javaser"
)

// Task says which component a task id belongs to.
type Task struct {
	Component string
	Spout     bool
}

var taskClass = &javaser.Class{
	Name:   "com.alibaba.jstorm.task.TaskInfo",
	UID:    5625165079055837777,
	Fields: []javaser.Field{{Name: "componentId", Type: javaString}, {Name: "componentType", Type: javaString}},
}

// EncodeTasks returns the data of /tasks/ID.
func EncodeTasks(tasks map[int]Task) []byte {
	return must(javaser.Marshal(byTask(tasks, func(t Task) any {
		if t.Spout {
			return object(taskClass, t.Component, "spout")
		}
		return object(taskClass, t.Component, "bolt")
	})))
}

// The values of Base.Status. Spouts run only while it is StatusActive.
const (
	StatusActive      = "active"
	StatusInactive    = "inactive"
	StatusRebalancing = "rebalancing"
	StatusKilled      = "killed"
)

// Base is the content of /topology/ID.
type Base struct {
	Name, Status string
	LaunchSecs   int64
	DelaySecs    int  // the wait of a kill or rebalance
	Monitor      bool // whether workers measure performance
}

const statusTypeClass = "com.alibaba.jstorm.daemon.nimbus.StatusType"

var (
	baseClass = &javaser.Class{
		Name: "com.alibaba.jstorm.cluster.StormBase",
		UID:  -3013095336395395213,
		Fields: []javaser.Field{
			{Name: "enableMonitor", Type: javaBoolean},
			{Name: "lanchTimeSecs", Type: javaInt}, // sic
			{Name: "group", Type: javaString},
			{Name: "status", Type: "Lcom/alibaba/jstorm/cluster/StormStatus;"},
			{Name: "stormName", Type: javaString},
		},
	}
	statusClass = &javaser.Class{
		Name: "com.alibaba.jstorm.cluster.StormStatus",
		UID:  -2276901070967900100,
		Fields: []javaser.Field{
			{Name: "delaySecs", Type: javaInt},
			{Name: "killTimeSecs", Type: javaInt},
			{Name: "oldStatus", Type: "Lcom/alibaba/jstorm/cluster/StormStatus;"},
			{Name: "type", Type: "Lcom/alibaba/jstorm/daemon/nimbus/StatusType;"},
		},
	}
)

// Encode returns the znode's data. It panics on an unknown status, which
// workers would silently take for a killed topology.
func (b Base) Encode() []byte {
	if !slices.Contains([]string{StatusActive, StatusInactive, StatusRebalancing, StatusKilled}, b.Status) {
		panic(fmt.Sprintf("stock: unknown topology status %q", b.Status))
	}
	delay := int32(b.DelaySecs)
	status := object(statusClass, delay, delay, nil, javaser.Enum{Class: statusTypeClass, Name: b.Status})
	return must(javaser.Marshal(object(baseClass, b.Monitor, int32(b.LaunchSecs), nil, status, b.Name)))
}

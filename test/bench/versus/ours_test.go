//go:build services && bench

package versus_test

import (
	"encoding/json"
	"fmt"
	"syscall"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/status"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

// standInConf keeps both sides from replacing workers that never beat.
var standInConf = stock.Conf{"nimbus.task.launch.secs": int64(3600), "supervisor.worker.start.timeout.secs": int64(3600)}

type ourDaemons struct{ *harness.Cluster }

func startOurs(b *testing.B, c *cluster, zooKeeper string, sh shape) {
	spec, size := "java: "+testenv.JDK8(), ""
	if sh.standIns {
		conf, _ := json.Marshal(standInConf) // plain data
		spec = fmt.Sprintf("java: %s\nstorm: %s", harness.IdleJava(b), conf)
	}
	if sh.roomy {
		size = ", memory: 128GiB, vcores: 128"
	}
	spec += fmt.Sprintf("\nzookeeper: %s\nsupervisors: {count: %d%s}", zooKeeper, sh.supervisors, size)
	var started *harness.Cluster
	if local() {
		started = harness.LocalWith(b, harness.Program(), spec)
	} else {
		started = harness.OnYARN(b, spec)
	}
	started.Env = append(started.Env, "JAVA_HOME="+testenv.JDK8())
	record := started.Open().Record
	c.daemons, c.root, c.secret = ourDaemons{started}, record.Root, record.Secret
	harness.Check(b, c.zk.AddAuth("digest", []byte(zkstate.User+":"+record.Secret)))
}

func (d ourDaemons) command(b *testing.B, args ...string) { d.In(b).Must(args...) }

func (d ourDaemons) heal(b *testing.B) { d.In(b).AwaitWhole() }

func (d ourDaemons) leader(b *testing.B) int {
	s := d.In(b).AwaitWhole()
	return group(b, s.Container(s.Leader))
}

func (d ourDaemons) supervisor(b *testing.B, id string) int {
	return group(b, d.In(b).Status().Container(id))
}

func group(b *testing.B, container status.Container) int {
	id, err := syscall.Getpgid(container.KeeperPID)
	if container.KeeperPID == 0 || err != nil {
		b.Fatalf("%q has no keeper: %v", container.ID, err)
	}
	return id
}

func (d ourDaemons) processes(b *testing.B) (nimbus, supervisor []int) {
	s := d.In(b).AwaitWhole()
	of := func(c status.Container) []int { return []int{c.KeeperPID, c.PID} }
	return of(s.Container(s.Leader)), of(s.WithRole(state.Supervisor)[0])
}

//go:build services && bench

package versus_test

import (
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/jstormhome"
	"github.com/jstorm-yarn/jstorm-yarn/internal/jvm"
	"github.com/jstorm-yarn/jstorm-yarn/internal/procs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormconf"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

// tuning is the fastest conf that we could find for stock. It gives up safeguards
// that ours keeps: class verification, and a spout's wait for the bolts.
var tuning = stock.Conf{
	"process.launcher.enable":           false,
	"supervisor.monitor.frequency.secs": int64(1),
	"task.refresh.poll.secs":            int64(1),
	"task.heartbeat.frequency.secs":     int64(1),
	"spout.delay.run":                   int64(0),
	"storm.messaging.netty.min_wait_ms": int64(10),
	"worker.gc.childopts":               "-XX:+UseParallelGC -Xverify:none",
}

// vigilance is added to that where a daemon is to be killed. Elsewhere it could
// only cost stock time, by taking a slow worker for dead.
var vigilance = stock.Conf{
	// The least that a ZooKeeper with the default tick allows.
	"storm.zookeeper.session.timeout": int64(4000),
	// A topology master gets half of this. With less, it is given back to the
	// dead supervisor, whose session has yet to end.
	"nimbus.task.timeout.secs": int64(10),
	"nimbus.task.launch.secs":  int64(30),
	"nimbus.monitor.freq.secs": int64(1),
}

// The stock daemons bind every interface of the test's network namespace, so each
// needs ports of its own. They refuse 127.0.0.1, and two Nimbuses on one address
// both lead, so each needs an address too.
var stockHosts, stockPorts, stockRoots atomic.Int64

func newPort() int64 { return 10000 + stockPorts.Add(1) }

type stockDaemons struct {
	// owner is the benchmark with which they end.
	owner *testing.B
	c     *cluster
	shape
	tuned         bool
	conf          stock.Conf
	defaults      stock.Conf
	clientDir     string
	nimbuses      []stockDaemon
	supervisorSet []stockDaemon
}

type stockDaemon struct {
	pid  int
	host string
}

func startStock(b *testing.B, c *cluster, s system, zooKeeper string, sh shape) {
	home, err := jstormhome.Open(testenv.JStormHome())
	harness.Check(b, err)
	d := &stockDaemons{owner: b, c: c, shape: sh, tuned: s == tuned, clientDir: b.TempDir()}
	d.defaults, err = home.Defaults()
	harness.Check(b, err)
	c.daemons, c.root = d, fmt.Sprint("/stock", stockRoots.Add(1))
	// storm.local.dir stays relative. A supervisor takes on Nimbus's storm.yaml as
	// it is written, and would lose its files to any other value.
	d.conf = stormconf.Coordinates([]string{zooKeeper}, c.root)
	if d.tuned {
		maps.Copy(d.conf, tuning)
	}
	if d.tuned && sh.mortal {
		maps.Copy(d.conf, vigilance)
	}
	if sh.standIns {
		maps.Copy(d.conf, standInConf)
	}
	harness.Check(b, os.WriteFile(filepath.Join(d.clientDir, "storm.yaml"), d.conf.YAML(), 0o600))
}

func (d *stockDaemons) heal(b *testing.B) {
	dead := func(daemon stockDaemon) bool { return !procs.Alive(daemon.pid) }
	d.nimbuses, d.supervisorSet = slices.DeleteFunc(d.nimbuses, dead), slices.DeleteFunc(d.supervisorSet, dead)
	for len(d.nimbuses) == 0 || d.standby && len(d.nimbuses) == 1 {
		d.nimbuses = append(d.nimbuses, d.launch(b, "nimbus", "NimbusServer", stock.Conf{"nimbus.thrift.port": newPort()}))
	}
	for len(d.supervisorSet) < d.supervisors {
		slots := make([]any, 4)
		if d.roomy {
			slots = make([]any, 128)
		}
		for i := range slots {
			slots[i] = newPort()
		}
		d.supervisorSet = append(d.supervisorSet, d.launch(b, "supervisor", "Supervisor", stock.Conf{"supervisor.slots.ports": slots}))
	}
	harness.Eventually(b, "stock's daemons", func() error {
		nimbus, err := d.c.dial(b.Context())
		if err != nil {
			return err
		}
		defer nimbus.Close()
		info, err := nimbus.GetClusterInfo(b.Context())
		if err != nil {
			return err
		}
		if len(info.Supervisors) != d.supervisors {
			return fmt.Errorf("there are %d supervisors", len(info.Supervisors))
		}
		return d.inStep()
	})
}

// inStep passes once the leader has taken up its work, and the standby has told
// ZooKeeper that it has every blob. One that has not waits a minute before it leads.
func (d *stockDaemons) inStep() error {
	followers, _, err := d.c.zk.Children(d.c.root + "/nimbus_slave")
	if err != nil || len(followers) != len(d.nimbuses)-1 {
		return fmt.Errorf("the followers are %v: %w", followers, err)
	}
	blobs, _, err := d.c.zk.Children(d.c.root + "/blobstore")
	for _, blob := range blobs {
		if copies, _, _ := d.c.zk.Children(d.c.root + "/blobstore/" + blob); d.standby && len(copies) < 2 {
			return fmt.Errorf("%s is only on %v", blob, copies)
		}
	}
	return err
}

// launch starts a daemon as the jstorm script would, on a host name of its own.
func (d *stockDaemons) launch(b *testing.B, role, class string, own stock.Conf) stockDaemon {
	daemon := stockDaemon{host: fmt.Sprint("127.0.1.", stockHosts.Add(1))}
	dir := d.owner.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	own[role+".deamon.logview.port"] = newPort()
	harness.Check(b, os.CopyFS(in("conf"), os.DirFS(d.clientDir)))
	// Workers and clients read conf/storm.yaml.
	harness.Check(b, os.WriteFile(in("own.yaml"), stock.Overlay(d.conf, own).YAML(), 0o600))
	options, _ := d.defaults.String(role + ".childopts")
	cmd := exec.Command("sh", slices.Concat(
		[]string{"-c", `hostname "$0" && exec "$@"`, daemon.host, jvm.Program(testenv.JDK8()), "-server"}, strings.Fields(options),
		d.javaOptions(dir, role), []string{"-Xloggc:" + in("gc.log"), "-Djava.io.tmpdir=" + dir, "-Dstorm.conf.file=" + in("own.yaml"),
			"-cp", classPath(in("conf")), "com.alibaba.jstorm.daemon." + role + "." + class})...)
	workerJava := filepath.Join(testenv.JDK8(), "bin")
	if d.standIns {
		workerJava = filepath.Dir(harness.WriteFile(d.owner, "java", "#!/bin/sh\nsleep 3600 & wait\n"))
	}
	cmd.Dir, cmd.Env = dir, append(d.environment(), "PATH="+workerJava+":"+os.Getenv("PATH"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Cloneflags: syscall.CLONE_NEWUTS}
	harness.Check(b, cmd.Start())
	daemon.pid = cmd.Process.Pid
	d.owner.Cleanup(func() {
		_ = syscall.Kill(-daemon.pid, syscall.SIGKILL) // a measure may have done so
		_ = cmd.Wait()
		if said, _ := os.ReadFile(in(role + ".log")); d.owner.Failed() {
			d.owner.Logf("%s on %s:\n%s", role, daemon.host, said[max(0, len(said)-1000):])
		}
	})
	return daemon
}

func (d *stockDaemons) environment() []string {
	if d.tuned {
		return append(os.Environ(), "BENCH_LOG_LEVEL=ERROR")
	}
	return append(os.Environ(), "BENCH_LOG_LEVEL=INFO")
}

func (d *stockDaemons) javaOptions(home, logName string) []string {
	return []string{"-Djstorm.home=" + home, "-Djstorm.log.dir=" + home, "-Dlogfile.name=" + logName + ".log",
		"-Dlogback.configurationFile=" + filepath.Join(testenv.Root(), "test", "bench", "versus", "testdata", "logback.xml")}
}

func classPath(first string) string {
	return first + ":" + filepath.Join(testenv.JStormHome(), "lib", "*")
}

// command runs the two JVMs of the stock script, without its Python: the first
// only reads a setting. Tuned stock skips that one, and starts the other faster.
func (d *stockDaemons) command(b *testing.B, args ...string) {
	java := func(path string, args ...string) {
		flags := []string{"-client", "-Xms256m", "-Xmx256m", "-cp", classPath(path)}
		if d.tuned {
			flags = append(flags, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xverify:none")
		}
		cmd := exec.CommandContext(b.Context(), jvm.Program(testenv.JDK8()), slices.Concat(flags, d.javaOptions(d.clientDir, "client"), args)...)
		cmd.Env = d.environment()
		if output, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %v\n%s", args, err, output)
		}
	}
	const commands = "backtype.storm.command."
	if !d.tuned {
		java(d.clientDir, commands+"config_value", "java.library.path")
	}
	switch verb, rest := args[0], args[1:]; verb {
	case "jar":
		java(d.clientDir+":"+rest[0], append([]string{"-Dstorm.jar=" + rest[0]}, rest[1:]...)...)
	case "kill":
		java(d.clientDir, append([]string{commands + "kill_topology"}, rest...)...)
	default:
		java(d.clientDir, append([]string{commands + verb}, rest...)...)
	}
}

func (d *stockDaemons) leader(b *testing.B) int {
	address, _, err := d.c.zk.Get(d.c.root + "/nimbus_master")
	harness.Check(b, err)
	host, _, _ := net.SplitHostPort(string(address))
	return on(b, d.nimbuses, host)
}

func (d *stockDaemons) supervisor(b *testing.B, id string) int {
	info, err := d.c.nimbus(b).GetClusterInfo(b.Context())
	harness.Check(b, err)
	host := ""
	for _, supervisor := range info.Supervisors {
		if supervisor.SupervisorId == id {
			host = supervisor.Host
		}
	}
	return on(b, d.supervisorSet, host)
}

func on(b *testing.B, daemons []stockDaemon, host string) int {
	i := slices.IndexFunc(daemons, func(d stockDaemon) bool { return d.host == host })
	if i < 0 {
		b.Fatalf("none of %v is on %q", daemons, host)
	}
	return daemons[i].pid
}

func (d *stockDaemons) processes(b *testing.B) (nimbus, supervisor []int) {
	return []int{d.leader(b)}, []int{d.supervisorSet[0].pid}
}

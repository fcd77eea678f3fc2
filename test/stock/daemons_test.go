//go:build services

package stock_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/jvm"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

// stockCluster is the published Nimbus and Supervisor. They bind every
// interface, which in the tests' network namespace is loopback alone.
type stockCluster struct {
	t             *testing.T
	conf, confDir string
}

const stockConf = `
storm.zookeeper.servers: [%q]
storm.zookeeper.port: %s
storm.local.dir: "%%JSTORM_HOME%%/data"
worker.memory.size: 268435456
topology.enable.stream.metrics: true
`

func startStock(t *testing.T) stockCluster {
	host, port, err := net.SplitHostPort(testenv.ZooKeeper(t).Addr)
	harness.Check(t, err)
	conf := fmt.Sprintf(stockConf, host, port)
	s := stockCluster{t, conf, filepath.Dir(harness.WriteFile(t, "storm.yaml", conf))}
	s.daemon("nimbus.NimbusServer", "127.0.0.2", "")
	for _, first := range []int{6800, 6810} {
		s.daemon("supervisor.Supervisor", "127.0.0.4", fmt.Sprintf(
			"supervisor.slots.ports: [%d, %d, %d, %d]\nsupervisor.deamon.logview.port: %d\nprocess.launcher.enable: false",
			first, first+1, first+2, first+3, first+9))
	}
	return s
}

func (s stockCluster) addFollower() {
	s.daemon("nimbus.NimbusServer", "127.0.0.3", "nimbus.thrift.port: 8637\nnimbus.deamon.logview.port: 8631")
}

// daemon gives each an address of its own through a hosts file, since they
// refuse 127.0.0.1 and two Nimbuses on one address both lead.
func (s stockCluster) daemon(class, address, settings string) {
	t := s.t
	hostname, err := os.Hostname()
	harness.Check(t, err)
	hosts := harness.WriteFile(t, "hosts", fmt.Sprintf("%s %s\n127.0.0.1 localhost\n", address, hostname))
	dir := filepath.Dir(hosts)
	harness.Check(t, os.CopyFS(filepath.Join(dir, "conf"), os.DirFS(s.confDir)))
	log, err := os.Create(filepath.Join(dir, "log"))
	harness.Check(t, err)
	defer log.Close()

	cmd := exec.CommandContext(t.Context(), jvm.Program(testenv.JDKs()[0]), append(jvm.PortableFlags(),
		"-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Djdk.net.hosts.file="+hosts,
		"-Djstorm.home="+dir, "-Djava.io.tmpdir="+dir,
		// Not conf/storm.yaml, which a supervisor replaces with Nimbus's.
		"-Dstorm.conf.file="+harness.WriteFile(t, "own.yaml", s.conf+settings),
		"-Dlogback.configurationFile="+filepath.Join(testenv.Root(), "test", "stock", "testdata", "logback.xml"),
		"-cp", stockClassPath(filepath.Join(dir, "conf")), "com.alibaba.jstorm.daemon."+class)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	// A supervisor launches its workers with the java on PATH, and this one runs none.
	cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(harness.WriteFile(t, "java", "#!/bin/sh\n"))+":"+os.Getenv("PATH"))
	harness.Check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // the test's context has killed it
		if said, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("%s at %s:\n%s", class, address, said[max(0, len(said)-2000):])
		}
	})
}

func stockClassPath(confDir string) string {
	return confDir + ":" + filepath.Join(testenv.JStormHome(), "lib", "*")
}

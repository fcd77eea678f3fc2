//go:build services

package testenv

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// ZK is a ZooKeeper server alone, configured like the sandbox's: sessions last
// from 1 s to 60 s. Its methods fail the test that made it.
type ZK struct {
	Addr string // host:port, the same after a restart

	t      testing.TB
	dir    string
	server *exec.Cmd
}

// ZooKeeper starts a server on a free loopback port for the length of the test.
// It needs neither Main nor the sandbox's lock.
func ZooKeeper(t testing.TB) *ZK {
	t.Helper()
	z := &ZK{t: t, dir: t.TempDir()}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	z.check(err)
	address := listener.Addr().(*net.TCPAddr)
	z.Addr = address.String()
	z.check(listener.Close())

	conf, err := os.ReadFile(filepath.Join(Root(), "scripts", "sandbox", "conf", "zoo.cfg"))
	z.check(err)
	conf = fmt.Appendf(conf, "clientPort=%d\ndataDir=./data\n", address.Port)
	z.check(os.WriteFile(filepath.Join(z.dir, "zoo.cfg"), conf, 0o600))

	t.Cleanup(z.Stop)
	z.Start()
	return z
}

// PID returns the process id of the server, which must be running.
func (z *ZK) PID() int { return z.server.Process.Pid }

// Stop kills the server, if it is running. Its data and sessions are kept for Start.
func (z *ZK) Stop() {
	if z.server == nil {
		return
	}
	_ = z.server.Process.Kill() // The test may have killed it already.
	_ = z.server.Wait()
	z.server = nil
}

// Start starts the server anew and waits until it serves.
func (z *ZK) Start() {
	z.t.Helper()
	z.Stop()
	jdk, err := defaultJDK()
	z.check(err)
	home, err := fetch("zookeeper")
	z.check(err)
	log, err := os.Create(filepath.Join(z.dir, "zookeeper.log"))
	z.check(err)
	defer log.Close()

	server := exec.Command(filepath.Join(jdk, "bin", "java"),
		"-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-cp", filepath.Join(home, "lib", "*"),
		"org.apache.zookeeper.server.ZooKeeperServerMain", "./zoo.cfg")
	server.Dir = z.dir
	server.Stdout, server.Stderr = log, log
	server.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	z.check(server.Start())
	z.server = server

	Eventually(z.t, time.Minute, "ZooKeeper to serve", func() error {
		if err := z.serving(); err != nil {
			return fmt.Errorf("%w\n%s", err, tail(log.Name()))
		}
		return nil
	})
}

// serving asks the server, because its port opens before it accepts sessions.
func (z *ZK) serving() error {
	conn, err := net.Dial("tcp", z.Addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(time.Second)); err != nil {
		return err
	}
	if _, err := io.WriteString(conn, "srvr"); err != nil {
		return err
	}
	reply, err := io.ReadAll(conn)
	if err == nil && !bytes.Contains(reply, []byte("Mode:")) {
		return fmt.Errorf("it answers %q", reply)
	}
	return err
}

func (z *ZK) check(err error) {
	z.t.Helper()
	if err != nil {
		z.t.Fatalf("ZooKeeper: %v", err)
	}
}

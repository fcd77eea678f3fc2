//go:build services

package testenv

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// The services of a sandbox. The last two exist only with Options.HA.
const (
	ZooKeeperService = "zookeeper"
	NameNode         = "namenode"
	DataNode         = "datanode"
	ResourceManager  = "resourcemanager"
	NodeManager1     = "nodemanager1" // 127.0.0.2
	NodeManager2     = "nodemanager2" // 127.0.0.3
	NameNode2        = "namenode2"
	ResourceManager2 = "resourcemanager2"
)

// Hadoop's command-line tools, for Sandbox.Hadoop.
const (
	FsShell        = "org.apache.hadoop.fs.FsShell"
	DFSHAAdmin     = "org.apache.hadoop.hdfs.tools.DFSHAAdmin"
	RMAdminCLI     = "org.apache.hadoop.yarn.client.cli.RMAdminCLI"
	ApplicationCLI = "org.apache.hadoop.yarn.client.cli.ApplicationCLI"
)

// lockPath ignores TMPDIR, which differs between users and runs.
const lockPath = "/tmp/jstorm-yarn-sandbox.lock"

// Options chooses the kind of sandbox.
type Options struct {
	HA     bool              // pairs of ResourceManagers (rm1, rm2) and NameNodes (nn1, nn2)
	Secure bool              // Kerberos, at the protection level privacy unless Conf sets hadoop.rpc.protection
	Conf   map[string]string // overrides of Hadoop keys
	Versions
}

// Versions chooses a sandbox's releases. An empty field leaves its choice to scripts/sandbox.sh.
type Versions struct {
	Hadoop, ZooKeeper string
	// JDK is the home of the JDK for the services, and so for containers.
	JDK string
}

func (v Versions) command(args ...string) *exec.Cmd {
	cmd := script(args...)
	cmd.Env = append(os.Environ(), "KDC_JAVA_HOME="+JDKs()[0])
	for variable, value := range map[string]string{"HADOOP_VERSION": v.Hadoop, "ZOOKEEPER_VERSION": v.ZooKeeper, "JAVA_HOME": v.JDK} {
		if value != "" {
			cmd.Env = append(cmd.Env, variable+"="+value)
		}
	}
	return cmd
}

// Fetch downloads the releases if need be, and returns Hadoop's class path. Under
// Main, only a prepare function can download.
func (v Versions) Fetch() (classPath string, err error) {
	v.JDK = "" // Maven runs on the machine's own, which trusts the machine's certificates
	homes, err := output(v.command("fetch", "hadoop", "zookeeper"))
	hadoop, _, _ := strings.Cut(homes, "\n")
	return filepath.Join(hadoop, "lib", "*"), err
}

// Sandbox is a running one-machine Hadoop with a ZooKeeper.
type Sandbox struct {
	dir      string
	versions Versions
	lock     *os.File
}

// StartSandbox returns once HDFS is writable and both NodeManagers are registered.
// One sandbox runs on a machine at a time: the call waits for any other to go
// down, even one of this process.
func StartSandbox(options Options) (*Sandbox, error) {
	lock, err := LockMachine()
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", lockPath, err)
	}
	dir, err := os.MkdirTemp("", "sandbox-")
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	s := &Sandbox{dir: dir, versions: options.Versions, lock: lock}

	args := []string{"up"}
	if options.HA {
		args = append(args, "--ha")
	}
	if options.Secure {
		args = append(args, "--secure")
	}
	for _, key := range slices.Sorted(maps.Keys(options.Conf)) {
		args = append(args, "-D", key+"="+options.Conf[key])
	}
	if _, err := s.run(args...); err != nil {
		return nil, errors.Join(withLogTail(err), s.Down())
	}
	return s, nil
}

// NewSandbox starts a sandbox that lasts as long as the test.
func NewSandbox(t testing.TB, options Options) *Sandbox {
	t.Helper()
	s, err := StartSandbox(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Down(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// Down ends every process of the sandbox and deletes its state. It may be repeated.
func (s *Sandbox) Down() error {
	defer s.lock.Close()
	if _, err := s.run("down"); err != nil {
		return err
	}
	return os.RemoveAll(s.dir)
}

// Dir returns the state directory, which holds SERVICE.log.
func (s *Sandbox) Dir() string { return s.dir }

// ConfDir returns the value for HADOOP_CONF_DIR.
func (s *Sandbox) ConfDir() string { return filepath.Join(s.dir, "conf") }

// ZooKeeper returns the host and port of the sandbox's ZooKeeper.
func (s *Sandbox) ZooKeeper() string { return "127.0.0.1:2181" }

// Env returns the KEY=VALUE pairs to add to the environment of a client.
func (s *Sandbox) Env() []string {
	return []string{"HADOOP_CONF_DIR=" + s.ConfDir(), "JSTORM_HOME=" + JStormHome()}
}

// Principal is the user of a secure sandbox, and no superuser.
const Principal = "alice@SANDBOX.TEST"

// Krb5Conf returns a secure sandbox's value for KRB5_CONFIG.
func (s *Sandbox) Krb5Conf() string { return filepath.Join(s.dir, "kdc", "krb5.conf") }

// Keytab returns the path of Principal's keytab.
func (s *Sandbox) Keytab() string { return filepath.Join(s.dir, "kdc", "alice.keytab") }

// TicketCache returns the path of a cache in which Principal is logged in.
func (s *Sandbox) TicketCache() string { return filepath.Join(s.dir, "kdc", "alice.ccache") }

// PID returns the process id of a service. It panics if the service is stopped
// or unknown, because a signal sent to a zero id would reach the whole process group.
func (s *Sandbox) PID(service string) int {
	text, readErr := os.ReadFile(filepath.Join(s.dir, service+".pid"))
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		panic(fmt.Errorf("%s has no process: %w", service, errors.Join(readErr, err)))
	}
	return pid
}

// Start starts a stopped or killed service and waits until it is ready.
func (s *Sandbox) Start(service string) error {
	_, err := s.run("start", service)
	return withLogTail(err)
}

// Stop shuts a service down cleanly, even a frozen one. For a crash, signal its PID.
func (s *Sandbox) Stop(service string) error {
	_, err := s.run("stop", service)
	return err
}

// Hadoop runs a Hadoop tool against the sandbox and returns its standard output.
func (s *Sandbox) Hadoop(class string, args ...string) (string, error) {
	return s.run(append([]string{"hadoop", class}, args...)...)
}

// FailOver stops an HA sandbox's active ResourceManager and first NameNode, and
// has the others take over.
func (s *Sandbox) FailOver() error {
	active := ResourceManager2
	if said, _ := s.Hadoop(RMAdminCLI, "-getServiceState", "rm1"); strings.Contains(said, "active") {
		active = ResourceManager
	}
	if err := errors.Join(s.Stop(active), s.Stop(NameNode)); err != nil {
		return err
	}
	_, err := s.Hadoop(DFSHAAdmin, "-transitionToActive", "--forceactive", "nn2")
	return err
}

// Decommission gives a node ten minutes' notice.
func (s *Sandbox) Decommission(host string) error {
	if err := os.WriteFile(filepath.Join(s.ConfDir(), "yarn.exclude"), []byte(host+"\n"), 0o600); err != nil {
		return err
	}
	_, err := s.Hadoop(RMAdminCLI, "-refreshNodes", "-g", "600", "-server")
	return err
}

func (s *Sandbox) run(args ...string) (string, error) {
	cmd := s.versions.command(args...)
	cmd.Env = append(cmd.Env, "SANDBOX_DIR="+s.dir)
	return output(cmd)
}

// LockMachine waits until no other Hadoop runs on this machine. Closing the file ends the turn.
func LockMachine() (*os.File, error) {
	// Linux refuses O_CREATE on another user's file in /tmp, even if it exists.
	lock, err := os.Open(lockPath)
	if errors.Is(err, fs.ErrNotExist) {
		lock, err = os.OpenFile(lockPath, os.O_RDONLY|os.O_CREATE, 0o644)
	}
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

var logMention = regexp.MustCompile(`read (/\S+\.log)`)

// withLogTail adds the end of the log that err names, which Down is about to delete.
func withLogTail(err error) error {
	if err == nil {
		return nil
	}
	mention := logMention.FindStringSubmatch(err.Error())
	if mention == nil {
		return err
	}
	return fmt.Errorf("%w\n%s", err, tail(mention[1]))
}

func tail(path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	return string(text[max(0, len(text)-8<<10):])
}

//go:build services

package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const (
	// stageVariable tells a copy of the test binary which of its three parts to play.
	stageVariable = "JSTORM_YARN_TEST_STAGE"
	stageInit     = "init"
	stageTests    = "tests"

	noNamespacesVariable = "JSTORM_YARN_TEST_NO_NAMESPACES"
)

// Main is the body of a TestMain. It downloads the sandbox's artifacts and calls
// each prepare function, while the network is still there. Then it runs the tests
// in a copy of the binary inside new network, PID and mount namespaces: stock
// workers, which bind every interface, are unreachable from outside, and the
// kernel ends every process when the tests end, however they end.
//
// So a prepare function hands on its results in files or through os.Setenv, not in
// variables. Main returns only in the process that ran the tests, where a teardown
// may follow; returning from TestMain then reports their result.
//
// JSTORM_YARN_TEST_NO_NAMESPACES=1 runs the tests in place.
func Main(m *testing.M, prepare ...func() error) {
	switch os.Getenv(stageVariable) {
	case stageTests:
	case stageInit:
		exit(runInit())
	default:
		if err := prepareAll(prepare); err != nil {
			exit(1, err)
		}
		if os.Getenv(noNamespacesVariable) != "1" {
			exit(runInNamespaces())
		}
	}
	m.Run()
}

func exit(code int, err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "testenv:", err)
	}
	os.Exit(code)
}

func prepareAll(steps []func() error) error {
	if _, err := output(script("fetch", "hadoop", "zookeeper", "jstorm", "kdc")); err != nil {
		return err
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func startStage(stage string, attributes *syscall.SysProcAttr) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Env = append(os.Environ(), stageVariable+"="+stage)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = attributes
	return cmd, cmd.Start()
}

func runInNamespaces() (int, error) {
	attributes := &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWNS,
		Pdeathsig:  unix.SIGKILL,
	}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 {
		// The user keeps their own ids, so Hadoop sees the same name and permissions still bind.
		attributes.Cloneflags |= unix.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attributes.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN, unix.CAP_SYS_ADMIN}
	}
	runtime.LockOSThread() // Pdeathsig follows the thread that forked.
	cmd, err := startStage(stageInit, attributes)
	if err != nil {
		return 1, refused(err)
	}
	if err := cmd.Wait(); !cmd.ProcessState.Exited() {
		return 1, err
	}
	return cmd.ProcessState.ExitCode(), nil
}

// runInit is PID 1. It reaps orphans until the tests end.
func runInit() (int, error) {
	if err := errors.Join(mountProc(), raiseLoopback()); err != nil {
		return 1, refused(err)
	}
	tests, err := startStage(stageTests, nil)
	if err != nil {
		return 1, err
	}
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 1, fmt.Errorf("wait for the tests: %w", err)
		case pid != tests.Process.Pid:
		case status.Signaled():
			return 1, fmt.Errorf("the tests ended on a signal: %v", status.Signal())
		default:
			return status.ExitStatus(), nil
		}
	}
}

func mountProc() error {
	// A shared mount would carry the new /proc back to the host.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return os.NewSyscallError("make mounts private", err)
	}
	return os.NewSyscallError("mount /proc", unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""))
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return os.NewSyscallError("bring lo up", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

func refused(err error) error {
	return fmt.Errorf(`the kernel refuses to isolate the tests: %w
Allow user namespaces (sysctl user.max_user_namespaces; on Ubuntu, kernel.apparmor_restrict_unprivileged_userns=0),
or set %s=1 on a machine where JStorm workers may listen on every interface`, err, noNamespacesVariable)
}

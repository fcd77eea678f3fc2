package procs

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func markOf(t *testing.T) string { return fmt.Sprint(t.Name(), "-", os.Getpid()) }

// family is a marked shell and its descendants, which all hold one pipe open.
type family struct {
	*exec.Cmd
	pipe *os.File
	said *bufio.Reader
}

func spawn(t *testing.T, worker, script string) family {
	t.Helper()
	cmd := exec.Command("sh", "-c", script)
	pipe, output, err := os.Pipe()
	cmd.Env = append(os.Environ(), ContainerMark+"="+markOf(t), WorkerMark+"="+worker)
	cmd.Stdout, cmd.SysProcAttr = output, &syscall.SysProcAttr{Setpgid: true}
	if err := errors.Join(err, pipe.SetReadDeadline(time.Now().Add(20*time.Second)), cmd.Start(), output.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _, _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL), cmd.Wait(), pipe.Close() })
	return family{cmd, pipe, bufio.NewReader(pipe)}
}

func (f family) nextPID(t *testing.T) (pid int) {
	t.Helper()
	if _, err := fmt.Fscanln(f.said, &pid); err != nil {
		t.Fatal(err)
	}
	return pid
}

func awaitDeath(t *testing.T, pid int) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); Alive(pid); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d stays alive", pid)
		}
	}
}

const announce = `sh -c 'echo $$; exec sleep 100'`

func TestMarksAreInheritedAndRemembered(t *testing.T) {
	f := spawn(t, "a=b", "env -i "+announce+" & wait")
	parent, child := f.Process.Pid, f.nextPID(t)
	var table Table
	if found := table.Scan(Is("another")); len(found) > 0 {
		t.Errorf("another container has %v", found)
	}
	found := new(Table).Scan(Is(markOf(t)))
	for _, p := range found {
		if p.PID != parent && p.PID != child || p.Worker != "a=b" || !p.Young || p.PID == parent && p.Usage.VirtualMiB == 0 {
			t.Errorf("found %+v", p)
		}
	}
	if len(found) != 2 {
		t.Errorf("found %+v, want %d and %d", found, parent, child)
	}

	// Not waited for, so the parent stays a zombie.
	_ = f.Process.Kill()
	awaitDeath(t, parent)
	if found := table.Scan(Is(markOf(t))); len(found) != 1 || found[0].PID != child || found[0].Worker != "a=b" || found[0].Young {
		t.Errorf("after the parent's death found %+v, want %d, no longer young", found, child)
	}
}

func TestAProgramsNameCannotPassForItsState(t *testing.T) {
	shell, err := exec.LookPath("sh")
	odd := filepath.Join(t.TempDir(), "a) Z 1 (b")
	if err := errors.Join(err, os.Symlink(shell, odd)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("ODD", odd)
	pid := spawn(t, "", `exec "$ODD" -c 'echo $$; sleep 100; :' entry.Class`).nextPID(t)
	if !Alive(pid) || !HasArgument(pid, "entry.Class") || HasArgument(pid, "entry") {
		t.Errorf("alive %v, has its argument %v, has a part of it %v", Alive(pid), HasArgument(pid, "entry.Class"), HasArgument(pid, "entry"))
	}
}

func TestKillOutrunsAForkingChildAndSparesTheRest(t *testing.T) {
	spared := spawn(t, "spared", "exec "+announce).nextPID(t)
	const forker = `sh -c 'i=0; while [ $((i+=1)) -le 200 ]; do sleep 100 & [ $i = 5 ] && echo $$; done; wait'`
	for _, wrapper := range []string{"", "env -i"} {
		f := spawn(t, "doomed", wrapper+" "+forker+" & wait")
		f.nextPID(t)
		Kill(Is(markOf(t)), func(p Process) bool { return p.Worker == "doomed" })
		_ = f.pipe.SetReadDeadline(time.Now().Add(2 * time.Second))
		if _, err := io.ReadAll(f.said); err != nil {
			t.Errorf("under %q a process is left: %v", wrapper, err)
		}
	}
	if !Alive(spared) {
		t.Error("a process that was not chosen is gone")
	}
}

func TestDescribe(t *testing.T) {
	for status, want := range map[syscall.WaitStatus]string{
		3 << 8: "exited with code 3",
		9:      "was killed by SIGKILL",
		40:     "was killed by signal 40",
	} {
		if got := Describe(status); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

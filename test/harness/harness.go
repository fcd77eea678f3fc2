//go:build services

// Package harness drives the built program against real services, as a user
// would, for the end-to-end tests.
package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
)

// Patience bounds every wait. It is generous, since no test asserts a speed.
const Patience = 2 * time.Minute

const (
	scratchVariable = "JSTORM_YARN_TEST_SCRATCH"
	programVariable = "JSTORM_YARN_TEST_PROGRAM"
	racyVariable    = "JSTORM_YARN_TEST_RACE_PROGRAM"
)

// Main is the body of a TestMain. Each prepare function runs as for [testenv.Main].
func Main(m *testing.M, prepare ...func() error) {
	testenv.Main(m, append([]func() error{build}, prepare...)...)
	must(errors.Join(stopSandbox(), os.RemoveAll(Scratch())))
}

// Scratch is a directory that lasts as long as the package's tests.
func Scratch() string { return os.Getenv(scratchVariable) }

// WorkerDir is for the output of workers, which may still write as a subtest ends,
// and would then keep its own directory from being removed.
func WorkerDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp(Scratch(), "output") //nolint:usetesting // it must outlast the test
	Check(t, err)
	return dir
}

func build() error {
	dir, err := os.MkdirTemp("", "jstorm-yarn-test")
	if err != nil {
		return err
	}
	must(errors.Join(
		os.Setenv(scratchVariable, dir), os.Setenv("JSTORM_YARN_HOME", filepath.Join(dir, "home")),
		os.Setenv("JSTORM_HOME", testenv.JStormHome()),
		// None of the user's own clusters may be in reach.
		os.Unsetenv("HADOOP_CONF_DIR"), os.Unsetenv("HADOOP_HOME"), os.Unsetenv("JSTORM_CLUSTER"), os.Unsetenv("JSTORM_CONF_DIR")))
	for variable, flags := range map[string][]string{programVariable: {"CGO_ENABLED=0", "-trimpath"}, racyVariable: {"CGO_ENABLED=1", "-race"}} {
		program := filepath.Join(dir, strings.TrimPrefix(flags[1], "-"), "jstorm-yarn")
		cmd := exec.Command("go", "build", flags[1], "-ldflags=-s -w", "-o", program, "./cmd/jstorm-yarn")
		cmd.Dir, cmd.Env = testenv.Root(), append(os.Environ(), flags[0])
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		must(os.Setenv(variable, program))
	}
	return nil
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// Program is the path of the program as `make build` builds it.
func Program() string { return os.Getenv(programVariable) }

// RaceProgram is the program with the race detector, for local clusters. It maps
// too much memory for YARN's checks.
func RaceProgram() string { return os.Getenv(racyVariable) }

// Jar builds the Java sources in a directory of the checkout.
func Jar(t testing.TB, dir string) string {
	t.Helper()
	jar, err := testenv.BuildJar(filepath.Join(testenv.Root(), dir))
	Check(t, err)
	return jar
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until check passes.
func Eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	testenv.Eventually(t, Patience, what, check)
}

// Expect is an error unless ok.
func Expect(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// WriteFile writes a file that goes with the test, and returns its path.
func WriteFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Check(t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

// Shell runs the program.
type Shell struct {
	T       testing.TB
	Program string
	// Env is added to the process's environment.
	Env []string
}

// Result is the outcome of a command.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Command prepares a command without starting it.
func (s Shell) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.Program, args...)
	// The race detector otherwise sleeps for a second at each exit.
	cmd.Env = append(append(os.Environ(), "GORACE=atexit_sleep_ms=0"), s.Env...)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 10*time.Second
	return cmd
}

// Run runs a command to its end, whatever that is.
func (s Shell) Run(args ...string) Result {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := s.Command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState == nil {
		stderr.WriteString(err.Error())
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Must runs a command that must succeed, and returns its output.
func (s Shell) Must(args ...string) string {
	s.T.Helper()
	result := s.Run(args...)
	if result.Code != 0 {
		s.T.Fatalf("jstorm-yarn %s: exit code %d\n%s%s", strings.Join(args, " "), result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Refused runs a command that must fail with a message that matches a pattern.
func (s Shell) Refused(pattern string, args ...string) Result {
	s.T.Helper()
	result := s.Run(args...)
	if result.Code == 0 || !regexp.MustCompile(pattern).MatchString(result.Stderr) {
		s.T.Fatalf("jstorm-yarn %s: want a failure that says %q; got exit code %d\n%s%s", strings.Join(args, " "), pattern, result.Code, result.Stdout, result.Stderr)
	}
	return result
}

var shared struct {
	sync.Mutex
	sandbox *testenv.Sandbox
}

// Hadoop returns the sandbox that tests share, and starts it on first use. A
// test that disturbs it must not be parallel, and must leave it working.
func Hadoop(t testing.TB) *testenv.Sandbox {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.sandbox == nil {
		shared.sandbox = startSandbox(t, testenv.Options{})
	}
	return shared.sandbox
}

// OwnHadoop replaces the shared sandbox with a new one, for this test alone.
func OwnHadoop(t testing.TB, options testenv.Options) *testenv.Sandbox {
	t.Helper()
	Check(t, stopSandbox())
	shared.sandbox = startSandbox(t, options)
	t.Cleanup(func() { Check(t, stopSandbox()) })
	return shared.sandbox
}

func startSandbox(t testing.TB, options testenv.Options) *testenv.Sandbox {
	t.Helper()
	sandbox, err := testenv.StartSandbox(options)
	Check(t, err)
	must(os.Setenv("HADOOP_CONF_DIR", sandbox.ConfDir())) //nolint:usetesting // it outlives the test
	return sandbox
}

func stopSandbox() error {
	shared.Lock()
	defer shared.Unlock()
	if shared.sandbox == nil {
		return nil
	}
	defer func() { shared.sandbox = nil }()
	return errors.Join(os.Unsetenv("HADOOP_CONF_DIR"), shared.sandbox.Down())
}

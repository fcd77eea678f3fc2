//go:build services

package testenv

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const resourceManagerAPI = "http://127.0.0.1:8088/ws/v1/cluster"

func TestMain(m *testing.M) { Main(m) }

func TestSandbox(t *testing.T) {
	bystander := exec.Command("sleep", "600")
	must(t, bystander.Start())
	t.Cleanup(func() { _ = bystander.Process.Kill(); _ = bystander.Wait() })
	before := processes(t)
	before[bystander.Process.Pid] = "" // it may have no command line yet

	s := NewSandbox(t, Options{})
	assertLoopbackOnly(t)
	hadoop(t, s, FsShell, "-put", filepath.Join(s.ConfDir(), "zoo.cfg"), "/written")

	// The first attempt ends. The second stays, with a child that hides as well as it can.
	marker := filepath.Join(t.TempDir(), "second-attempt")
	app := submit(t, "batch", `echo "java is $JAVA_HOME" >"$LOG_DIRS/stdout"
		case $CONTAINER_ID in *_01_000001) exit 3;; esac
		(cd / && env -i setsid sleep 600 &); touch `+marker+`; sleep 600`)
	Eventually(t, time.Minute, "the second attempt", func() error { _, err := os.Stat(marker); return err })

	t.Run("serves the log of a finished container", func(t *testing.T) {
		var reply struct {
			AppAttempts struct {
				AppAttempt []struct{ ContainerID, NodeHTTPAddress string }
			}
		}
		call(t, http.MethodGet, "/apps/"+app+"/appattempts", nil, &reply)
		first := reply.AppAttempts.AppAttempt[0]
		log, err := request(http.MethodGet, "http://"+first.NodeHTTPAddress+"/ws/v1/node/containers/"+first.ContainerID+"/logs/stdout", nil)
		must(t, err)
		assertContains(t, log, "java is /")
	})

	t.Run("kills a container over its memory", func(t *testing.T) {
		hog := submit(t, "default", "head -c 1500M /dev/zero | (tail -c 1500M | sleep 600)")
		Eventually(t, time.Minute, "the memory check", func() error {
			return resourceManagerSays("/apps/"+hog, "beyond the 'PHYSICAL' memory limit")
		})
	})

	t.Run("keeps containers over a restart", func(t *testing.T) {
		must(t, s.Stop(ResourceManager))
		must(t, s.Start(ResourceManager))
		Eventually(t, time.Minute, "the container to be recovered", func() error {
			return resourceManagerSays("/apps/"+app, `"runningContainers":1`)
		})
		assertContains(t, hadoop(t, s, ApplicationCLI, "application", "-status", app), "root.batch")
	})

	t.Run("up again changes nothing", func(t *testing.T) {
		pid := s.PID(NameNode)
		_, err := s.run("up")
		must(t, err)
		if s.PID(NameNode) != pid {
			t.Error("the NameNode was replaced")
		}
	})

	must(t, syscall.Kill(s.PID(NodeManager1), syscall.SIGSTOP))
	must(t, syscall.Kill(s.PID(NodeManager2), syscall.SIGKILL))
	must(t, s.Down())
	after := processes(t)
	if _, alive := after[bystander.Process.Pid]; !alive {
		t.Error("down ended a process that the sandbox had not started")
	}
	for pid, command := range after {
		if _, old := before[pid]; !old && isolated() {
			t.Errorf("process %d outlives the sandbox: %s", pid, command)
		}
	}
}

func TestSandboxHA(t *testing.T) {
	const fair = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"
	s := NewSandbox(t, Options{HA: true, Conf: map[string]string{"yarn.resourcemanager.scheduler.class": fair}})
	assertLoopbackOnly(t)

	hadoop(t, s, FsShell, "-put", filepath.Join(s.ConfDir(), "zoo.cfg"), "/before")
	must(t, s.Stop(NameNode))
	hadoop(t, s, DFSHAAdmin, "-transitionToActive", "--forceactive", "nn2")
	assertContains(t, hadoop(t, s, FsShell, "-cat", "/before"), "tickTime")

	// Whichever leads at first, rm1 has to win an election after this.
	must(t, s.Stop(ResourceManager))
	must(t, s.Start(ResourceManager))
	must(t, s.Stop(ResourceManager2))
	Eventually(t, time.Minute, "rm1 to lead both nodes", func() error {
		return resourceManagerSays("/metrics", `"activeNodes":2`)
	})
	must(t, resourceManagerSays("/scheduler", "fairScheduler"))

	must(t, os.WriteFile(filepath.Join(s.ConfDir(), "yarn.exclude"), []byte("127.0.0.3\n"), 0o600))
	hadoop(t, s, RMAdminCLI, "-refreshNodes", "-g", "60", "-server")
	Eventually(t, time.Minute, "the decommission", func() error {
		return resourceManagerSays("/nodes?states=DECOMMISSIONED", "127.0.0.3")
	})
}

func TestNamespaces(t *testing.T) {
	if !isolated() {
		t.Skip(noNamespacesVariable + " is set")
	}
	if interfaces, err := net.InterfaceAddrs(); err != nil || slices.ContainsFunc(interfaces, isRoutable) {
		t.Fatalf("the tests have the addresses %v (%v)", interfaces, err)
	}

	// The control for assertLoopbackOnly.
	listener, err := net.Listen("tcp", ":0")
	must(t, err)
	defer listener.Close()
	if exposed := exposedListeners(t); len(exposed) != 1 {
		t.Errorf("with one listener on every interface, found %v", exposed)
	}

	orphan, err := output(exec.Command("sh", "-c", "sleep 0.1 >&- 2>&- & printf $!"))
	must(t, err)
	Eventually(t, time.Minute, "PID 1 to reap an orphan", func() error {
		if _, err := os.Stat("/proc/" + orphan); err == nil {
			return fmt.Errorf("process %s is still there", orphan)
		}
		return nil
	})
}

func isRoutable(address net.Addr) bool { return !address.(*net.IPNet).IP.IsLoopback() }

// isolated tells whether every process and socket in sight belongs to these tests.
func isolated() bool { return os.Getenv(stageVariable) == stageTests }

// processes maps the ids of live processes to their command lines.
func processes(t *testing.T) map[int]string {
	t.Helper()
	files, err := filepath.Glob("/proc/[0-9]*/cmdline")
	must(t, err)
	found := map[int]string{}
	for _, file := range files {
		if command, _ := os.ReadFile(file); len(command) > 0 {
			var pid int
			_, err := fmt.Sscanf(file, "/proc/%d/", &pid)
			must(t, err)
			found[pid] = strings.ReplaceAll(string(command), "\x00", " ")
		}
	}
	return found
}

func assertLoopbackOnly(t *testing.T) {
	t.Helper()
	if exposed := exposedListeners(t); len(exposed) > 0 && isolated() {
		t.Errorf("listening beyond loopback: %v", exposed)
	}
}

// exposedListeners returns the TCP listeners outside 127.0.0.0/8, in the kernel's notation.
func exposedListeners(t *testing.T) (exposed []string) {
	t.Helper()
	tables, err := filepath.Glob("/proc/net/tcp*")
	must(t, err)
	for _, table := range tables {
		text, err := os.ReadFile(table)
		must(t, err)
		for line := range strings.Lines(string(text)) {
			fields := strings.Fields(line)
			if address, state := fields[1], fields[3]; state == "0A" && !strings.Contains(address, "7F:") {
				exposed = append(exposed, address)
			}
		}
	}
	return exposed
}

// submit runs a shell script as an application master, and returns the application id.
func submit(t *testing.T, queue, script string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "master.sh")
	must(t, os.WriteFile(file, []byte(script), 0o600))
	var app struct {
		ID string `json:"application-id"`
	}
	call(t, http.MethodPost, "/apps/new-application", nil, &app)
	type object = map[string]any
	call(t, http.MethodPost, "/apps", object{
		"application-id":    app.ID,
		"queue":             queue,
		"max-app-attempts":  2,
		"resource":          object{"memory": 1024, "vCores": 1},
		"am-container-spec": object{"commands": object{"command": "bash " + file}},
	}, nil)
	return app.ID
}

func call(t *testing.T, method, path string, body, reply any) {
	t.Helper()
	encoded, err := json.Marshal(body)
	must(t, err)
	text, err := request(method, resourceManagerAPI+path, encoded)
	must(t, err)
	if reply != nil {
		must(t, json.Unmarshal([]byte(text), reply))
	}
}

func resourceManagerSays(path, want string) error {
	text, err := request(http.MethodGet, resourceManagerAPI+path, nil)
	if err == nil && !strings.Contains(text, want) {
		return fmt.Errorf("no %q in %s", want, text)
	}
	return err
}

func request(method, url string, body []byte) (string, error) {
	req, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Close = true
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		return "", fmt.Errorf("%s %s: %s: %s", method, url, response.Status, text)
	}
	return string(text), err
}

func hadoop(t *testing.T, s *Sandbox, class string, args ...string) string {
	t.Helper()
	out, err := s.Hadoop(class, args...)
	must(t, err)
	return out
}

func assertContains(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("no %q in:\n%s", want, text)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

//go:build services

package nimbus_test

import (
	"net"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/jvm"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

func TestKinds(t *testing.T) {
	t.Parallel()
	for _, jdk := range testenv.JDKs() {
		t.Run(filepath.Base(jdk), func(t *testing.T) {
			c := harness.Local(t, roomy+"java: "+jdk)
			for _, kind := range []struct {
				class string
				args  []string
				want  []string
			}{
				{"Shell", nil, []string{"1", "4", "9"}},
				{"Libs", []string{jar(t, "lib")}, []string{"hello 1", "hello 2", "hello 3"}},
				{"Serializers", nil, []string{"1 local", "2 local", "3 local", "1 serialized", "2 serialized", "3 serialized"}},
				{"Ticks", nil, []string{"6 on a tick from __system"}},
				{"Isolated", nil, []string{"WorkerClassLoader finds 1 resources/square.sh", "WorkerClassLoader finds 1 defaults.yaml", "WorkerClassLoader finds 0 absent"}},
				{"OldFlags", nil, []string{"1 apples", "2 apples", "3 apples"}},
			} {
				t.Run(kind.class, func(t *testing.T) {
					run(t, c, kind.class, kind.class, kind.args...).inAnyOrder(append(kind.want, "acked")...)
				})
			}
			t.Run("no timer is awaited", func(t *testing.T) {
				never := []string{"-c", "task.refresh.poll.secs=3600", "-c", "task.heartbeat.frequency.secs=3600", "-c", "spout.delay.run=3600"}
				run(t, c, "Ticks", "hurried", append(never, "-c", "topology.workers=2")...).inAnyOrder("6 on a tick from __system", "acked")
			})
			// Left to itself, a worker times nothing out for longer than a test waits.
			t.Run("a new worker times tuples out", func(t *testing.T) {
				run(t, c, "Forgetful", "forgetful").inAnyOrder("failed 1", "failed 2", "failed 3")
			})
			t.Run("Trident", func(t *testing.T) {
				run(t, c, "Trident", "words").inAnyOrder("a 2", "b 1", "c 1", "a 3", "b 2")
				if state := znodes(c.In(t), zkstate.TransactionalRoot+"/words"); len(state) < 2 {
					t.Errorf("Trident's state is not below the cluster's root: %q", state)
				}
			})
			t.Run("DRPC", func(t *testing.T) {
				startDRPCServer(t, jdk)
				run(t, c, "Remote", "reverse").inOrder("desserts", "reward")
			})
		})
	}
}

// startDRPCServer runs the stock server, which knows nothing of the cluster.
func startDRPCServer(t *testing.T, jdk string) {
	server := exec.CommandContext(t.Context(), jvm.Program(jdk), "-Xmx128m", "-Dstorm.options=storm.local.dir="+t.TempDir(),
		"-cp", filepath.Join(testenv.JStormHome(), "lib", "*"), "com.alibaba.jstorm.drpc.Drpc")
	harness.Check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	harness.Eventually(t, "the DRPC server to listen", func() error {
		conn, err := net.Dial("tcp", "127.0.0.1:4773")
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

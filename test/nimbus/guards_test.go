//go:build services

package nimbus_test

import (
	"io"
	"net"
	"os"
	"slices"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

func TestTransitions(t *testing.T) {
	t.Parallel()
	c := idle(harness.Local(t, idleSpec(t, "standbys: 0\nsupervisors: {count: 1, memory: 4GiB, vcores: 4}")))

	c.each(t, "a kill wins over a rebalance", func(t *testing.T, c idleCluster) {
		c.place("doomed", harness.Graph(2))
		c.Must("rebalance", "doomed", "600", "-c", "topology.workers=2")
		c.Refused("cannot activate .* while it is rebalancing", "activate", "doomed")
		c.Refused("cannot rebalance .* while it is rebalancing", "rebalance", "doomed", "0")
		c.Must("kill", "doomed", "900")
		c.Refused("cannot activate .* while it is killed", "activate", "doomed")
		wantError(t, c.submit("doomed", harness.Graph(1)), "already there, and killed")
		c.Must("kill", "doomed", "1")
		c.AwaitEvent("doomed: removed")
		if placed := c.Matching("doomed: placed"); len(placed) > 0 {
			t.Errorf("the rebalance went on: %q", placed)
		}
		c.Refused(`there is no topology "doomed"`, "kill", "doomed")
	})
	c.each(t, "a change that cannot be made leaves the topology alone", func(t *testing.T, c idleCluster) {
		before := c.place("steady", harness.Graph(2))
		c.Refused("does not fit", "restart", "steady", "-c", "worker.memory.size=8g")
		c.Refused("does not fit", "rebalance", "steady", "0", "-c", "worker.memory.size=8g")
		c.Refused(`"blot", which is not one of the bolts`, "rebalance", "steady", "0", "-c", `topology.bolt.parallelism={"blot":3}`)
		c.Refused("use rebalance or restart", "update_topology", "steady", "-c", "topology.workers=2")
		c.Refused("changes the Kryo settings", "update_topology", "steady", "-c", `topology.kryo.register=["a.B"]`)
		c.Refused("it is not a jar", "update_topology", "steady", "-jar", harness.WriteFile(t, "text.jar", "text"))
		wantError(t, c.submit("steady", harness.Graph(1), `"topology.hot.deploy.enable": true, "worker.memory.size": "8g"`), "does not fit")
		wantUntouched(c, before)
	})
	c.each(t, "a restart that loses its room leaves the topology alone", func(t *testing.T, c idleCluster) {
		before := c.place("survivor", harness.Graph(2))
		outcome := make(chan harness.Result, 1)
		go func() { outcome <- c.Run("restart", "survivor", "-c", "worker.memory.size=3g") }()
		harness.Eventually(t, "the restart to begin", func() error {
			info, err := c.nimbus.GetTopologyInfoByName(t.Context(), "survivor")
			return harness.Expect(err == nil && info.Topology.Status == "REBALANCING", "%v, %v", info, err)
		})
		c.place("rival", harness.Graph(1))
		if result := <-outcome; result.Code == 0 {
			t.Errorf("the restart reported success: %s", result.Stdout)
		}
		c.AwaitEvent("survivor: left as it was, because it no longer fits")
		wantUntouched(c, before)
	})
}

func TestBadRequests(t *testing.T) {
	t.Parallel()
	c := idle(harness.Local(t, idleSpec(t, roomy)))
	s := c.AwaitWhole()
	leader := s.Container(s.Leader)

	c.each(t, "too large for ZooKeeper", func(t *testing.T, c idleCluster) {
		before := stored(c.Cluster)
		wantError(t, c.submit("huge", harness.Graph(60_000)), `\d MiB.* 1000 KiB`)
		if after := stored(c.Cluster); !slices.Equal(after, before) {
			t.Errorf("the cluster held %q and now holds %q", before, after)
		}
		small := c.place("small", harness.Graph(1))
		c.Refused(`\d MiB.* 1000 KiB`, "rebalance", "small", "0", "-c", `topology.bolt.parallelism={"bolt":60000}`)
		wantUntouched(c, small)
	})
	c.each(t, "other protocols", func(t *testing.T, c idleCluster) {
		before := memory(t, leader.PID, "VmRSS")
		for range 100 {
			for _, text := range []string{"hello there\n", "GET / HTTP/1.1\r\nHost: nimbus\r\n\r\n", "\x00\xf0\x00\x00cut", "\x01\x00\x00\x00\x0aDIG"} {
				conn, err := net.Dial("tcp", leader.Address)
				harness.Check(t, err)
				// Nimbus may close, and so reset, the connection at any point.
				_, _ = io.WriteString(conn, text)
				_ = conn.(*net.TCPConn).CloseWrite()
				_, _ = io.Copy(io.Discard, conn)
				harness.Check(t, conn.Close())
			}
		}
		_, err := c.nimbus.GetClusterInfo(t.Context())
		harness.Check(t, err)
		if grown := memory(t, leader.PID, "VmRSS") - before; grown > 32*mib {
			t.Errorf("Nimbus grew by %d MiB", grown/mib)
		}
	})
	c.each(t, "paths outside the upload area", func(t *testing.T, c idleCluster) {
		ctx, file := t.Context(), harness.WriteFile(t, "private", "private")
		location, err := c.nimbus.BeginFileUpload(ctx)
		harness.Check(t, err)
		for _, path := range []string{file, location + "/../.." + file, location + "/lib/../../.." + file} {
			_, downloadErr := c.nimbus.BeginFileDownload(ctx, path)
			_, submitErr := c.nimbus.SubmitTopology(ctx, "stray", path, "{}", harness.Graph(1))
			for _, err := range []error{downloadErr, submitErr, c.nimbus.BeginLibUpload(ctx, path), c.nimbus.UploadChunk(ctx, path, []byte("x")), c.nimbus.FinishFileUpload(ctx, path)} {
				wantError(t, err, "outside the upload area")
			}
		}
		if text, _ := os.ReadFile(file); string(text) != "private" {
			t.Errorf("the file now holds %q", text)
		}
		for _, entry := range []string{"../stray", "resources/../../stray"} {
			_, err = harness.Submit(ctx, c.nimbus, "stray", "{}", harness.Graph(1), harness.Zip(map[string]string{entry: "x"}))
			wantError(t, err, "jar is refused: its entry .*stray")
		}
		wantError(t, c.submit("stray", harness.Graph(1), `"topology.lib.name": ["../stray.jar"]`), "was not uploaded")
		wantError(t, c.submit("../stray", harness.Graph(1)), "cannot name a topology")
		c.Refused("not the name of a log", "logs", "--container", s.WithRole(state.Supervisor)[0].ID, "--file", "../"+s.Leader+"/stderr")
	})
}

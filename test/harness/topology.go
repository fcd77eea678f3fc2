//go:build services

package harness

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/rpc"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/transfer"
	"github.com/jstorm-yarn/jstorm-yarn/test/topologies"
)

// Probes is the directory of the topologies for fault tests.
const Probes = "test/topologies"

// Ledger is a running word count that replays, and keeps books of its inputs.
type Ledger struct {
	c         *Cluster
	Name, Dir string
}

// Ledger submits one with the stock client, and waits until it acks.
func (c *Cluster) Ledger(name string, conf ...string) Ledger {
	c.T.Helper()
	return c.LedgerAt(Jar(c.T, Probes), WorkerDir(c.T), name, conf...)
}

// LedgerAt is Ledger with a choice of paths for the jar and the books.
func (c *Cluster) LedgerAt(jar, dir, name string, conf ...string) Ledger {
	c.T.Helper()
	l := Ledger{c, name, dir}
	c.Must(append([]string{"jar", jar, "probe.Ledger", name, l.Dir}, conf...)...)
	l.AwaitAcks()
	return l
}

// In is the same topology, for use in a subtest.
func (l Ledger) In(t testing.TB) Ledger {
	l.c = l.c.In(t)
	return l
}

// AwaitAcks waits for inputs to be acked from now on.
func (l Ledger) AwaitAcks() {
	l.c.T.Helper()
	before := topologies.Acked(l.Dir)
	Eventually(l.c.T, l.Name+" to ack", func() error {
		return Expect(topologies.Acked(l.Dir) > before+20, "it has acked %d, from %d", topologies.Acked(l.Dir), before)
	})
}

// Undisturbed checks that its workers are those of an earlier status, and ack.
func (l Ledger) Undisturbed(before Status) {
	l.c.T.Helper()
	l.AwaitAcks()
	now := l.c.Await("its workers to be reported", func(s Status) error {
		return Expect(len(s.PIDs(l.Name)) > 0 && !slices.Contains(s.PIDs(l.Name), 0), "they are %v", s.Topology(l.Name).Workers)
	})
	if !slices.Equal(now.PIDs(l.Name), before.PIDs(l.Name)) {
		l.c.T.Fatalf("the workers of %s were %v and are now %v", l.Name, before.PIDs(l.Name), now.PIDs(l.Name))
	}
}

// Settle ends the input, and waits until all of it has been counted.
func (l Ledger) Settle() {
	l.c.T.Helper()
	Check(l.c.T, topologies.Stop(l.Dir))
	Eventually(l.c.T, "every input to be counted", func() error {
		missing, err := topologies.Missing(l.Dir)
		return Expect(err == nil && len(missing) == 0, "%d are missing: %v", len(missing), err)
	})
}

// Graph is a spout and a bolt that hold no Java object. It serves tests of
// Nimbus alone: its workers cannot run.
func Graph(boltTasks int32) *stormthrift.StormTopology {
	object := &stormthrift.ComponentObject{SerializedJava: []byte{}}
	streams := map[string]*stormthrift.StreamInfo{"default": {OutputFields: []string{"x"}}}
	return &stormthrift.StormTopology{
		Spouts: map[string]*stormthrift.SpoutSpec{"spout": {SpoutObject: object, Common: &stormthrift.ComponentCommon{Streams: streams, ParallelismHint: new(int32(1))}}},
		Bolts: map[string]*stormthrift.Bolt{"bolt": {BoltObject: object, Common: &stormthrift.ComponentCommon{
			Inputs:          map[*stormthrift.GlobalStreamId]*stormthrift.Grouping{{ComponentId: "spout", StreamId: "default"}: {Shuffle: &stormthrift.NullStruct{}}},
			ParallelismHint: &boltTasks,
		}}},
	}
}

// IdleJava is a `java` for a spec whose workers only wait, and so cost nothing.
// Anything else that it is asked to run goes to the real one.
func IdleJava(t testing.TB) string {
	t.Helper()
	home := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *WorkerEntry*) sleep 3600 & wait; exit;; esac\nexec '%s/bin/java' \"$@\"\n", testenv.JDKs()[0])
	Check(t, os.Mkdir(filepath.Join(home, "bin"), 0o700))
	Check(t, os.WriteFile(filepath.Join(home, "bin", "java"), []byte(script), 0o700))
	return home
}

// Roomy is a Hadoop that grants supervisors of 128 GiB and 128 vcores, for workers that are idle.
var Roomy = testenv.Options{Conf: map[string]string{
	"yarn.nodemanager.resource.memory-mb": "524288", "yarn.nodemanager.resource.cpu-vcores": "512",
	"yarn.scheduler.maximum-allocation-mb": "131072", "yarn.scheduler.maximum-allocation-vcores": "128",
}}

// Zip makes a jar of the given files.
func Zip(files map[string]string) []byte {
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	for name, text := range files {
		entry, err := archive.Create(name)
		must(err)
		_, err = entry.Write([]byte(text))
		must(err)
	}
	must(archive.Close())
	return jar.Bytes()
}

// Submit uploads a jar and submits a graph over Thrift, as the stock client does.
func Submit(ctx context.Context, nimbus *rpc.Client, name, conf string, graph *stormthrift.StormTopology, jar []byte) (id string, err error) {
	location, err := nimbus.BeginFileUpload(ctx)
	for chunk := range slices.Chunk(jar, 8_192_000) {
		if err == nil {
			err = nimbus.UploadChunk(ctx, transfer.JarPath(location), chunk)
		}
	}
	if err == nil {
		err = nimbus.FinishFileUpload(ctx, transfer.JarPath(location))
	}
	if err != nil {
		return "", err
	}
	return nimbus.SubmitTopology(ctx, name, location, conf, graph)
}

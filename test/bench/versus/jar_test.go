//go:build services && bench

package versus_test

import (
	"archive/zip"
	"bytes"
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/test/bench/figures"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

var largeJar = measure{"A jar of 200 MiB, from its upload to being on three supervisors", figures.Seconds, map[system]float64{untuned: 2, tuned: 2}}

// BenchmarkJar ends at the launch of the last worker, which on both sides
// follows its supervisor's download.
func BenchmarkJar(b *testing.B) {
	const supervisors = 3
	each(b, []system{tuned, untuned}, func(b *testing.B, s system) {
		c := start(b, s, zooKeeper(b), shape{supervisors: supervisors, standIns: true})
		largeJar.record(s, figures.Repeat(func(run int) float64 {
			jar, nimbus := randomJar(b, run, 200<<20), c.nimbus(b)
			began := time.Now()
			name, id := submitIdle(b, nimbus, supervisors, jar)
			defer c.remove(b, name, id)
			until(b, 20*time.Millisecond, "a worker on each supervisor", func() bool {
				reached := map[string]bool{}
				for _, w := range workersOf(id) {
					reached[w.supervisor] = true
				}
				return len(reached) == supervisors
			})
			return time.Since(began).Seconds()
		}))
	})
}

// randomJar differs with each seed, since ours would store and fetch a repeat only once.
func randomJar(b *testing.B, seed int, size int64) []byte {
	jar := bytes.NewBuffer(make([]byte, 0, size+1<<10))
	archive := zip.NewWriter(jar)
	entry, err := archive.CreateHeader(&zip.FileHeader{Name: "data", Method: zip.Store})
	harness.Check(b, err)
	_, err = io.CopyN(entry, rand.NewChaCha8([32]byte{byte(seed)}), size)
	harness.Check(b, err)
	harness.Check(b, archive.Close())
	return jar.Bytes()
}

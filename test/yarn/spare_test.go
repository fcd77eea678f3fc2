//go:build services

package yarn_test

import (
	"strings"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/catalog"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

func TestASpareRecordServesOnlyWhileItsClusterLeads(t *testing.T) {
	c := harness.OnYARN(t, "standbys: 0\nsupervisors: {count: 0}")
	elsewhere := harness.Shell{T: t, Program: c.Program, Env: append([]string{"JSTORM_YARN_HOME=" + t.TempDir()}, c.Env...)}
	elsewhere.Must("list")

	c.Must("cluster", "destroy", c.Name, "--yes")
	c.Must("cluster", "start", c.Name, "--supervisors", "1", "--standbys", "0")
	if said := elsewhere.Must("list"); !strings.Contains(said, `"supervisorNum": 1`) {
		t.Errorf("want the new cluster of that name:\n%s", said)
	}

	// Only a command that does not ask HDFS can miss that the record is gone.
	found := c.Open()
	harness.Check(t, found.Site.Files.RemoveAll("clusters/"+c.Name+"/cluster.json"))
	defer func() { harness.Check(t, catalog.Save(found.Site.Files, found.Record)) }()
	elsewhere.Must("list")
	elsewhere.Refused("there is no cluster", "cluster", "status")
}

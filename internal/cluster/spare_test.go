package cluster

import (
	"errors"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/catalog"
	"github.com/jstorm-yarn/jstorm-yarn/internal/filestore"
	"github.com/jstorm-yarn/jstorm-yarn/internal/spec"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/hadoopconf"
)

func TestHadoopsOfOneNameShareNoSpareRecord(t *testing.T) {
	t.Setenv("JSTORM_YARN_HOME", t.TempDir())
	// Nothing listens at these addresses, so HDFS is down.
	siteAt := func(nameNode string) *Site {
		site, err := hadoopSite(hadoopconf.FromMap(map[string]string{
			"fs.defaultFS": "hdfs://nameservice1", "dfs.nameservices": "nameservice1", "dfs.ha.namenodes.nameservice1": "a",
			"dfs.namenode.rpc-address.nameservice1.a": nameNode,
		}), spec.Kerberos{})
		if err != nil {
			t.Fatal(err)
		}
		return site
	}
	production, staging := siteAt("127.0.0.1:1"), siteAt("127.0.0.1:2")
	record := catalog.New("counts", production.User)
	if err := catalog.Save(production.spare(), record); err != nil {
		t.Fatal(err)
	}
	if got, err := production.load("counts"); err != nil || got.Root != record.Root {
		t.Errorf("its own Hadoop finds %q: %v", got.Root, err)
	}
	if got, err := staging.load("counts"); !errors.Is(err, filestore.ErrUnavailable) {
		t.Errorf("the other Hadoop finds %q: %v", got.Root, err)
	}
}

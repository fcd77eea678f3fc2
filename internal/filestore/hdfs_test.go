package filestore

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/ports"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/hadoopconf"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/ipc"
)

func TestHDFSWithNoNameNode(t *testing.T) {
	closed, err := ports.Reserve(1, ports.Range{})
	must(t, err)
	defer closed.Release()
	const root = "/user/100% a#b"
	address := fmt.Sprint("127.0.0.1:", closed.Ports[0])
	s, err := NewHDFS(hadoopconf.FromMap(map[string]string{"fs.defaultFS": "hdfs://" + address + "/"}), ipc.Identity{User: "u"}, root)
	must(t, err)
	if u, err := url.Parse(s.URL("file")); err != nil || u.Host != address || u.Path != root+"/file" {
		t.Errorf("YARN would read %s as %v, %v", s.URL("file"), u, err)
	}
	// An outage must not pass for an empty directory.
	if _, err := s.List("dir"); !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), address) {
		t.Errorf("got %v", err)
	}
}

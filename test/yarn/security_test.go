//go:build services

package yarn_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-zookeeper/zk"

	"github.com/jstorm-yarn/jstorm-yarn/internal/rpc"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

// fetch makes a request from a loopback address of the test's choice.
func fetch(t *testing.T, from, method, url, body string, headers ...string) (code int, reply string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	harness.Check(t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}
	response, err := (&http.Client{Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}}).Do(request)
	harness.Check(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	harness.Check(t, err)
	return response.StatusCode, string(text)
}

// worldView visits every znode that can be reached without a login.
func worldView(conn *zk.Conn, path string, visit func(path string, data []byte)) {
	data, _, _ := conn.Get(path)
	visit(path, data)
	children, _, _ := conn.Children(path)
	for _, child := range children {
		worldView(conn, path+"/"+child, visit)
	}
}

func TestClosedByDefault(t *testing.T) {
	shared := harness.OnYARN(t, "viewers: [alice]")
	shared.Ledger("ledger")
	s, record := shared.AwaitWhole(), shared.Open().Record
	token := strings.TrimSpace(shared.Must("cluster", "token"))

	t.Run("Thrift", func(t *testing.T) {
		for secret, admitted := range map[string]bool{"": false, "wrong": false, token: false, record.Secret: true} {
			client, err := rpc.Dial(t.Context(), s.Container(s.Leader).Address, secret)
			if err == nil {
				_, err = client.GetClusterInfo(t.Context())
				client.Close()
			}
			if admitted != (err == nil) {
				t.Errorf("the secret %q gave %v", secret, err)
			}
		}
	})

	t.Run("HTTP", func(t *testing.T) {
		const stranger, proxy = "127.0.0.9", "127.0.0.1"
		api, bearer := s.WithRole(state.Standby)[0].URL+"api/v1/", "Authorization: Bearer "+token
		viaYARN := "http://127.0.0.1:8088/proxy/" + s.ApplicationID + "/api/v1/status?user.name="
		for _, request := range []struct {
			want                    int
			from, method, url, body string
			headers                 []string
		}{
			{401, stranger, "GET", api + "status", "", nil},
			{401, stranger, "GET", api + "status", "", []string{"Authorization: Bearer wrong"}},
			{401, stranger, "GET", api + "status", "", []string{"Cookie: proxy-user=alice"}},
			{401, stranger, "POST", api + "topologies/ledger/kill", "", nil},
			{403, proxy, "POST", api + "topologies/ledger/kill", "", []string{"Cookie: proxy-user=alice"}},
			{403, stranger, "POST", api + "topologies/ledger/kill", "", []string{bearer, "Sec-Fetch-Site: cross-site"}},
			{403, proxy, "GET", viaYARN + "mallory", "", nil},
			{200, proxy, "GET", viaYARN + "alice", "", nil},
			{200, stranger, "GET", api + "events", "", []string{bearer}},
			{404, stranger, "POST", api + "topologies/other/kill", "", []string{bearer}},
			{413, stranger, "POST", api + "resize", strings.Repeat(" ", 100<<10), []string{bearer}},
			{400, stranger, "POST", api + "resize", `{"count": 3}`, []string{bearer}},
			{200, stranger, "POST", api + "resize", `{"step": 1}`, []string{bearer}},
			{200, stranger, "POST", api + "topologies/ledger/deactivate", "", []string{bearer}},
		} {
			if code, reply := fetch(t, request.from, request.method, request.url, request.body, request.headers...); code != request.want {
				t.Errorf("%s %s from %s with %q: got %d, want %d: %.300s", request.method, request.url, request.from, request.headers, code, request.want, reply)
			}
		}
		if now := shared.In(t).Status(); now.Topology("ledger").Status != "INACTIVE" || now.Supervisors.Wanted != 3 {
			t.Errorf("want only the two changes with the token: %+v", now)
		}
	})

	t.Run("ZooKeeper", func(t *testing.T) {
		wrong := zooKeeper(t)
		harness.Check(t, wrong.AddAuth("digest", []byte(zkstate.User+":wrong")))
		for _, conn := range []*zk.Conn{zooKeeper(t), wrong} {
			worldView(conn, record.Root, func(path string, data []byte) {
				_, setErr := conn.Set(path, data, -1)
				_, createErr := conn.Create(path+"/x", nil, zk.FlagEphemeral|zk.FlagSequence, zk.WorldACL(zk.PermAll))
				// Task errors are the control: workers write them without a login.
				if open := strings.Contains(path, "/taskerrors/"); open == errors.Is(setErr, zk.ErrNoAuth) || !open && createErr == nil {
					t.Errorf("%s: set gave %v, and create %v", path, setErr, createErr)
				}
				if bytes.Contains(data, []byte(record.Secret)) {
					t.Errorf("%s holds the secret", path)
				}
			})
		}
	})

	t.Run("no secret is in view", func(t *testing.T) {
		c := shared.In(t)
		places := map[string][]byte{}
		for _, p := range harness.Processes(s.ApplicationID) {
			for _, file := range []string{"cmdline", "environ"} {
				places[fmt.Sprint(p.PID, file)], _ = os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.PID, file))
			}
		}
		nimbusConf, nimbusErr := c.Nimbus().GetNimbusConf(t.Context())
		topologyConf, err := c.Nimbus().GetTopologyConf(t.Context(), s.Topology("ledger").ID)
		harness.Check(t, errors.Join(nimbusErr, err))
		places["replies"] = []byte(nimbusConf + topologyConf + c.Must("cluster", "status", "--json") + c.Must("cluster", "events"))
		logs, holders := 0, 0
		harness.Check(t, filepath.WalkDir(harness.Hadoop(t).Dir(), func(path string, entry fs.DirEntry, _ error) error {
			info, err := os.Stat(path)
			if err != nil || !entry.Type().IsRegular() || info.Size() > 8<<20 || !strings.Contains(path, "nodemanager") && filepath.Ext(path) != ".log" {
				return nil //nolint:nilerr // files come and go
			}
			data, _ := os.ReadFile(path)
			switch name := entry.Name(); {
			case strings.Contains(name, "log") || strings.HasPrefix(name, "std") || strings.HasSuffix(name, ".sh") || info.Mode()&0o004 != 0 && worldCanReach(path, harness.Hadoop(t).Dir()):
				places[path] = data
				logs++
			case bytes.Contains(data, []byte(record.Secret)):
				holders++
			}
			return nil
		}))
		if logs < 20 || holders == 0 {
			t.Errorf("the search saw %d logs and scripts, and found the secret in %d of the private files that hold it", logs, holders)
		}
		for place, data := range places {
			for _, secret := range []string{record.Secret, token, zkstate.TridentPassword(record.Secret)} {
				if bytes.Contains(data, []byte(secret)) {
					t.Errorf("%s holds a secret", place)
				}
			}
		}
		for _, name := range []string{"", "clusters/" + c.Name + "/cluster.json"} {
			if info, err := c.Open().Site.Files.Stat(name); err != nil || info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%q in HDFS is open to others: %v", name, err)
			}
		}
	})
}

// worldCanReach reports whether every directory between top and a file is open.
func worldCanReach(path, top string) bool {
	for dir := filepath.Dir(path); dir != top; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err != nil || info.Mode()&0o001 == 0 {
			return false
		}
	}
	return true
}

func TestARootThatSomeoneElseMadeIsRefused(t *testing.T) {
	c := harness.OnYARN(t, "standbys: 0\nsupervisors: {count: 0}")
	c.Must("cluster", "stop", c.Name)
	found := c.Open()
	store, err := found.Store(t.Context())
	harness.Check(t, errors.Join(err, store.Destroy()))
	c.Refused("does not hold the state of cluster", "cluster", "start", c.Name)
	_, err = zooKeeper(t).Create(found.Record.Root, nil, 0, zk.WorldACL(zk.PermAll))
	harness.Check(t, err)
	c.Refused("was made by someone else", "cluster", "start", c.Name)
}

func TestThriftCanBeOpenedOnRequest(t *testing.T) {
	c := harness.OnYARN(t, "standbys: 0\nsupervisors: {count: 0}\nopen_thrift: true")
	client, err := rpc.Dial(t.Context(), master(c.Status()).Address, "")
	harness.Check(t, err)
	defer client.Close()
	_, err = client.GetClusterInfo(t.Context())
	harness.Check(t, err)
	c.Must("list")
}

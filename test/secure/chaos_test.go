//go:build services && chaos

package secure

import (
	"bytes"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/filestore"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/ipc"
)

// runOnTokens runs a cluster that has no keytab, from a ticket cache.
func (r realm) runOnTokens(t *testing.T) {
	t.Setenv("KRB5CCNAME", r.TicketCache())
	c := harness.Unstarted(t)
	if warnings := start(c, small); !strings.Contains(warnings, "tokens end at") {
		t.Errorf("the start does not say when the tokens end: %q", warnings)
	}
	c.Ledger("words")

	yarn, err := yarnclient.NewClientAs(r.conf, r.alice)
	harness.Check(t, err)
	defer yarn.Close()
	token, err := yarn.Token(t.Context())
	harness.Check(t, err)
	delegate, err := yarnclient.NewClientAs(r.conf, ipc.Identity{Token: &token})
	harness.Check(t, err)
	defer delegate.Close()
	_, err = delegate.Nodes(t.Context())
	harness.Check(t, err)
}

func TestChaosLowerProtection(t *testing.T) {
	for _, level := range []string{"authentication", "integrity"} {
		t.Run(level, func(t *testing.T) {
			r := newRealm(t, testenv.Options{Conf: map[string]string{"hadoop.rpc.protection": level}})
			r.expectPath(t, true)
			for _, as := range []ipc.Identity{r.alice, r.token(t)} {
				refuses(t, stat(r.with("hadoop.rpc.protection", "privacy"), as, "/"), "the server offers less")
			}
			r.runOnTokens(t)
		})
	}
}

func TestChaosHighAvailability(t *testing.T) {
	r := newRealm(t, testenv.Options{HA: true})
	for _, step := range [][]string{{"-transitionToStandby", "nn1"}, {"-transitionToActive", "nn2"}} {
		_, err := r.Hadoop(testenv.DFSHAAdmin, step...)
		harness.Check(t, err)
	}
	r.runOnTokens(t)
}

// Without its privileges the ResourceManager gives nodes no tokens, so they have only the master's.
func TestChaosMasterGetsTokens(t *testing.T) {
	const key = "yarn.resourcemanager.proxy-user-privileges.enabled"
	r := newRealm(t, shortTokens(map[string]string{key: "false", "dfs.encrypt.data.transfer.cipher.suites": ""}))
	harness.Check(t, r.Stop(testenv.NodeManager2))
	c := harness.Unstarted(t)
	if warnings := start(c, r.keytabSpec()); !strings.Contains(warnings, key) {
		t.Errorf("the start does not ask for %s: %q", key, warnings)
	}
	wait := r.outlive(t, 1)

	// With no cipher suite, data travels under DIGEST-MD5's own encryption.
	files, err := filestore.NewHDFS(r.conf, r.alice, "/user/alice/data")
	harness.Check(t, err)
	written := make([]byte, 1<<20)
	rand.Read(written)
	harness.Check(t, files.Create("file", bytes.NewReader(written)))
	read, err := filestore.ReadFile(files, "file")
	harness.Check(t, harness.Expect(err == nil && bytes.Equal(read, written), "the file came back changed: %v", err))

	wait()
	r.growOntoSecondNode(c)
}

func TestChaosMasterMovesToANewNode(t *testing.T) {
	r := newRealm(t, shortTokens(nil))
	harness.Check(t, r.Stop(testenv.NodeManager2))
	c := harness.Unstarted(t)
	start(c, r.keytabSpec())
	r.outlive(t, 1)()
	harness.Check(t, r.Start(testenv.NodeManager2))
	harness.Check(t, r.Stop(testenv.NodeManager1))
	c.Await("the cluster to move", func(s harness.Status) error {
		if host := s.Container(s.Leader).Host; host != secondNode {
			return harness.Expect(false, "the leader is on %q", host)
		}
		return s.Whole()
	})
}

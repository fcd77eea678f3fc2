//go:build services

package yarnclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/credentials"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/hadoopconf"
)

const (
	// handoverVariable makes the test binary an application master, and names the directory it reports to.
	handoverVariable = "YARNCLIENT_TEST_HANDOVER"
	patience         = time.Minute
)

var (
	small        = Resource{MemoryMiB: 1024, VCores: 1}
	registration = Registration{Host: "127.0.0.2", Port: 4242}
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(handoverVariable); dir != "" {
		if err := registerAndHandOver(dir); err != nil {
			log.Fatal(err)
		}
		// The attempt lasts as long as this process.
		time.Sleep(5 * patience)
		return
	}
	testenv.Main(m)
}

// handover is what the master in the container leaves for the test, which carries on in its place.
type handover struct {
	Session    MasterSession
	Registered Registered
	Secrets    map[string][]byte
}

func registerAndHandOver(dir string) error {
	conf, confErr := hadoopconf.FromEnvironment()
	own, idErr := ParseContainerID(os.Getenv("CONTAINER_ID"))
	tokens, tokensErr := credentials.ReadFile(os.Getenv(credentials.FileVariable))
	if err := errors.Join(confErr, idErr, tokensErr); err != nil {
		return err
	}
	token, _ := tokens.OfKind(credentials.KindAMRM)
	master, err := NewMaster(conf, MasterSession{Attempt: own.Attempt(), Token: token})
	if err != nil {
		return err
	}
	defer master.Close()
	registered, err := master.Register(context.Background(), registration)
	if err != nil {
		return err
	}
	text, err := json.Marshal(handover{master.Session(), registered, tokens.Secrets})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, fmt.Sprint(own.Attempt().Number())), text, 0o600)
}

// submitSelf submits the test binary as an application master, after edit has had its say.
func submitSelf(t *testing.T, client *Client, confDir string, edit func(*Submission)) (Submission, error) {
	self, err := os.Executable()
	check(t, err)
	info, err := os.Stat(self)
	check(t, err)
	id, _, err := client.NewApplication(t.Context())
	check(t, err)
	submission := Submission{
		ID: id, Name: "zoë's test", Type: "GoTest", Queue: "default", Tags: []string{"Tag:" + string(id)},
		Resource: small, MaxAttempts: 2, FailureWindow: time.Hour, KeepContainers: true,
		Master: LaunchContext{
			Resources: map[string]LocalResource{"master": {
				URL: (&url.URL{Scheme: "file", Path: self}).String(), Size: info.Size(), ModTimeMillis: info.ModTime().UnixMilli(),
			}},
			Env:         map[string]string{handoverVariable: t.TempDir(), "HADOOP_CONF_DIR": confDir},
			Command:     "exec ./master 2> <LOG_DIR>/stderr",
			Credentials: credentials.Credentials{Secrets: map[string][]byte{"key": make([]byte, 300)}},
		},
	}
	edit(&submission)
	return submission, client.Submit(t.Context(), submission)
}

func awaitHandover(t *testing.T, s Submission, attempt int) (h handover) {
	t.Helper()
	testenv.Eventually(t, patience, "the master to register", func() error {
		text, err := os.ReadFile(filepath.Join(s.Master.Env[handoverVariable], fmt.Sprint(attempt)))
		return errors.Join(err, json.Unmarshal(text, &h))
	})
	return h
}

func awaitState(t *testing.T, client *Client, id ApplicationID, want State) (app Application) {
	t.Helper()
	testenv.Eventually(t, patience, "state "+string(want), func() (err error) {
		if app, err = client.Application(t.Context(), id); err == nil && app.State != want {
			err = fmt.Errorf("it is %s: %s", app.State, app.Diagnostics)
		}
		return err
	})
	return app
}

// news gathers replies, so that a test can wait for any one thing in them.
type news struct {
	master  *Master
	granted map[int64]Container
	exits   map[ContainerID]Exit
}

func follow(master *Master) *news {
	return &news{master, map[int64]Container{}, map[ContainerID]Exit{}}
}

func (n *news) send(t *testing.T, request AllocateRequest) AllocateReply {
	t.Helper()
	reply, err := n.master.Allocate(t.Context(), request)
	check(t, err)
	for _, container := range reply.Granted {
		n.granted[container.AskID] = container
	}
	for _, exit := range reply.Exits {
		n.exits[exit.ID] = exit
	}
	return reply
}

func await[K comparable, V any](t *testing.T, n *news, seen map[K]V, key K) V {
	t.Helper()
	testenv.Eventually(t, patience, fmt.Sprint("news of ", key), func() error {
		n.send(t, AllocateRequest{})
		if _, ok := seen[key]; !ok {
			return fmt.Errorf("only of %v", seen)
		}
		return nil
	})
	return seen[key]
}

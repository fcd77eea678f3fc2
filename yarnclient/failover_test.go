package yarnclient

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/hadoopconf"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/ipctest"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
)

// fakeCluster returns the configuration of one fake ResourceManager for each handler.
func fakeCluster(t *testing.T, handlers ...ipctest.Handler) *hadoopconf.Conf {
	values := map[string]string{"yarn.resourcemanager.ha.enabled": "true"}
	for i, handle := range handlers {
		id, address := fmt.Sprint("rm", i), ipctest.Serve(t, handle)
		values["yarn.resourcemanager.ha.rm-ids"] += id + ","
		values["yarn.resourcemanager.address."+id] = address
		values["yarn.resourcemanager.scheduler.address."+id] = address
	}
	return hadoopconf.FromMap(values)
}

func openClient(t *testing.T, conf *hadoopconf.Conf) *Client {
	client, err := NewClient(conf, "ann")
	check(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

func check(t *testing.T, err error) {
	t.Helper()
	checkIs(t, err, nil)
}

func checkIs(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func always(reply proto.Message) ipctest.Handler {
	return func(ipctest.Call) proto.Message { return reply }
}

var standby = ipctest.Throw("org.apache.hadoop.ipc.StandbyException", "not active")

func TestCallsStayWithTheActiveResourceManager(t *testing.T) {
	var standbyCalls atomic.Int32
	client := openClient(t, fakeCluster(t, always(nil), func(ipctest.Call) proto.Message {
		standbyCalls.Add(1)
		return standby
	}, always(&pb.Empty{})))
	for range 3 {
		_, err := client.Nodes(t.Context())
		check(t, err)
	}
	if n := standbyCalls.Load(); n != 1 {
		t.Errorf("the standby was called %d times", n)
	}
}

func TestUnavailableNamesEveryAddress(t *testing.T) {
	client := openClient(t, fakeCluster(t, always(nil), always(standby)))
	_, err := client.Nodes(t.Context())
	checkIs(t, err, ErrUnavailable)
	for _, address := range client.rms.addresses {
		if strings.Count(err.Error(), "ResourceManager "+address) != 1 {
			t.Errorf("%v does not name %s once", err, address)
		}
	}
}

func TestAFrozenResourceManagerCostsOneCall(t *testing.T) {
	client := openClient(t, fakeCluster(t, func(ipctest.Call) proto.Message {
		<-t.Context().Done()
		return nil
	}, always(&pb.Empty{})))
	hurried, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := client.Nodes(hurried)
	checkIs(t, err, ErrUnavailable)
	if client.rms.preferred.Load() != 1 {
		t.Error("the next call would start with the frozen one again")
	}
}

func TestCancellingIsNoOutage(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := openClient(t, fakeCluster(t, always(standby))).Nodes(ctx)
	if !errors.Is(err, context.Canceled) || errors.Is(err, ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

func TestKillRepeatsUntilDone(t *testing.T) {
	var calls atomic.Int32
	client := openClient(t, fakeCluster(t, func(ipctest.Call) proto.Message { return &pb.DoneReply{Done: calls.Add(1) == 3} }))
	check(t, client.Kill(t.Context(), "application_1_0001"))
	if n := calls.Load(); n != 3 {
		t.Errorf("returned after %d calls", n)
	}
}

func TestKerberosIsRefused(t *testing.T) {
	_, err := NewClient(hadoopconf.FromMap(map[string]string{"hadoop.security.authentication": "kerberos"}), "ann")
	if err == nil || !strings.Contains(err.Error(), `hadoop.security.authentication is "kerberos"`) {
		t.Errorf("got %v", err)
	}
}

// Package web is a cluster's HTTP interface, which every Nimbus serves. It reads
// from ZooKeeper and passes changes on to the leader, so any of them will do.
package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"

	"github.com/jstorm-yarn/jstorm-yarn/internal/admin"
	"github.com/jstorm-yarn/jstorm-yarn/internal/rpc"
	"github.com/jstorm-yarn/jstorm-yarn/internal/status"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkconn"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
)

// Limits on HTTP clients.
const (
	MaxConnections = 256
	MaxBodyBytes   = 64 << 10
	maxHeaderBytes = 32 << 10
	requestTimeout = 30 * time.Second
)

// API serves one cluster.
type API struct {
	Gate  Gate
	Store *zkstate.Store
	// Describe gives the part of the status that ZooKeeper does not hold.
	Describe func() status.Cluster
	// Secret logs in to the leader.
	Secret string
}

// Serve answers requests until ctx ends.
func (a API) Serve(ctx context.Context, listener net.Listener, log *slog.Logger) error {
	server := &http.Server{
		Handler: a.Handler(), MaxHeaderBytes: maxHeaderBytes, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ReadTimeout: requestTimeout, WriteTimeout: requestTimeout, IdleTimeout: requestTimeout,
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(netutil.LimitListener(listener, MaxConnections)); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Handler routes the requests that pass the gate.
func (a API) Handler() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", endpoint(a.status))
	routes.Handle("GET /api/v1/status", endpoint(a.status))
	routes.Handle("GET /api/v1/events", endpoint(func(*http.Request) (any, error) { return a.Store.Events() }))
	routes.Handle("POST /api/v1/resize", endpoint(a.resize))
	for action, call := range map[string]func(*rpc.Client, context.Context, string, string) error{
		"activate": (*rpc.Client).Activate, "deactivate": (*rpc.Client).Deactivate, "kill": (*rpc.Client).KillTopology,
	} {
		routes.Handle("POST /api/v1/topologies/{name}/"+action, endpoint(func(r *http.Request) (any, error) {
			return struct{}{}, a.callLeader(r, func(ctx context.Context, leader *rpc.Client) error {
				return call(leader, ctx, r.PathValue("name"), "")
			})
		}))
	}
	return a.Gate.guard(http.MaxBytesHandler(routes, MaxBodyBytes))
}

func (a API) status(*http.Request) (any, error) {
	snapshot, err := status.Read(a.Store)
	report := a.Describe()
	report.Fill(snapshot, true)
	return report, err
}

// resize takes only counts. Hosts and shapes must be checked against YARN,
// which the command line does.
func (a API) resize(r *http.Request) (plan any, err error) {
	var counts struct {
		Step     *int `json:"step"`
		Min      *int `json:"min"`
		Max      *int `json:"max"`
		Standbys *int `json:"standbys"`
		DryRun   bool `json:"dry_run"`
	}
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&counts); err != nil {
		return nil, fmt.Errorf(`the body must be like {"min": 2, "max": 4} or {"step": 1}: %w`, err)
	}
	request, _ := json.Marshal(admin.Resize{Step: counts.Step, Min: counts.Min, Max: counts.Max, Standbys: counts.Standbys, DryRun: counts.DryRun})
	err = a.callLeader(r, func(ctx context.Context, leader *rpc.Client) error {
		reply, err := leader.Admin(ctx, admin.ResizeOperation, string(request))
		plan = json.RawMessage(reply)
		return err
	})
	return plan, err
}

func (a API) callLeader(r *http.Request, do func(context.Context, *rpc.Client) error) error {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout/2)
	defer cancel()
	seat, err := a.Store.Seat()
	if err != nil || !seat.Taken() {
		return rpc.ErrConnection
	}
	leader, err := rpc.Dial(ctx, seat.Holder.Address, a.Secret)
	if err != nil {
		return err
	}
	defer leader.Close()
	return do(ctx, leader)
}

// endpoint answers in JSON.
type endpoint func(*http.Request) (any, error)

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply, err := e(r)
	_, unknown := errors.AsType[*stormthrift.NotAliveException](err)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil:
		respond(w, http.StatusOK, reply)
	case unknown:
		fail(w, http.StatusNotFound, rpc.Message(err))
	case tooLarge:
		fail(w, http.StatusRequestEntityTooLarge, "the body is over the limit of 64 KiB")
	case errors.Is(err, zkconn.ErrUnavailable), admin.LeaderChanged(err):
		fail(w, http.StatusServiceUnavailable, rpc.Message(err))
	default:
		fail(w, http.StatusBadRequest, rpc.Message(err))
	}
}

func fail(w http.ResponseWriter, code int, why string) {
	respond(w, code, map[string]string{"error": why})
}

func respond(w http.ResponseWriter, code int, reply any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(code)
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(reply) // the client has gone if this fails
}

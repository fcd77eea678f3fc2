package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/jstorm-yarn/jstorm-yarn/internal/cluster"
	"github.com/jstorm-yarn/jstorm-yarn/internal/rpc"
	"github.com/jstorm-yarn/jstorm-yarn/internal/spec"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormconf"
)

// target holds the flags that choose a cluster, and the stock script's.
type target struct {
	cluster                  string
	configFile               string
	options                  []string
	excludeJars, includeJars []string
}

func (t *target) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&t.cluster, "cluster", "", "the cluster to act on")
	flags.StringVar(&t.configFile, "config", "", "a storm.yaml for the client")
	flags.StringArrayVarP(&t.options, "option", "c", nil, "a JStorm setting, as key=value")
	flags.StringSliceVar(&t.excludeJars, "exclude-jars", nil, "runtime jars to leave off the class path")
	flags.StringSliceVar(&t.includeJars, "include-jars", nil, "jars to add to the client's class path")
}

// stockArguments is arguments for a verb of the stock script, where `VERB help`
// asks for help.
func stockArguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 && args[0] == "help" {
			return pflag.ErrHelp
		}
		return arguments(least, most)(cmd, args)
	}
}

// stockParent is parent for a verb of the stock script.
func stockParent(use, short string, children ...*cobra.Command) *cobra.Command {
	cmd := parent(use, short, children...)
	cmd.Args = stockArguments(0, math.MaxInt)
	return cmd
}

// optionConf reads -c as the stock client does: a value is JSON, or else text.
func (t *target) optionConf() (stock.Conf, error) {
	conf := stock.Conf{}
	for _, option := range t.options {
		key, value, ok := strings.Cut(option, "=")
		if !ok || key == "" {
			return nil, fmt.Errorf("-c %q is not a setting; write key=value", option)
		}
		conf[key] = value
		if parsed, err := stock.ParseConf([]byte(`{"v":` + value + `}`)); json.Valid([]byte(value)) && err == nil && parsed["v"] != nil {
			conf[key] = parsed["v"]
		}
	}
	return conf, nil
}

// clientConf is the user's own conf: --config, else JSTORM_CONF_DIR's
// storm.yaml, and over it each -c.
func (t *target) clientConf() (stock.Conf, error) {
	options, err := t.optionConf()
	if err != nil {
		return nil, err
	}
	path := t.configFile
	// The stock client looks in that directory for a --config that it cannot find.
	if dir := os.Getenv("JSTORM_CONF_DIR"); dir != "" && !exists(path) {
		if inDir := filepath.Join(dir, cmp.Or(path, "storm.yaml")); exists(inDir) {
			path = inDir
		}
	}
	if path == "" {
		return options, nil
	}
	file, err := spec.LoadConf(path)
	return stock.Overlay(file, options), err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// find opens the chosen cluster. Scripts choose a stock cluster through their
// conf, so one whose conf points elsewhere must not land on this one by default.
func (t *target) find(byName func(string) (*cluster.Cluster, error)) (*cluster.Cluster, error) {
	conf, err := t.clientConf()
	if err != nil {
		return nil, err
	}
	if name := cmp.Or(t.cluster, os.Getenv("JSTORM_CLUSTER")); name != "" {
		return byName(name)
	}
	if name, ok := conf.String("cluster.name"); ok {
		if c, err := byName(name); !errors.Is(err, cluster.ErrNoCluster) && !errors.Is(err, spec.ErrName) {
			return c, err
		}
	}
	c, err := byName("")
	if root, ok := conf.String(stormconf.ZooKeeperRoot); err == nil && ok && root != c.Record.Root {
		c.Close()
		return nil, fmt.Errorf("your conf points at the ZooKeeper root %q, which is not that of cluster %q; to use that cluster, name it with --cluster or JSTORM_CLUSTER", root, c.Record.Name)
	}
	return c, err
}

// run is the body of a command that acts on a cluster.
type run func(cmd *cobra.Command, c *cluster.Cluster, args []string) error

// on runs a command against the chosen cluster.
func (t *target) on(do run) func(*cobra.Command, []string) error {
	return t.through(func(_ context.Context, name string) (*cluster.Cluster, error) { return cluster.Find(name) }, do)
}

// onLeader is on for a command that only calls the leader.
func (t *target) onLeader(do run) func(*cobra.Command, []string) error {
	return t.through(cluster.FindLeader, do)
}

func (t *target) through(byName func(context.Context, string) (*cluster.Cluster, error), do run) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := t.find(func(name string) (*cluster.Cluster, error) { return byName(cmd.Context(), name) })
		if err != nil {
			return err
		}
		defer c.Close()
		return do(cmd, c, args)
	}
}

// onNamed runs a command whose first argument, if it has any, names the cluster.
func (t *target) onNamed(do run) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			if t.cluster, args = args[0], args[1:]; t.cluster == "" {
				return spec.CheckName("")
			}
		}
		return t.on(do)(cmd, args)
	}
}

// change makes one request of the leader, which takes effect once however often
// a failover makes us send it, and then says so.
func change(cmd *cobra.Command, c *cluster.Cluster, done string, send func(ctx context.Context, nimbus *rpc.Client, request string) error) error {
	request := rand.Text()
	err := c.Call(cmd.Context(), func(nimbus *rpc.Client) error { return send(cmd.Context(), nimbus, request) })
	if err == nil {
		fmt.Fprintln(cmd.OutOrStdout(), printable(done))
	}
	return err
}

// query asks the leader one thing.
func query[T any](cmd *cobra.Command, c *cluster.Cluster, ask func(*rpc.Client, context.Context) (T, error)) (answer T, err error) {
	err = c.Call(cmd.Context(), func(nimbus *rpc.Client) (err error) {
		answer, err = ask(nimbus, cmd.Context())
		return err
	})
	return answer, err
}

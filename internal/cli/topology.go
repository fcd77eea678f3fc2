package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/jstorm-yarn/jstorm-yarn/internal/cluster"
	"github.com/jstorm-yarn/jstorm-yarn/internal/rpc"
	"github.com/jstorm-yarn/jstorm-yarn/internal/spec"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormconf"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/topology"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/transfer"
)

// submitted is the stock script's wording, which users' scripts look for.
func submitted(command, name string) string {
	return fmt.Sprintf("Successfully submit command %s %s", command, name)
}

func listCommand(t *target) *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [TOPOLOGY]", Short: "List the topologies, or the tasks of one", Args: stockArguments(0, 1),
		Long:    "List the topologies, or the tasks of one.\n\nIt prints a table on a terminal, and elsewhere JSON, as the stock script does.",
		Example: "  jstorm-yarn list\n  jstorm-yarn --cluster prod list counts",
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = t.onLeader(func(cmd *cobra.Command, c *cluster.Cluster, args []string) error {
		var reply any
		var heading string
		var rows [][]any
		if len(args) == 0 {
			summary, err := query(cmd, c, (*rpc.Client).GetClusterInfo)
			if err != nil {
				return err
			}
			reply, heading = summary, "NAME STATUS UPTIME WORKERS TASKS ERRORS ID"
			for _, s := range summary.Topologies {
				rows = append(rows, []any{s.Name, s.Status, time.Duration(s.UptimeSecs) * time.Second, s.NumWorkers, s.NumTasks, s.GetErrorInfo(), s.ID})
			}
		} else {
			info, err := query(cmd, c, func(nimbus *rpc.Client, ctx context.Context) (*stormthrift.TopologyInfo, error) {
				return nimbus.GetTopologyInfoByName(ctx, args[0])
			})
			if err != nil {
				return err
			}
			reply, heading, rows = info, "TASK COMPONENT STATUS UPTIME HOST PORT ERROR", taskRows(info)
		}
		if *asJSON || !isTerminal(cmd.OutOrStdout()) {
			return printJSON(cmd, reply)
		}
		if len(rows) == 0 {
			fmt.Fprintln(cmd.ErrOrStderr(), "There are no topologies. Submit one with `jstorm-yarn jar`.")
		}
		printTable(cmd.OutOrStdout(), heading, rows)
		return nil
	})
	return cmd
}

func taskRows(info *stormthrift.TopologyInfo) (rows [][]any) {
	components := map[int32]string{}
	for _, c := range info.Components {
		for _, task := range c.TaskIds {
			components[task] = c.Name
		}
	}
	for _, task := range info.Tasks {
		lastError := ""
		for _, e := range task.Errors {
			lastError, _, _ = strings.Cut(e.Error, "\n")
		}
		rows = append(rows, []any{task.TaskId, components[task.TaskId], task.Status, time.Duration(task.Uptime) * time.Second, task.Host, task.Port, lastError})
	}
	return rows
}

func lifecycleCommands(t *target) []*cobra.Command {
	simple := func(verb, short string, call func(*rpc.Client, context.Context, string, string) error) *cobra.Command {
		return &cobra.Command{Use: verb + " TOPOLOGY", Short: short, Args: stockArguments(1, 1),
			Example: "  jstorm-yarn " + verb + " counts",
			RunE: t.onLeader(func(cmd *cobra.Command, c *cluster.Cluster, args []string) error {
				return change(cmd, c, submitted(verb, args[0]), func(ctx context.Context, nimbus *rpc.Client, request string) error {
					return call(nimbus, ctx, args[0], request)
				})
			})}
	}
	return []*cobra.Command{
		killCommand(t),
		simple("activate", "Let a topology's spouts run", (*rpc.Client).Activate),
		simple("deactivate", "Pause a topology's spouts", (*rpc.Client).Deactivate),
		rebalanceCommand(t), restartCommand(t), updateCommand(t), monitorCommand(t),
	}
}

func parseWait(cmd *cobra.Command, text string) (*int32, error) {
	seconds, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return nil, usageError(cmd, fmt.Sprintf("%q is not a number of seconds", text))
	}
	return new(int32(seconds)), nil
}

func killCommand(t *target) *cobra.Command {
	return &cobra.Command{
		Use: "kill TOPOLOGY [SECONDS]", Short: "Pause a topology, and remove it after a wait", Args: stockArguments(1, 2),
		Long:    "Pause a topology, and remove it after a wait, which by default is its message timeout.",
		Example: "  jstorm-yarn kill counts 0",
		RunE: t.onLeader(func(cmd *cobra.Command, c *cluster.Cluster, args []string) (err error) {
			var options stormthrift.KillOptions
			if len(args) == 2 {
				if options.WaitSecs, err = parseWait(cmd, args[1]); err != nil {
					return err
				}
			}
			return change(cmd, c, submitted("kill", args[0]), func(ctx context.Context, nimbus *rpc.Client, request string) error {
				return nimbus.KillTopologyWithOpts(ctx, args[0], &options, request)
			})
		}),
	}
}

// confChange is a conf file, if one is named, with each -c over it. Scripts also
// use -c to say where Nimbus is, which is no change to a topology.
func (t *target) confChange(cmd *cobra.Command, c *cluster.Cluster, file string) (conf stock.Conf, err error) {
	if file != "" {
		if conf, err = spec.LoadConf(file); err != nil {
			return nil, err
		}
	}
	options, err := t.optionConf()
	maps.DeleteFunc(options, func(key string, _ any) bool {
		return stormconf.Owned(key) || key == "nimbus.host" || key == "nimbus.thrift.port"
	})
	if conf = stock.Overlay(conf, options); err == nil && len(conf) > 0 {
		err = warnOfTypos(cmd, c, conf)
	}
	return conf, err
}

func rebalanceCommand(t *target) *cobra.Command {
	cmd := &cobra.Command{
		Use: "rebalance [-r] TOPOLOGY [SECONDS] [FILE]", Short: "Place a topology again, or scale it", Args: stockArguments(1, 3),
		Long: `Pause a topology, and after a wait place it again.

FILE, or -c, may change topology.workers, topology.acker.executors,
topology.spout.parallelism and topology.bolt.parallelism.`,
		Example: `  jstorm-yarn rebalance counts 5 -c topology.workers=4 -c 'topology.bolt.parallelism={"count":8}'`,
	}
	afresh := cmd.Flags().BoolP("reassign", "r", false, "place every task anew")
	cmd.RunE = t.onLeader(func(cmd *cobra.Command, c *cluster.Cluster, args []string) (err error) {
		options, file := stormthrift.RebalanceOptions{Reassign: afresh}, ""
		for _, arg := range args[1:] {
			if filepath.Ext(arg) != "" {
				file = arg
			} else if options.WaitSecs, err = parseWait(cmd, arg); err != nil {
				return err
			}
		}
		conf, err := t.confChange(cmd, c, file)
		if err != nil {
			return err
		}
		options.Conf = new(string(conf.JSON()))
		return change(cmd, c, submitted("rebalance", args[0]), func(ctx context.Context, nimbus *rpc.Client, request string) error {
			return nimbus.Rebalance(ctx, args[0], &options, request)
		})
	})
	return cmd
}

func restartCommand(t *target) *cobra.Command {
	return &cobra.Command{
		Use: "restart TOPOLOGY [FILE]", Short: "Replace a topology's workers, with a changed conf", Args: stockArguments(1, 2),
		Example: "  jstorm-yarn restart counts -c topology.max.spout.pending=1000",
		RunE: t.onLeader(func(cmd *cobra.Command, c *cluster.Cluster, args []string) error {
			conf, err := t.confChange(cmd, c, append(args, "")[1])
			if err != nil {
				return err
			}
			return change(cmd, c, submitted("restart", args[0]), func(ctx context.Context, nimbus *rpc.Client, request string) error {
				return nimbus.Restart(ctx, args[0], string(conf.JSON()), request)
			})
		}),
	}
}

func updateCommand(t *target) *cobra.Command {
	cmd := &cobra.Command{
		Use: "update_topology TOPOLOGY [-jar JAR] [-conf FILE]", Short: "Give a running topology a new conf or jar",
		Long:    "Give a running topology a new conf or jar.\n\nWorkers reload a conf in place. A new jar relaunches them.",
		Example: "  jstorm-yarn update_topology counts -jar wordcount.jar",
		// The stock flags have one dash.
		DisableFlagParsing: true,
	}
	jar := cmd.Flags().String("jar", "", "the new jar")
	file := cmd.Flags().String("conf", "", "a file of settings to change")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for i, arg := range args {
			if arg == "-jar" || arg == "-conf" {
				args[i] = "-" + arg
			}
		}
		return reparse(cmd, args, func(args []string) error {
			if err := stockArguments(1, 1)(cmd, args); err != nil {
				return err
			}
			return t.onLeader(func(cmd *cobra.Command, c *cluster.Cluster, args []string) error {
				conf, err := t.confChange(cmd, c, *file)
				if err != nil {
					return err
				}
				if *jar == "" && *file == "" && len(conf) == 0 {
					return usageError(cmd, "there is nothing to update")
				}
				return change(cmd, c, submitted("update", args[0]), func(ctx context.Context, nimbus *rpc.Client, request string) error {
					location, err := uploadJars(cmd, nimbus, *jar, conf)
					if err != nil {
						return err
					}
					return nimbus.UpdateTopology(ctx, args[0], location, string(conf.JSON()), request)
				})
			})(cmd, args)
		})
	}
	return cmd
}

// uploadJars sends a jar, and the lib jars that conf gives paths for.
func uploadJars(cmd *cobra.Command, nimbus *rpc.Client, jar string, conf stock.Conf) (string, error) {
	if jar == "" {
		return "", nil
	}
	ctx := cmd.Context()
	location, err := nimbus.BeginFileUpload(ctx)
	files := map[string]string{transfer.JarPath(location): jar}
	paths, _ := conf["topology.lib.path"].(map[string]any)
	for _, name := range conf.Strings(topology.LibNamesKey) {
		if path, ok := paths[name].(string); ok && err == nil {
			files[location+"/lib/"+name], err = path, nimbus.BeginLibUpload(ctx, location+"/lib/"+name)
		}
	}
	for remote, local := range files {
		if err == nil {
			err = sendFile(cmd, local, func(chunk []byte) error { return nimbus.UploadChunk(ctx, remote, chunk) })
		}
		if err == nil {
			err = nimbus.FinishFileUpload(ctx, remote)
		}
	}
	return location, err
}

const uploadChunkBytes = 1 << 20

// sendFile passes a file on in chunks, and shows how far it is.
func sendFile(cmd *cobra.Command, path string, send func(chunk []byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	progress := newProgress(cmd)
	defer progress.Done()
	content, chunk := progress.Upload(path, info.Size(), file), make([]byte, uploadChunkBytes)
	for {
		n, err := content.Read(chunk)
		if n > 0 {
			err = send(chunk[:n])
		}
		if errors.Is(err, io.EOF) && n == 0 {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func monitorCommand(t *target) *cobra.Command {
	return &cobra.Command{
		Use: "metricsMonitor TOPOLOGY true|false", Aliases: []string{"metrics_monitor"},
		Short: "Turn a topology's performance metrics on or off", Args: stockArguments(2, 2),
		Example: "  jstorm-yarn metricsMonitor counts false",
		RunE: t.onLeader(func(cmd *cobra.Command, c *cluster.Cluster, args []string) error {
			on, err := strconv.ParseBool(args[1])
			if err != nil {
				return usageError(cmd, fmt.Sprintf("%q is neither true nor false", args[1]))
			}
			done := submitted("to "+map[bool]string{true: "enable", false: "disable"}[on]+" the monitor of", args[0])
			return change(cmd, c, done, func(ctx context.Context, nimbus *rpc.Client, _ string) error {
				return nimbus.MetricMonitor(ctx, args[0], &stormthrift.MonitorOptions{IsEnable: &on})
			})
		}),
	}
}

func blacklistCommand(t *target) *cobra.Command {
	action := func(verb, short string, call func(*rpc.Client, context.Context, string) error) *cobra.Command {
		return &cobra.Command{Use: verb + " HOST", Short: short, Args: arguments(1, 1),
			Example: "  jstorm-yarn blacklist " + verb + " node7",
			RunE: t.onLeader(func(cmd *cobra.Command, c *cluster.Cluster, args []string) error {
				done := submitted("blacklist with action:"+verb+" and hostname", ":"+args[0])
				return change(cmd, c, done, func(ctx context.Context, nimbus *rpc.Client, _ string) error { return call(nimbus, ctx, args[0]) })
			})}
	}
	return stockParent("blacklist", "Keep new workers off a host",
		action("add", "Place no new workers on a host", (*rpc.Client).SetHostInBlackList),
		action("remove", "Place workers on a host again", (*rpc.Client).RemoveHostOutBlackList))
}

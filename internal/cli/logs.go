package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/jstorm-yarn/jstorm-yarn/container/worker"
	"github.com/jstorm-yarn/jstorm-yarn/internal/cluster"
	"github.com/jstorm-yarn/jstorm-yarn/internal/daemon"
)

func logsCommand(t *target) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logs [TOPOLOGY]",
		Short: "Print the logs of a topology's workers, or of a container's daemon",
		Long: `Print the logs of a topology's workers, or of a container's daemon.

With --port or --container it also finds workers that have moved, even if their
container is gone.`,
		Example: "  jstorm-yarn logs counts\n  jstorm-yarn logs counts --port 40123 --output\n  jstorm-yarn logs --container container_1700000000000_0001_01_000001",
		Args:    arguments(0, 1),
	}
	flags := cmd.Flags()
	container := flags.String("container", "", "only this container")
	port := flags.Int("port", 0, "only the worker on this port")
	output := flags.Bool("output", false, "what workers printed, in place of what they logged")
	file := flags.String("file", "", "another file of the container, such as keeper.log or stderr")
	last := flags.Int64("bytes", 64<<10, "how much of the end of each log to print; 0 for all")
	cmd.RunE = t.on(func(cmd *cobra.Command, c *cluster.Cluster, args []string) (err error) {
		logs := []cluster.LogFile{{Container: *container, Name: cmp.Or(*file, daemon.DaemonLog)}}
		if len(args) == 0 && *container == "" {
			return usageError(cmd, "name a topology, or a container with --container")
		} else if len(args) == 1 {
			if logs, err = c.WorkerLogs(cmd.Context(), args[0], *container, *port); err != nil {
				return err
			}
		}
		var failures []error
		for _, log := range logs {
			if *output {
				log.Name += worker.OutputSuffix
			}
			if len(logs) > 1 {
				fmt.Fprintf(cmd.OutOrStdout(), "==> %s of %s <==\n", log.Name, log.Container)
			}
			failures = append(failures, c.CopyLog(cmd.Context(), cmd.OutOrStdout(), log, *last))
		}
		return errors.Join(failures...)
	})
	return cmd
}

// Package cli is the jstorm-yarn command line. It parses and prints; package
// cluster and the leader do the work.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/jstorm-yarn/jstorm-yarn/container/keeper"
	"github.com/jstorm-yarn/jstorm-yarn/internal/daemon"
	"github.com/jstorm-yarn/jstorm-yarn/internal/rpc"
	"github.com/jstorm-yarn/jstorm-yarn/internal/suggest"
)

// exitCode ends the program with a code, and with err's message if there is one.
type exitCode struct {
	code int
	err  error
}

func (e *exitCode) Error() string { return fmt.Sprint(e.err) }

// Main runs a command line and returns its exit code.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	root := Command()
	root.SetArgs(args)
	// A second Ctrl-C ends a command that is slow to clean up. A container's
	// processes get the same signal twice, from YARN and from the keeper.
	if len(args) > 0 && args[0] != daemon.DaemonVerb && args[0] != daemon.KeeperVerb {
		defer context.AfterFunc(ctx, stop)()
	}
	err, code := root.ExecuteContext(ctx), 1
	if exit, ok := errors.AsType[*exitCode](err); ok {
		err, code = exit.err, exit.code
	} else if err == nil {
		return 0
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "jstorm-yarn:", printable(rpc.Message(err)))
	}
	return code
}

// Command builds the tree of commands.
func Command() *cobra.Command {
	root := &cobra.Command{
		Use:   "jstorm-yarn",
		Short: "Run JStorm clusters on Hadoop YARN",
		Long: `Run JStorm clusters on Hadoop YARN.

The topology commands take the arguments of the stock jstorm script. They act on
the cluster named by --cluster, else by JSTORM_CLUSTER, else on your only one.`,
		Example: `  jstorm-yarn cluster start prod --supervisors 4
  jstorm-yarn jar wordcount.jar example.WordCount counts
  jstorm-yarn cluster status prod`,
		SilenceUsage: true, SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(cmd, err.Error()) })
	t := &target{}
	t.addFlags(root)
	groups := []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Clusters:", []*cobra.Command{clusterCommand(t), logsCommand(t)}},
		{"Topologies:", append([]*cobra.Command{jarCommand(t), listCommand(t)}, lifecycleCommands(t)...)},
		{"Files and settings:", append([]*cobra.Command{blobCommand(t), blacklistCommand(t), zktoolCommand(t)}, confCommands(t)...)},
	}
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(versionCommand())
	root.AddCommand(containerCommands()...)
	root.AddCommand(retiredCommands()...)
	return root
}

func usageError(cmd *cobra.Command, problem string) error {
	return fmt.Errorf("%s; usage: %s", problem, cmd.UseLine())
}

// arguments checks how many arguments a command got.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least {
			return usageError(cmd, "an argument is missing")
		} else if len(args) > most {
			return usageError(cmd, fmt.Sprintf("unexpected argument %q", args[most]))
		}
		return nil
	}
}

// reparse parses the flags of a command that had to see its arguments first,
// and runs it with what is left.
func reparse(cmd *cobra.Command, args []string, run func(args []string) error) error {
	cmd.DisableFlagParsing = false
	if err := cmd.ParseFlags(args); err != nil {
		return usageError(cmd, err.Error())
	}
	if help, _ := cmd.Flags().GetBool("help"); help {
		return cmd.Help()
	}
	return run(cmd.Flags().Args())
}

// parent is a command that only groups others. Cobra would answer an unknown
// one below it with help and success.
func parent(use, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		var names []string
		for _, child := range children {
			names = append(names, child.Name())
		}
		return fmt.Errorf("%s has no command %q; %s", use, args[0], suggest.Among(args[0], "commands", names))
	}}
	cmd.AddCommand(children...)
	return cmd
}

func versionCommand() *cobra.Command {
	return &cobra.Command{Use: "version", Short: "Print the version", Args: arguments(0, 0), Run: func(cmd *cobra.Command, _ []string) {
		info, _ := debug.ReadBuildInfo()
		fmt.Fprintln(cmd.OutOrStdout(), "jstorm-yarn", info.Main.Version, info.GoVersion)
	}}
}

// containerCommands are how YARN and the keeper start this program.
func containerCommands() []*cobra.Command {
	return []*cobra.Command{
		{Use: daemon.SweepVerb, Hidden: true, Run: func(*cobra.Command, []string) { daemon.Sweep() }},
		{Use: daemon.KeeperVerb, Hidden: true, RunE: func(cmd *cobra.Command, _ []string) error {
			err := daemon.Keep(cmd.Context())
			if errors.Is(err, keeper.ErrCannotStart) {
				// The daemon's own message must stay the last, which YARN passes on.
				return &exitCode{code: 1}
			}
			return err
		}},
		{Use: daemon.DaemonVerb, Hidden: true, RunE: func(cmd *cobra.Command, _ []string) error {
			code, err := daemon.Run(cmd.Context())
			return &exitCode{code, err}
		}},
	}
}

// retiredCommands are the stock script's that have no counterpart.
func retiredCommands() (commands []*cobra.Command) {
	for name, instead := range map[string]string{
		"nimbus":     "YARN runs Nimbus; use `jstorm-yarn cluster start`",
		"supervisor": "YARN runs the supervisors; use `jstorm-yarn cluster resize`",
		"blobstore":  "blobs are kept in HDFS and cleaned up unaided; see `jstorm-yarn blob`",
		"drpc":       "run the stock DRPC server, and name it in drpc.servers below `storm:` in the spec",
	} {
		commands = append(commands, &cobra.Command{Use: name, Hidden: true, DisableFlagParsing: true, RunE: func(*cobra.Command, []string) error {
			return fmt.Errorf("there is no %s command: %s", name, instead)
		}})
	}
	return commands
}

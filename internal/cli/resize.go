package cli

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/jstorm-yarn/jstorm-yarn/internal/admin"
	"github.com/jstorm-yarn/jstorm-yarn/internal/cluster"
)

var stepDownPattern = regexp.MustCompile(`^-\d+$`)

func resizeCommand(t *target) *cobra.Command {
	var request admin.Resize
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "resize NAME [N|+N|-N]",
		Short: "Change the number of supervisors",
		Long: `Change the number of supervisors.

A shrink takes the emptiest supervisors, moves their workers, and then releases
them. It is refused if the workers would not fit on the rest.`,
		Example: "  jstorm-yarn cluster resize prod 8\n  jstorm-yarn cluster resize prod -2 --dry-run",
		// The flag parser would take -N for a flag.
		DisableFlagParsing: true,
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&request.Containers, "container", nil, "a supervisor to remove; with no count, the cluster shrinks by it")
	flags.BoolVar(&request.DryRun, "dry-run", false, "print the plan and change nothing")
	timeoutFlag(cmd, &timeout)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var rest, steps []string
		for _, arg := range args {
			if stepDownPattern.MatchString(arg) {
				steps = append(steps, arg)
			} else {
				rest = append(rest, arg)
			}
		}
		return reparse(cmd, rest, func(args []string) error {
			if err := parseCount(cmd, append(args, steps...), &request); err != nil {
				return err
			}
			return t.onNamed(func(cmd *cobra.Command, c *cluster.Cluster, _ []string) error {
				return resize(cmd, c, request, timeout)
			})(cmd, args)
		})
	}
	return cmd
}

func parseCount(cmd *cobra.Command, args []string, request *admin.Resize) (err error) {
	if len(args) == 1 && len(request.Containers) > 0 {
		request.Count, request.Relative = -len(request.Containers), true
		return nil
	}
	if err := arguments(2, 2)(cmd, args); err != nil {
		return err
	}
	if request.Count, err = strconv.Atoi(args[1]); err != nil {
		return usageError(cmd, fmt.Sprintf("%q is not a count", args[1]))
	}
	request.Relative = strings.ContainsAny(args[1], "+-")
	return nil
}

func resize(cmd *cobra.Command, c *cluster.Cluster, request admin.Resize, timeout time.Duration) error {
	plan, err := c.Resize(cmd.Context(), request)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "From %d to %d supervisors.\n", plan.From, plan.To)
	var rows [][]any
	for _, removal := range plan.Remove {
		rows = append(rows, []any{removal.Container, removal.Host, removal.Workers})
	}
	printTable(out, "REMOVE HOST WORKERS", rows)
	if request.DryRun {
		return nil
	}
	progress := newProgress(cmd)
	err = c.AwaitSize(cmd.Context(), timeout, progress)
	if progress.Done(); err != nil {
		return err
	}
	return printSize(cmd, c)
}

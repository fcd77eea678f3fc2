package cli

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/jstorm-yarn/jstorm-yarn/internal/admin"
	"github.com/jstorm-yarn/jstorm-yarn/internal/cluster"
	"github.com/jstorm-yarn/jstorm-yarn/internal/spec"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
)

var stepDownPattern = regexp.MustCompile(`^-\d+$`)

// resizing is the command line of a resize.
type resizing struct {
	request admin.Resize
	racks   []string
	memory  string
	asJSON  *bool
	timeout time.Duration
}

func resizeCommand(t *target) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resize NAME [N|+N|-N]",
		Short: "Change the number or the size of a cluster's containers",
		Long: `Change the number or the size of a cluster's containers.

A shrink takes the emptiest supervisors, moves their workers, and then releases
them. It is refused if the workers would not fit on the rest. A count fixes the
size until the next resize or schedule entry; --min and --max let demand decide.`,
		Example: `  jstorm-yarn cluster resize prod 8
  jstorm-yarn cluster resize prod -2 --dry-run
  jstorm-yarn cluster resize prod +2 --host node7
  jstorm-yarn cluster resize prod --min 2 --max 20`,
		// The flag parser would take -N for a flag.
		DisableFlagParsing: true,
	}
	r, flags := &resizing{asJSON: jsonFlag(cmd)}, cmd.Flags()
	flags.Int("min", 0, "the fewest supervisors, for a cluster that follows demand")
	flags.Int("max", 0, "the most supervisors, for a cluster that follows demand")
	flags.Int("standbys", 0, "the number of standby Nimbuses")
	flags.StringSliceVar(&r.request.Hosts, "host", nil, "a host to add supervisors on, or to take them from")
	flags.StringSliceVar(&r.racks, "rack", nil, "a rack to add supervisors on, or to take them from")
	flags.StringSliceVar(&r.request.Containers, "container", nil, "a supervisor to remove; with no count, the cluster shrinks by it")
	flags.StringVar(&r.memory, "memory", "", "the memory of each supervisor; all are replaced, one at a time")
	flags.IntVar(&r.request.Shape.VCores, "vcores", 0, "the vcores of each supervisor; all are replaced, one at a time")
	flags.BoolVar(&r.request.DryRun, "dry-run", false, "print the plan and change nothing")
	timeoutFlag(cmd, &r.timeout)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var rest, steps []string
		for i, arg := range args {
			if stepDownPattern.MatchString(arg) && (i == 0 || !takesValue(cmd, args[i-1])) {
				steps = append(steps, arg)
			} else {
				rest = append(rest, arg)
			}
		}
		return reparse(cmd, rest, func(args []string) error {
			if err := r.complete(cmd, append(args, steps...)); err != nil {
				return err
			}
			return t.onNamed(r.run)(cmd, args)
		})
	}
	return cmd
}

func takesValue(cmd *cobra.Command, arg string) bool {
	flag := cmd.Flags().Lookup(strings.TrimPrefix(arg, "--"))
	return strings.HasPrefix(arg, "--") && flag != nil && flag.NoOptDefVal == ""
}

// optionalInt is nil for a flag that was not given.
func optionalInt(cmd *cobra.Command, name string) *int {
	if value, _ := cmd.Flags().GetInt(name); cmd.Flags().Changed(name) {
		return &value
	}
	return nil
}

func (r *resizing) complete(cmd *cobra.Command, args []string) (err error) {
	if err := arguments(1, 2)(cmd, args); err != nil {
		return err
	}
	request := &r.request
	request.Min, request.Max, request.Standbys = optionalInt(cmd, "min"), optionalInt(cmd, "max"), optionalInt(cmd, "standbys")
	if r.memory != "" {
		if request.Shape.MemoryMiB, err = spec.ParseMiB(r.memory); err != nil {
			return fmt.Errorf("--memory: %w", err)
		}
	}
	bounded := request.Min != nil || request.Max != nil
	switch vcores := request.Shape.VCores; {
	case cmd.Flags().Changed("vcores") && (vcores < 1 || vcores > spec.MaxVCores):
		return fmt.Errorf("--vcores: give 1 to %d", spec.MaxVCores)
	case len(args) == 2 && bounded:
		return usageError(cmd, "give a count, or --min and --max, but not both")
	case len(args) == 2:
		count, err := strconv.Atoi(args[1])
		if err != nil {
			return usageError(cmd, fmt.Sprintf("%q is not a count", args[1]))
		}
		if strings.ContainsAny(args[1], "+-") {
			request.Step = &count
		} else {
			request.Min, request.Max = &count, &count
		}
	case len(request.Containers) > 0 && !bounded:
		request.Step = new(-len(request.Containers))
	case !bounded && request.Standbys == nil && request.Shape == (state.Shape{}):
		return usageError(cmd, "there is nothing to change")
	}
	return nil
}

func (r *resizing) run(cmd *cobra.Command, c *cluster.Cluster, _ []string) error {
	plan, err := c.Resize(cmd.Context(), r.request, r.racks)
	if err != nil {
		return err
	}
	if *r.asJSON {
		err = printJSON(cmd, plan)
	} else {
		printPlan(cmd.OutOrStdout(), plan)
	}
	if err != nil || r.request.DryRun {
		return err
	}
	progress := newProgress(cmd)
	err = c.AwaitSize(cmd.Context(), r.timeout, progress)
	if progress.Done(); err != nil || *r.asJSON {
		return err
	}
	return printSize(cmd, c)
}

func printPlan(w io.Writer, plan admin.ResizePlan) {
	fmt.Fprintf(w, "From %d to %d supervisors, with %d standbys.\n", plan.From, plan.To, plan.Standbys)
	if plan.Bounds.Min != plan.Bounds.Max {
		fmt.Fprintf(w, "Demand then decides, from %s.\n", plan.Bounds)
	}
	if plan.Reshape != (state.Shape{}) {
		fmt.Fprintf(w, "Each is replaced by one of %d MiB and %d vcores.\n", plan.Reshape.MemoryMiB, plan.Reshape.VCores)
	}
	var rows [][]any
	for _, host := range plan.Add {
		rows = append(rows, []any{"add", "-", host, 0})
	}
	for _, removal := range plan.Remove {
		rows = append(rows, []any{"remove", removal.Container, removal.Host, removal.Workers})
	}
	printTable(w, "CHANGE CONTAINER HOST WORKERS", rows)
}

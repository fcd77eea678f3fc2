package cli

import (
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/jstorm-yarn/jstorm-yarn/internal/suggest"
)

func completionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "completion SHELL", Short: "Print a completion script for bash, zsh or fish", Args: arguments(1, 1),
		Long: `Print a completion script for bash, zsh or fish.

It completes commands and flags, and the names of your clusters, topologies,
containers, hosts, queues, blobs and settings. Bash needs bash-completion.`,
		Example: `  source <(jstorm-yarn completion bash)
  jstorm-yarn completion zsh > "${fpath[1]}/_jstorm-yarn"
  jstorm-yarn completion fish > ~/.config/fish/completions/jstorm-yarn.fish`,
		RunE: func(cmd *cobra.Command, args []string) error {
			write, known := shells[args[0]]
			if !known {
				return fmt.Errorf("there is no script for %q; %s", args[0], suggest.Among(args[0], "shells", slices.Sorted(maps.Keys(shells))))
			}
			return write(cmd.Root(), cmd.OutOrStdout())
		},
	}
}

var shells = map[string]func(*cobra.Command, io.Writer) error{
	"bash": func(root *cobra.Command, w io.Writer) error { return root.GenBashCompletionV2(w, true) },
	"zsh":  (*cobra.Command).GenZshCompletion,
	"fish": func(root *cobra.Command, w io.Writer) error { return root.GenFishCompletion(w, true) },
}

// completionPatience bounds how long a server that is away can freeze a prompt.
const completionPatience = 2 * time.Second

var flagInUse = regexp.MustCompile(`\[-[^]]*\]`)

// addCompletions has each argument and flag completed by its name, so that a
// new command needs nothing more.
func addCompletions(cmd *cobra.Command) {
	cmd.DisableFlagParsing = false // or cobra completes no flag
	placeholders := strings.Fields(strings.NewReplacer("[", "", "]", "", "...", "").Replace(flagInUse.ReplaceAllString(cmd.Use, "")))[1:]
	named := slices.Contains(placeholders, "NAME")
	complete := func(kind string, cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		chosen := targetOf(cmd)
		if named && len(args) > 0 {
			chosen.cluster = args[0]
		}
		return completeKind(kind, candidates{cmd, chosen, args}, typed)
	}
	if !cmd.HasSubCommands() {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) < len(placeholders) || strings.HasSuffix(cmd.Use, "...") {
				return complete(placeholders[min(len(args), len(placeholders)-1)], cmd, args, typed)
			}
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		// It fails only for a flag that completes in its own way.
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return complete(strings.ToUpper(flag.Name), cmd, args, typed)
		})
	})
	for _, child := range cmd.Commands() {
		addCompletions(child)
	}
}

func targetOf(cmd *cobra.Command) *target {
	return &target{cluster: cmd.Flag("cluster").Value.String(), configFile: cmd.Flag("config").Value.String()}
}

func completeKind(kind string, of candidates, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if slices.Contains(pathKinds, kind) {
		return nil, cobra.ShellCompDirectiveDefault
	}
	found := make(chan []string, 1)
	go func() { found <- of.kind(kind) }()
	var names []string
	select {
	case names = <-found:
	case <-time.After(completionPatience):
	}
	// A completion script would expand or split any other name.
	shellWord := regexp.MustCompile(`^[\pL\pN_./:@+=-]+$`)
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) || !shellWord.MatchString(name) })
	slices.Sort(names)
	if kind == "OPTION" {
		return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

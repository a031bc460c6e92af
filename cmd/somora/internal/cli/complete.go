package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/cmd/somora/internal/daemon"
	"github.com/somora/somora/cmd/somora/internal/service"
)

// each completes every argument with the names that list gives.
func each(list func(*service.Peek) []service.Name) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (found []string, _ cobra.ShellCompDirective) {
		const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
		home, err := config.FindHome()
		if err != nil {
			return nil, directive
		}
		_ = daemon.LoadEnvironment(string(home), false) // the settings may use a variable that only the service has
		peek, err := service.OpenPeek(home)
		if err != nil {
			return nil, directive // running the command will show it
		}
		peek.Agent, _ = cmd.Flags().GetString("agent")
		peek.Typed = typed
		for _, one := range list(peek) {
			// The shell has the last word on what matches, but cannot quote all that a file may be called.
			if !slices.Contains(args, one.Name) && oneLine(one.Name) == one.Name && !strings.ContainsAny(one.Name, "$`") {
				found = append(found, cobra.CompletionWithDesc(one.Name, oneLine(one.About)))
			}
		}
		return found, directive
	}
}

// first is [each] for the first argument alone.
func first(list func(*service.Peek) []service.Name) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return each(list)(cmd, args, typed)
	}
}

// flagValues says how the value of a flag is completed, in any command.
func flagValues(name string) cobra.CompletionFunc {
	words := func(words ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	}
	switch name {
	case "agent", "owner":
		return each((*service.Peek).Agents)
	case "session":
		return each((*service.Peek).Sessions)
	case "model":
		return each((*service.Peek).Models)
	case "provider":
		return each((*service.Peek).Providers)
	case "after":
		return each((*service.Peek).Tasks)
	case "source":
		return words("vault", "wiki", "memory", "session")
	case "mode":
		return words("keywords", "vectors")
	case "language":
		return words("de", "en")
	case "kind":
		return words("chat", "builder")
	case "thinking":
		return words("off", "low", "medium", "high", "default")
	case "status":
		return words("todo", "draft", "done", "failed", "cancelled")
	case "action":
		return words("move", "fold", "relink")
	case "attach":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	case "vault":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	}
	return cobra.NoFileCompletions
}

// completeFlags sets completion up for cmd and every command under it.
func completeFlags(cmd *cobra.Command) {
	cmd.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.NoOptDefVal == "" {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, flagValues(flag.Name)) // it fails only the second time
		}
	})
	if cmd.DisableFlagParsing {
		cmd.ValidArgsFunction = completeAmongWords
	}
	for _, sub := range cmd.Commands() {
		completeFlags(sub)
	}
}

// completeAmongWords finds a flag's value where [parseWords], not cobra, reads the flags.
func completeAmongWords(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	name, value, joined := strings.Cut(typed, "=")
	if !joined && len(args) > 0 {
		name, value, args = args[len(args)-1], typed, args[:len(args)-1]
	}
	if name, ok := strings.CutPrefix(name, "--"); ok {
		_, _ = parseWords(cmd, args) // for --agent; a line that is being typed may be wrong
		if complete, ok := cmd.GetFlagCompletionFunc(name); ok {
			return complete(cmd, nil, value)
		}
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

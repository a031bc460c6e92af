package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/cmd/somora/internal/service"
)

// completeNames lets the shell complete the flags that name something, in cmd
// and in every command under it.
func (a *app) completeNames(cmd *cobra.Command) {
	kinds := []string{"agent", "session", "model", "provider"}
	for _, kind := range kinds {
		if cmd.Flags().Lookup(kind) != nil {
			// This fails for a command that completes the flag itself.
			_ = cmd.RegisterFlagCompletionFunc(kind, func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
				return a.names(cmd, kind)
			})
		}
	}
	if cmd.DisableFlagParsing && cmd.ValidArgsFunction == nil { // so cobra does not know a flag's value when it sees one
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			_, _ = parseWords(cmd, args[:len(args)-1]) // for --agent; a line that is being typed may be wrong
			kind, isFlag := strings.CutPrefix(args[len(args)-1], "--")
			if isFlag && slices.Contains(kinds, kind) {
				return a.names(cmd, kind)
			}
			return nil, cobra.ShellCompDirectiveDefault
		}
	}
	for _, sub := range cmd.Commands() {
		a.completeNames(sub)
	}
}

func (a *app) completeAgent(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.names(cmd, "agent")
}

func (a *app) names(cmd *cobra.Command, kind string) (names []string, _ cobra.ShellCompDirective) {
	add := func(name, about string) {
		if name = cobra.CompletionWithDesc(oneLine(name), oneLine(about)); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	// A completion has no place for an error; running the command will show it.
	_ = a.withOwner(cmd.Context(), func(ctx context.Context, owner *service.Link) error {
		switch kind {
		case "agent":
			list, err := owner.Agents(ctx)
			for _, agent := range list.Agents {
				add(agent.Name, agent.Description)
			}
			return err
		case "session":
			agent, _ := cmd.Flags().GetString("agent")
			list, err := owner.Sessions(ctx, cmp.Or(agent, agents.Somora))
			for _, session := range list.Sessions {
				add(session.Name, session.Preview)
			}
			return err
		}
		list, err := owner.Models(ctx)
		for _, model := range list.Models {
			if kind == "provider" {
				add(model.Provider, model.Engine)
			} else {
				add(cmp.Or(model.Alias, model.Ref), model.Ref)
			}
		}
		return err
	})
	return names, cobra.ShellCompDirectiveNoFileComp
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/somora/somora/cmd/somora/internal/service"
)

// A call is one run of a command, with its link to the home's owner.
type call struct {
	*service.Link
	args []string
}

// withOwner runs do with a link to the home's owner.
func (a *app) withOwner(ctx context.Context, do func(context.Context, *service.Link) error) error {
	opts, err := a.options()
	if err != nil {
		return err
	}
	link := service.Connect(opts)
	return errors.Join(do(ctx, link), link.Close(a.life)) // a closed pipe must not cut off the turns of others
}

// calls makes cmd run do.
func (a *app) calls(cmd *cobra.Command, do func(context.Context, call) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withOwner(cmd.Context(), func(ctx context.Context, owner *service.Link) error { return do(ctx, call{owner, args}) })
	}
	return cmd
}

// shows makes cmd get a reply and show it, or with --json print it as it is.
func shows[T any](a *app, cmd *cobra.Command, get func(context.Context, call) (T, error), show func(T)) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	return a.calls(cmd, func(ctx context.Context, c call) error {
		reply, err := get(ctx, c)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return a.out.json(reply)
		}
		show(reply)
		return nil
	})
}

// group gives cmd its subcommands. Alone it shows its help, unless it has a job of its own.
func group(cmd *cobra.Command, subs ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(subs...)
	cmd.Args, cmd.SuggestionsMinimumDistance = subcommand, 2
	if cmd.RunE == nil {
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	return cmd
}

// subcommand refuses a word that has matched none.
func subcommand(cmd *cobra.Command, args []string) error {
	err := cobra.NoArgs(cmd, args)
	if err != nil && len(cmd.SuggestionsFor(args[0])) > 0 {
		return fmt.Errorf("%w; did you mean %s?", err, strings.Join(cmd.SuggestionsFor(args[0]), " or "))
	}
	return err
}

// named takes from least to most arguments, of which the first is a name or an
// id. An empty one, as from an unset variable, must not stand for the latest.
func named(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("the usage is `%s`; put quotes around what holds a space", cmd.UseLine())
		}
		if len(args) > 0 && strings.TrimSpace(args[0]) == "" {
			return errors.New("the name or id is empty")
		}
		return nil
	}
}

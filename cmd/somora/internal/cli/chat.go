package cli

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/cmd/somora/internal/chat"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/service"
)

func (a *app) chat() *cobra.Command {
	var opts chat.Options
	cmd := &cobra.Command{
		Use:   "chat [TEXT]",
		Short: "Talk with an agent",
		Long: `Talk with an agent; TEXT is the first message. /help lists the commands and keys.
A session that does not exist yet is begun. Without a terminal, each line of
standard input is a message or a command.`,
		Example: `  somora chat
  somora chat --agent writer --session letters
  somora chat -r
  somora chat --model local`,
		RunE: func(cmd *cobra.Command, args []string) error {
			a.asks = cmp.Or(opts.Lane.Agent, agents.Somora)
			opts.First, opts.Attended = strings.TrimSpace(strings.Join(args, " ")), typing()
			return a.withOwner(cmd.Context(), func(ctx context.Context, owner *service.Link) error {
				if opts.Attended && a.out.terminal {
					return chat.Screen(ctx, owner.Client, opts, a.out.colour)
				}
				return chat.Lines(ctx, owner.Client, opts, os.Stdin, a.out, a.err)
			})
		},
	}
	laneFlags(cmd, &opts.Lane.Agent, &opts.Lane.Session)
	modelFlags(cmd, &opts.Provider, &opts.Model)
	cmd.Flags().BoolVarP(&opts.Resume, "resume", "r", false, "choose the session from a list")
	cmd.Flags().StringArrayVar(&opts.Attach, "attach", nil, "a text, PDF or image `file` for the first message; repeatable")
	cmd.MarkFlagsMutuallyExclusive("resume", "session")
	return cmd
}

func (a *app) compact() *cobra.Command {
	var lane server.Lane
	cmd := &cobra.Command{
		Use:   "compact [WHAT TO KEEP]",
		Short: "Summarise the older turns of a session",
		Long: `Have a model fold the older turns of a session into a summary, which later turns
see in their place. The transcript stays whole. Long sessions do this by themselves.`,
		Example: `  somora compact
  somora compact --agent writer --session letters keep every address`,
	}
	laneFlags(cmd, &lane.Agent, &lane.Session)
	return shows(a, cmd, func(ctx context.Context, c call) (server.Compacted, error) {
		return c.Compact(ctx, lane, strings.Join(c.args, " "))
	}, func(done server.Compacted) { a.out.markdown(chat.Compacted(done)) })
}

package cli

import (
	"context"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/service"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault/extract"
)

func (a *app) run() *cobra.Command {
	message := server.Send{Origin: inbox.OriginCLI}
	cmd := &cobra.Command{
		Use:   "run TEXT",
		Short: "Ask an agent, and print its answer",
		Long: `Run one turn and print the answer. With no model configured, the answer quotes
the best passages. Without TEXT, or with -, the text is read from standard input.`,
		Example: `  somora run what did we decide about the boiler
  somora run --agent writer "draft a letter to the plumber"
  somora run < question.txt`,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if message.Text, err = parseWords(cmd, args); err != nil {
				return err
			}
			if message.Text == "-" || message.Text == "" && !term.IsTerminal(int(os.Stdin.Fd())) {
				if message.Text, err = interruptible(cmd.Context(), readInput); err != nil {
					return err
				}
			}
			if message.Text == "" {
				return usagef("give the text to send, or pipe it in")
			}
			return a.withOwner(cmd.Context(), func(ctx context.Context, owner *service.Link) error {
				stop := a.showWaiting(ctx, owner.Client)
				answer, err := owner.Send(ctx, message)
				stop()
				if err == nil {
					a.out.printf("%s\n", strings.TrimRight(answer.FinalText, "\n"))
				}
				return err
			})
		},
	}
	cmd.Flags().StringVar(&message.Agent, "agent", "", "the `agent` to ask (default: the coordinator)")
	cmd.Flags().StringVar(&message.Provider, "provider", "", "the `provider` for this run, as config.yaml names it")
	cmd.Flags().StringVar(&message.Model, "model", "", "the `model` for this run: an alias, an id or provider/id")
	return cmd
}

func readInput() (string, error) {
	// One byte past the limit is enough for the owner to refuse it.
	data, err := io.ReadAll(io.LimitReader(os.Stdin, server.MaxBody+1))
	if err != nil {
		return "", err
	}
	text, err := extract.Text(data)
	if err != nil {
		return "", usagef("standard input: %w", err)
	}
	return strings.TrimSpace(text), nil
}

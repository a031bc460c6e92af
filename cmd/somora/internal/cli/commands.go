package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/somora/somora/cmd/somora/internal/mcp"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/service"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault/extract"
)

func (a *app) index() *cobra.Command {
	var rebuild bool
	cmd := &cobra.Command{
		Use:   "index",
		Short: "Bring the index up to date, and wait until it is complete",
		Long: `Index what has changed, downloading the embedding model if need be. It returns
when keywords and vectors are complete, or says why vectors are off.`,
		Example: `  somora index
  somora index --rebuild`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withOwner(cmd.Context(), func(ctx context.Context, owner *service.Link) error {
				stop := a.showProgress(ctx, owner.Client)
				status, err := owner.Index(ctx, rebuild)
				stop()
				if err == nil {
					a.printIndexed(status)
				}
				return err
			})
		},
	}
	cmd.Flags().BoolVar(&rebuild, "rebuild", false, "forget the index and read every file again")
	return cmd
}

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

func (a *app) mcp() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Offer the vault to an MCP client, on standard input and output",
		Long: `Serve the tools search, get, list and backlinks to the MCP client that started
this command. They only read, and never return a private note. It works whether
or not somora is serving.`,
		Example: `  {"mcpServers": {"somora": {"command": "somora", "args": ["mcp"]}}}`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts, err := a.options()
			if err != nil {
				return err
			}
			opts.Resident = true
			ctx, link := cmd.Context(), service.Connect(opts)
			// Indexing starts now, not at the first call. If it cannot, the
			// server still runs, so that the tools can tell the user why.
			if _, err := link.Health(ctx); err != nil {
				a.err.printf("somora: %v\n", err)
			}
			return errors.Join(mcp.Run(ctx, link.Client, a.version), link.Close(ctx))
		},
	}
}

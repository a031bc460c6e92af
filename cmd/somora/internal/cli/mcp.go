package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/somora/somora/cmd/somora/internal/mcp"
	"github.com/somora/somora/cmd/somora/internal/service"
)

func (a *app) mcp() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Offer the vault to an MCP client, on standard input and output",
		Long: `Serve the tools search, get, list and backlinks to the MCP client that started
this command. They only read, and never return a private note. It works whether
or not somora is serving. In the client's settings, write:

  {"mcpServers": {"somora": {"command": "somora", "args": ["mcp"]}}}`,
		Example: "  somora mcp",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.resident = true
			return a.withOwner(cmd.Context(), func(ctx context.Context, link *service.Link) error {
				// Indexing starts now, not at the first call. If it cannot, the
				// server still runs, so that the tools can tell the user why.
				if _, err := link.Health(ctx); err != nil {
					a.err.printf("somora: %v\n", err)
				}
				return mcp.Run(ctx, link.Client, a.version)
			})
		},
	}
}

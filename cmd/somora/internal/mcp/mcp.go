// Package mcp offers the vault to MCP clients: search, get, list and backlinks.
//
// The tools only read, and go through the same client and handler as the
// commands, as the coordinator. Nobody knows which model is behind an MCP
// client, so every call asks for public notes only: to MCP, a private note
// does not exist.
package mcp

import (
	"context"
	"net/http"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/somora/somora/cmd/somora/internal/client"
)

// Run serves on standard input and output until the client leaves or ctx ends.
func Run(ctx context.Context, c *client.Client, version string) error {
	return newServer(c, version).Run(ctx, &sdk.StdioTransport{})
}

// Handler serves Streamable HTTP. It keeps no session, so a client outlives a
// restart and an idle one costs nothing. The caller checks the key.
func Handler(c *client.Client, version string) http.Handler {
	// Deriving the schemas takes time that most processes never need to spend.
	server := sync.OnceValue(func() *sdk.Server { return newServer(c, version) })
	return sdk.NewStreamableHTTPHandler(
		func(*http.Request) *sdk.Server { return server() },
		&sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true},
	)
}

func newServer(c *client.Client, version string) *sdk.Server {
	// Left to itself, the SDK promises logging and changes to the list, for which a client would hold a stream open.
	offers := &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}
	server := sdk.NewServer(&sdk.Implementation{Name: "somora", Version: version}, &sdk.ServerOptions{Capabilities: offers})
	t := tools{c}
	add(server, "search", searchDescription, t.search)
	add(server, "get", getDescription, t.get)
	add(server, "list", listDescription, t.list)
	add(server, "backlinks", backlinksDescription, t.backlinks)
	return server
}

func add[In, Out any](server *sdk.Server, name, description string, run func(context.Context, In) (Out, error)) {
	tool := &sdk.Tool{
		Name: name, Description: description,
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(false)},
	}
	sdk.AddTool(server, tool, func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, Out, error) {
		out, err := run(ctx, in)
		return nil, out, err
	})
}

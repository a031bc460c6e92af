package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// bridgeName is what a CLI calls somora's MCP server.
const bridgeName = "somora"

// A bridge serves one request's tools to a CLI over MCP. It listens on loopback
// for the length of that call, and answers only to a token made for it.
type bridge struct {
	url, token string

	server  *http.Server
	cancel  context.CancelFunc
	running sync.Mutex // held while a tool runs
}

func openBridge(ctx context.Context, tools []Tool, run func(context.Context, Call) Message) (*bridge, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("serve tools on loopback: %w", err)
	}
	b := &bridge{url: "http://" + listener.Addr().String() + "/mcp", token: rand.Text()}
	ctx, b.cancel = context.WithCancel(ctx)
	server := mcp.NewServer(&mcp.Implementation{Name: bridgeName, Version: "1"}, nil)
	for _, tool := range tools {
		schema := tool.schema()
		schema["type"] = "object"
		server.AddTool(&mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: schema},
			func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				b.running.Lock()
				defer b.running.Unlock()
				if err := ctx.Err(); err != nil {
					return nil, err
				}
				return mcpResult(run(ctx, Call{CallID(), tool.Name, cmp.Or(string(req.Params.Arguments), "{}")})), nil
			})
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	b.server = &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+b.token)) != 1 {
			http.Error(w, "this server belongs to another call", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	})}
	go func() { _ = b.server.Serve(listener) }() // ends with Close
	return b, nil
}

// close returns when no tool runs any more, and none can start.
func (b *bridge) close() {
	b.cancel()
	_ = b.server.Close()
	b.running.Lock()
	defer b.running.Unlock()
}

func mcpResult(m Message) *mcp.CallToolResult {
	result := &mcp.CallToolResult{IsError: m.Failed, Content: []mcp.Content{&mcp.TextContent{Text: m.Text}}}
	for _, image := range m.Images {
		result.Content = append(result.Content, &mcp.ImageContent{MIMEType: image.MIME, Data: image.Data})
	}
	return result
}

package client

import (
	"context"
	"net/http"

	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/cmd/somora/internal/server"
)

// Agents lists the agents.
func (c *Client) Agents(ctx context.Context) (server.Agents, error) {
	return Get[server.Agents](ctx, c, "/agents")
}

// Agent describes one agent in full.
func (c *Client) Agent(ctx context.Context, agent string) (server.Agent, error) {
	return Get[server.Agent](ctx, c, Path("agents", agent))
}

// CreateAgent makes an agent.
func (c *Client) CreateAgent(ctx context.Context, name string, change persona.Change) (server.Agent, error) {
	return Post[server.Agent](ctx, c, "/agents", server.NewAgent{Name: name, Change: change})
}

// EditAgent changes an agent.
func (c *Client) EditAgent(ctx context.Context, agent string, change persona.Change) (server.Agent, error) {
	return Call[server.Agent](ctx, c, http.MethodPatch, Path("agents", agent), change)
}

// DeleteAgent moves an agent's folder to the trash.
func (c *Client) DeleteAgent(ctx context.Context, agent string) (server.Deleted, error) {
	return Call[server.Deleted](ctx, c, http.MethodDelete, Path("agents", agent), nil)
}

// Models lists the configured models.
func (c *Client) Models(ctx context.Context) (server.Models, error) {
	return Get[server.Models](ctx, c, "/models")
}

// Tools lists an agent's tools.
func (c *Client) Tools(ctx context.Context, agent string) (server.Tools, error) {
	return Get[server.Tools](ctx, c, Path("agents", agent, "tools"))
}

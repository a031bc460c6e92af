package client

import (
	"context"
	"strconv"

	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/cmd/somora/internal/server"
)

// Traces lists the latest requests for which work was handed over.
func (c *Client) Traces(ctx context.Context, limit int) (server.Traces, error) {
	return Get[server.Traces](ctx, c, "/traces?limit="+strconv.Itoa(limit))
}

// Trace returns the tree that holds a job or a run; "last" is the newest.
func (c *Client) Trace(ctx context.Context, id string) (team.Trace, error) {
	return Get[team.Trace](ctx, c, Path("traces", id))
}

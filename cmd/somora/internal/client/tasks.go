package client

import (
	"context"
	"net/http"

	"github.com/somora/somora/agents/builder"
	"github.com/somora/somora/agents/task"
	"github.com/somora/somora/cmd/somora/internal/server"
)

// Tasks lists the tasks.
func (c *Client) Tasks(ctx context.Context) (server.Tasks, error) {
	return Get[server.Tasks](ctx, c, "/tasks")
}

// Task returns one task, with its results.
func (c *Client) Task(ctx context.Context, name string) (task.Task, error) {
	return Get[task.Task](ctx, c, Path("tasks", name))
}

// ChangeTask changes a task, or with create makes it.
func (c *Client) ChangeTask(ctx context.Context, change task.Change, create bool) (task.Task, error) {
	if create {
		return Post[task.Task](ctx, c, "/tasks", change)
	}
	return Call[task.Task](ctx, c, http.MethodPatch, Path("tasks", change.Name), change)
}

// Teammates lists the teammates, after giving one an order if order is not empty.
func (c *Client) Teammates(ctx context.Context, name, order, text string) (server.Teammates, error) {
	if order == "" {
		return Get[server.Teammates](ctx, c, "/teammates")
	}
	return Post[server.Teammates](ctx, c, Path("teammates", name, order), server.Words{Text: text})
}

// Messages lists what waits for a session, after a decision if there is one.
func (c *Client) Messages(ctx context.Context, lane server.Lane, decision string) (server.Messages, error) {
	if decision == "" {
		return Get[server.Messages](ctx, c, sessionPath(lane, "messages"))
	}
	return Post[server.Messages](ctx, c, sessionPath(lane, "messages"), server.Decision{Decision: decision})
}

// Role returns a session's role, after setting it if set is not nil.
func (c *Client) Role(ctx context.Context, lane server.Lane, set *server.Role) (server.Role, error) {
	if set == nil {
		return Get[server.Role](ctx, c, sessionPath(lane, "role"))
	}
	return Call[server.Role](ctx, c, http.MethodPut, sessionPath(lane, "role"), set)
}

// Builder describes a builder's session, after a change if there is one.
func (c *Client) Builder(ctx context.Context, lane server.Lane, change builder.Change) (builder.State, error) {
	if change == (builder.Change{}) {
		return Get[builder.State](ctx, c, sessionPath(lane, "builder"))
	}
	return Call[builder.State](ctx, c, http.MethodPut, sessionPath(lane, "builder"), change)
}

package client

import (
	"context"

	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/inbox/review"
)

// Reviews lists the review notes with open findings, or with all the closed ones too.
func (c *Client) Reviews(ctx context.Context, all bool) (server.Reviews, error) {
	if all {
		return Get[server.Reviews](ctx, c, "/reviews?all=1")
	}
	return Get[server.Reviews](ctx, c, "/reviews")
}

// Review returns a review note, with all of its findings or the one that id names.
func (c *Client) Review(ctx context.Context, id string) (review.Note, error) {
	return Get[review.Note](ctx, c, Path("reviews", id))
}

// Tick ticks a box in a review note, and returns what became of it.
func (c *Client) Tick(ctx context.Context, choice review.Choice) (review.Note, error) {
	if choice.Dismiss {
		return Post[review.Note](ctx, c, Path("reviews", choice.ID, "dismiss"), choice)
	}
	return Post[review.Note](ctx, c, Path("reviews", choice.ID, "apply"), choice)
}

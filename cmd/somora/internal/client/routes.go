package client

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
)

// Health returns the state of the index at once.
func (c *Client) Health(ctx context.Context) (server.Health, error) {
	return Get[server.Health](ctx, c, "/health")
}

// Status returns the state of everything.
func (c *Client) Status(ctx context.Context) (server.Status, error) {
	return Get[server.Status](ctx, c, "/status")
}

// Search ranks passages. Like the other reads of the index, it waits for the
// owner's first scan. An empty agent is the coordinator.
func (c *Client) Search(ctx context.Context, q recall.Query) (server.Hits, error) {
	return Get[server.Hits](ctx, c, memoryPath("search", q, ""))
}

// List returns the notes that pass the filters of q.
func (c *Client) List(ctx context.Context, q recall.Query) (server.Documents, error) {
	return Get[server.Documents](ctx, c, memoryPath("list", q, ""))
}

// Get returns a note with its text.
func (c *Client) Get(ctx context.Context, ref string, v recall.Viewer) (recall.Document, error) {
	return Get[recall.Document](ctx, c, memoryPath("get", recall.Query{Agent: v.Agent, PublicOnly: v.PublicOnly}, ref))
}

// Backlinks returns the notes that link to a note.
func (c *Client) Backlinks(ctx context.Context, ref string, v recall.Viewer) (server.Documents, error) {
	return Get[server.Documents](ctx, c, memoryPath("backlinks", recall.Query{Agent: v.Agent, PublicOnly: v.PublicOnly}, ref))
}

func memoryPath(route string, q recall.Query, ref string) string {
	params := url.Values{"wait": {"1"}}
	for name, text := range map[string]string{"q": q.Text, "like": q.Like, "source": q.Source, "mode": q.Mode, "ref": ref, "without": strings.Join(q.Without, ",")} {
		if text != "" {
			params.Set(name, text)
		}
	}
	for name, on := range map[string]bool{"passages": q.AllPassages, "explain": q.Explain, "public": q.PublicOnly} {
		if on {
			params.Set(name, "1")
		}
	}
	if q.Limit != 0 {
		params.Set("limit", strconv.Itoa(q.Limit))
	}
	return Path("agents", cmp.Or(q.Agent, agents.Somora), "memory", route) + "?" + params.Encode()
}

// Send runs one turn.
func (c *Client) Send(ctx context.Context, message server.Send) (server.Answer, error) {
	return Post[server.Answer](ctx, c, "/chat/send-sync", message)
}

// Index returns when keywords are complete, and vectors are complete or off.
func (c *Client) Index(ctx context.Context, rebuild bool) (recall.Status, error) {
	return Post[recall.Status](ctx, c, "/index", server.Index{Rebuild: rebuild})
}

// History returns the latest runs.
func (c *Client) History(ctx context.Context, limit int) (server.History, error) {
	return Get[server.History](ctx, c, "/history?limit="+strconv.Itoa(limit))
}

// Undo takes a run back.
func (c *Client) Undo(ctx context.Context, run string) (vault.UndoResult, error) {
	return Post[vault.UndoResult](ctx, c, "/undo", server.Undo{Run: run})
}

// Init writes what is missing of the starter team.
func (c *Client) Init(ctx context.Context, language string) (server.Created, error) {
	return Post[server.Created](ctx, c, "/init", server.Init{Language: language})
}

// Release asks one owner, once, to give up its home. A busy one declines.
func Release(ctx context.Context, owner Endpoint) (released bool, err error) {
	content, err := New(nil).attempt(ctx, owner, http.MethodPost, "/release", Raw{})
	if err != nil {
		return false, err
	}
	reply, err := decode[server.Released](content)
	return reply.Released, err
}

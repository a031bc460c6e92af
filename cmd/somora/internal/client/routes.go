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
	return call[server.Health](ctx, c, http.MethodGet, "/health", nil)
}

// Status returns the state of everything.
func (c *Client) Status(ctx context.Context) (server.Status, error) {
	return call[server.Status](ctx, c, http.MethodGet, "/status", nil)
}

// Search ranks passages. Like the other reads of the index, it waits for the
// owner's first scan. An empty agent is the coordinator.
func (c *Client) Search(ctx context.Context, q recall.Query) (server.Hits, error) {
	return call[server.Hits](ctx, c, http.MethodGet, memoryPath("search", q, ""), nil)
}

// List returns the notes that pass the filters of q.
func (c *Client) List(ctx context.Context, q recall.Query) (server.Documents, error) {
	return call[server.Documents](ctx, c, http.MethodGet, memoryPath("list", q, ""), nil)
}

// Get returns a note with its text.
func (c *Client) Get(ctx context.Context, ref string, v recall.Viewer) (recall.Document, error) {
	return call[recall.Document](ctx, c, http.MethodGet, memoryPath("get", recall.Query{Agent: v.Agent, PublicOnly: v.PublicOnly}, ref), nil)
}

// Backlinks returns the notes that link to a note.
func (c *Client) Backlinks(ctx context.Context, ref string, v recall.Viewer) (server.Documents, error) {
	return call[server.Documents](ctx, c, http.MethodGet, memoryPath("backlinks", recall.Query{Agent: v.Agent, PublicOnly: v.PublicOnly}, ref), nil)
}

func memoryPath(route string, q recall.Query, ref string) string {
	params := url.Values{"wait": {"1"}}
	for name, text := range map[string]string{"q": q.Text, "like": q.Like, "source": q.Source, "mode": q.Mode, "ref": ref} {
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
	// Dots are escaped too, so that no name can pass for a step up the path.
	agent := strings.ReplaceAll(url.PathEscape(cmp.Or(q.Agent, agents.Somora)), ".", "%2E")
	return "/agents/" + agent + "/memory/" + route + "?" + params.Encode()
}

// Send runs one turn.
func (c *Client) Send(ctx context.Context, message server.Send) (server.Answer, error) {
	return call[server.Answer](ctx, c, http.MethodPost, "/chat/send-sync", message)
}

// Index returns when keywords are complete, and vectors are complete or off.
func (c *Client) Index(ctx context.Context, rebuild bool) (recall.Status, error) {
	return call[recall.Status](ctx, c, http.MethodPost, "/index", server.Index{Rebuild: rebuild})
}

// History returns the latest runs.
func (c *Client) History(ctx context.Context, limit int) (server.History, error) {
	return call[server.History](ctx, c, http.MethodGet, "/history?limit="+strconv.Itoa(limit), nil)
}

// Undo takes a run back.
func (c *Client) Undo(ctx context.Context, run string) (vault.UndoResult, error) {
	return call[vault.UndoResult](ctx, c, http.MethodPost, "/undo", server.Undo{Run: run})
}

// Init writes what is missing of the starter team.
func (c *Client) Init(ctx context.Context, language string) (server.Created, error) {
	return call[server.Created](ctx, c, http.MethodPost, "/init", server.Init{Language: language})
}

// Release asks one owner, once, to give up its home. A busy one declines.
func Release(ctx context.Context, owner Endpoint) (released bool, err error) {
	var reply server.Released
	err = New(nil).attempt(ctx, owner, http.MethodPost, "/release", nil, &reply)
	return reply.Released, err
}

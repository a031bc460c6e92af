package client

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
)

// Submit queues a message and returns at once. To see its turn, Watch first.
func (c *Client) Submit(ctx context.Context, message server.Send) (server.Sent, error) {
	return Post[server.Sent](ctx, c, "/chat/send", message)
}

// Events are those of one session.
type Events struct{ *Stream }

// Watch returns once nothing that happens in the session can be missed. The
// caller closes the stream.
func (c *Client) Watch(ctx context.Context, lane server.Lane) (Events, error) {
	stream, err := c.Stream(ctx, http.MethodGet, "/chat/stream?"+laneQuery(lane).Encode(), nil)
	return Events{stream}, err
}

// Next is [Stream.Next], decoded.
func (s Events) Next() (e event.Event, err error) {
	raw, err := s.Stream.Next()
	if err != nil {
		return e, err
	}
	err = json.Unmarshal(raw.Data, &e)
	return e, err
}

func laneQuery(lane server.Lane) url.Values {
	return url.Values{"agent": {lane.Agent}, "session": {lane.Session}}
}

func sessionPath(lane server.Lane, rest ...string) string {
	return Path("agents", cmp.Or(lane.Agent, agents.Somora), "sessions", cmp.Or(lane.Session, inbox.MainSession)) + Path(rest...)
}

// ChatHistory returns a session's last rows.
func (c *Client) ChatHistory(ctx context.Context, lane server.Lane, limit int) (server.ChatHistory, error) {
	query := laneQuery(lane)
	query.Set("limit", strconv.Itoa(limit))
	return Get[server.ChatHistory](ctx, c, "/chat/history?"+query.Encode())
}

// Abort stops a session's running turn.
func (c *Client) Abort(ctx context.Context, lane server.Lane) (server.Aborted, error) {
	return Post[server.Aborted](ctx, c, "/chat/abort", lane)
}

// Dequeue takes a waiting message back.
func (c *Client) Dequeue(ctx context.Context, turnID string) error {
	_, err := Call[server.Done](ctx, c, http.MethodDelete, Path("chat", "queue", turnID), nil)
	return err
}

// Permit answers a question about a risky call.
func (c *Client) Permit(ctx context.Context, questionID string, allow bool) error {
	_, err := Post[server.Done](ctx, c, Path("chat", "questions", questionID), server.Permit{Allow: &allow})
	return err
}

// Attach uploads a file for a later message.
func (c *Client) Attach(ctx context.Context, name string, data []byte) (vault.Attachment, error) {
	return Post[vault.Attachment](ctx, c, "/attachments", Raw{http.Header{server.FilenameHeader: {url.PathEscape(name)}}, data})
}

// Sessions lists an agent's sessions, or with "" those of all.
func (c *Client) Sessions(ctx context.Context, agent string) (server.Sessions, error) {
	if agent == "" {
		return Get[server.Sessions](ctx, c, "/sessions")
	}
	return Get[server.Sessions](ctx, c, Path("agents", agent, "sessions"))
}

// CreateSession begins a named session.
func (c *Client) CreateSession(ctx context.Context, agent, slug string) (server.Session, error) {
	return Post[server.Session](ctx, c, Path("agents", agent, "sessions"), server.NewSession{Slug: slug})
}

// Session returns a session's settings and its context gauge.
func (c *Client) Session(ctx context.Context, lane server.Lane) (server.SessionState, error) {
	return Get[server.SessionState](ctx, c, sessionPath(lane))
}

// Override sets a session's "model", "thinking" or "sampling"; nil ends the override.
func (c *Client) Override(ctx context.Context, lane server.Lane, setting string, value *server.Overrides) (server.SessionState, error) {
	if value == nil {
		return Call[server.SessionState](ctx, c, http.MethodDelete, sessionPath(lane, setting), nil)
	}
	return Call[server.SessionState](ctx, c, http.MethodPut, sessionPath(lane, setting), value)
}

// SessionWork lists what runs and waits in a session.
func (c *Client) SessionWork(ctx context.Context, lane server.Lane) (server.SessionWork, error) {
	return Get[server.SessionWork](ctx, c, sessionPath(lane, "work"))
}

// Reset archives what a session holds.
func (c *Client) Reset(ctx context.Context, lane server.Lane) (server.Reset, error) {
	return Post[server.Reset](ctx, c, sessionPath(lane, "reset"), nil)
}

// Compact summarises a session's older turns.
func (c *Client) Compact(ctx context.Context, lane server.Lane, instructions string) (server.Compacted, error) {
	return Post[server.Compacted](ctx, c, sessionPath(lane, "compact"), server.Compact{Instructions: instructions})
}

// Archive puts a session away.
func (c *Client) Archive(ctx context.Context, lane server.Lane) error {
	_, err := Post[server.Done](ctx, c, sessionPath(lane, "archive"), nil)
	return err
}

// Export returns a transcript as "markdown" or "json". The caller closes it.
func (c *Client) Export(ctx context.Context, lane server.Lane, format string) (io.ReadCloser, error) {
	return c.Open(ctx, http.MethodGet, sessionPath(lane, "export")+"?format="+url.QueryEscape(format), nil)
}

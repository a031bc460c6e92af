package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault/note"
)

func (s *server) memoryRoutes(m mux) {
	m.json("GET /agents/{agent}/memory/search", s.search)
	m.json("POST /agents/{agent}/memory/recall-preview", s.recallPreview)
	m.json("GET /agents/{agent}/memory/get", s.get)
	m.json("GET /agents/{agent}/memory/list", s.list)
	m.json("GET /agents/{agent}/memory/notes", s.memoryNotes)
	m.json("GET /agents/{agent}/memory/backlinks", s.backlinks)
}

// Hits is the reply to a search.
type Hits struct {
	Hits []recall.Hit `json:"hits"`
	// Incomplete says that the first scan of the vault had not ended.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Documents is a list of notes.
type Documents struct {
	Notes []recall.Document `json:"notes"`
}

// firstScanWait is how long a search that did not ask to wait gives the first
// scan: enough for a restart, and short enough for a caller at the keyboard.
const firstScanWait = 2 * time.Second

// agent resolves a name, or explains which names there are.
func (s *server) agent(name string) (string, error) {
	if agent, ok := s.Owner.Resolve(name); ok {
		return agent, nil
	}
	known := append([]string{agents.Somora}, s.Vault.Agents()...)
	return "", errorf(http.StatusNotFound, "there is no agent %q in %s; use one of %s", name, s.Vault.Abs(s.Vault.AgentsDir()), strings.Join(known, ", "))
}

// A memoryRequest is what the routes under /agents/{agent}/memory share.
type memoryRequest struct {
	recall.Query
	ref        string
	incomplete bool
}

// readMemoryRequest parses r, and waits until the index can answer it.
func (s *server) readMemoryRequest(r *http.Request, ranks bool) (req memoryRequest, err error) {
	params, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return req, errorf(http.StatusBadRequest, "the query string is not percent-encoded: %v", err)
	}
	req.ref = params.Get("ref")
	req.Query = recall.Query{
		Text: params.Get("q"), Like: params.Get("like"),
		Source: strings.ToLower(params.Get("source")), Mode: strings.ToLower(params.Get("mode")),
		AllPassages: isOn(params.Get("passages")), Explain: isOn(params.Get("explain")), PublicOnly: isOn(params.Get("public")),
		AllAgents: isOn(params.Get("everyone")),
	}
	if without := params.Get("without"); without != "" {
		req.Without = strings.Split(without, ",")
	}
	if req.Limit, err = number(r, "limit", 0, 1); err != nil {
		return req, err
	}
	ctx := r.Context()
	if !isOn(params.Get("wait")) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, firstScanWait)
		defer cancel()
	}
	err = s.Owner.Searchable(ctx, ranks && req.Mode != recall.ModeKeywords)
	if req.incomplete = errors.Is(err, context.DeadlineExceeded); err != nil && !req.incomplete {
		return req, err
	}
	req.Agent, err = s.agent(r.PathValue("agent"))
	return req, err
}

func isOn(value string) bool {
	return value != "" && value != "0" && !strings.EqualFold(value, "false")
}

func (r memoryRequest) viewer() recall.Viewer {
	return recall.Viewer{Agent: r.Agent, PublicOnly: r.PublicOnly}
}

func (s *server) search(r *http.Request) (any, error) {
	req, err := s.readMemoryRequest(r, true)
	if err != nil {
		return nil, err
	}
	hits, err := s.Index.Search(r.Context(), req.Query)
	return Hits{orEmpty(hits), req.incomplete}, err
}

func (s *server) recallPreview(r *http.Request) (any, error) {
	var body struct {
		Text    string    `json:"text"`
		History []message `json:"history"`
	}
	if err := readJSON(r, &body); err != nil {
		return nil, err
	}
	if strings.TrimSpace(body.Text) == "" {
		return nil, errorf(http.StatusBadRequest, `the message is empty; send {"text": "…"}`)
	}
	req, err := s.readMemoryRequest(r, true)
	if err != nil {
		return nil, err
	}
	turn := recall.Turn{Agent: req.Agent, Text: body.Text, PublicOnly: req.PublicOnly}
	for _, m := range body.History {
		turn.History = append(turn.History, string(m))
	}
	hits, err := s.Index.Recall(r.Context(), turn)
	return Hits{Hits: orEmpty(hits)}, err
}

// A message of a conversation is a string, or an object as in a session's file.
type message string

func (m *message) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(m))
	}
	return json.Unmarshal(data, &struct {
		Text *string `json:"text"`
	}{(*string)(m)})
}

func (s *server) get(r *http.Request) (any, error) {
	req, err := s.readMemoryRequest(r, false)
	if err != nil {
		return nil, err
	}
	doc, err := s.Index.Get(r.Context(), req.ref, req.viewer())
	if req.PublicOnly {
		doc.Text = note.WithoutPrivateAnswers(doc.Text)
	}
	return doc, err
}

func (s *server) list(r *http.Request) (any, error) {
	req, err := s.readMemoryRequest(r, false)
	if err != nil {
		return nil, err
	}
	notes, err := s.Index.List(r.Context(), req.Query)
	return Documents{orEmpty(notes)}, err
}

// memoryNotes lists all of an agent's memory, which Deep keeps short.
func (s *server) memoryNotes(r *http.Request) (any, error) {
	req, err := s.readMemoryRequest(r, false)
	if err != nil {
		return nil, err
	}
	req.Source = recall.SourceMemory
	notes, err := s.Index.All(r.Context(), req.Query)
	return Documents{orEmpty(notes)}, err
}

func (s *server) backlinks(r *http.Request) (any, error) {
	req, err := s.readMemoryRequest(r, false)
	if err != nil {
		return nil, err
	}
	notes, err := s.Index.Backlinks(r.Context(), req.ref, req.viewer())
	return Documents{orEmpty(notes)}, err
}

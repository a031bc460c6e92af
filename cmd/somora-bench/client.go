package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

const (
	depth        = 10            // the hits asked for, and scored
	defaultAgent = "coordinator" // of the starter team
)

// client speaks somora's HTTP API over a kept-alive connection. The baseline
// answers the same search route, so one client times both.
type client struct{ url, key string }

type hit struct {
	Path string `json:"path"`
	Line int    `json:"line"`
}

func (h hit) String() string {
	if h.Line == 0 {
		return h.Path
	}
	return fmt.Sprintf("%s:%d", h.Path, h.Line)
}

type reply struct {
	Hits []hit `json:"hits"`
}

// indexStatus is the "index" object of /health.
type indexStatus struct {
	Files, Pending, Chunks, Embedded, Tokens int
	Vectors, Model, Runtime, Reason          string
}

func (c client) status(ctx context.Context) (indexStatus, error) {
	var health struct{ Index indexStatus }
	err := c.call(ctx, http.MethodGet, "/health", nil, &health)
	return health.Index, err
}

// search asks in one mode: "keywords", "vectors", or "" for both. It leaves
// out the ranking signals that are named.
func (c client) search(ctx context.Context, agent, query, mode string, without ...string) ([]hit, error) {
	values := url.Values{"q": {query}, "limit": {fmt.Sprint(depth)}}
	if mode != "" {
		values.Set("mode", mode)
	}
	if len(without) > 0 {
		values.Set("without", strings.Join(without, ","))
	}
	var r reply
	err := c.call(ctx, http.MethodGet, "/agents/"+url.PathEscape(agent)+"/memory/search?"+values.Encode(), nil, &r)
	return r.Hits, err
}

// preview gives what automatic recall would show for a message, after the earlier ones.
func (c client) preview(ctx context.Context, agent, text string, history ...string) ([]hit, error) {
	body, err := json.Marshal(map[string]any{"text": text, "history": history})
	if err != nil {
		return nil, err
	}
	var r reply
	err = c.call(ctx, http.MethodPost, "/agents/"+url.PathEscape(agent)+"/memory/recall-preview", body, &r)
	return r.Hits, err
}

func (c client) call(ctx context.Context, method, path string, body []byte, into any) error {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.key)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, data)
	}
	return json.Unmarshal(data, into)
}

package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/somora/somora/agents/tool"
)

const (
	braveURL       = "https://api.search.brave.com/res/v1"
	defaultResults = 5
	// Brave's limits.
	maxResults, maxWords, maxQuery = 20, 50, 400
)

type searchInput struct {
	Query string `json:"query"`
	Limit int    `json:"limit,omitempty" jsonschema:"5 by default"`
}

// A hit has the fields of both services.
type hit struct {
	Title       string `json:"title"`
	URL         string `json:"url"`
	Content     string `json:"content"`     // SearXNG
	Description string `json:"description"` // Brave
}

func newSearch(cfg tool.Search) tool.Tool {
	// A redirect would take the key along.
	client := &http.Client{Timeout: patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return tool.New("web_search", "web", searchDescription, func(ctx context.Context, turn *tool.Turn, in searchInput) (tool.Result, error) {
		if turn.Private() {
			return tool.Result{}, errors.New("this conversation holds private notes, so nothing of it goes to a search service; the user can ask in a new one")
		}
		if words := len(strings.Fields(in.Query)); words == 0 || words > maxWords || utf8.RuneCountInString(in.Query) > maxQuery {
			return tool.Result{}, fmt.Errorf("a query has 1 to %d words and up to %d characters", maxWords, maxQuery)
		}
		if in.Limit <= 0 {
			in.Limit = defaultResults
		}
		in.Limit = min(in.Limit, maxResults)
		hits, err := search(ctx, client, cfg, in)
		if err != nil {
			return tool.Result{}, fmt.Errorf("cannot search with %s: %w", cfg.Provider, err)
		}
		if len(hits) == 0 {
			return tool.Result{Text: "Nothing was found."}, nil
		}
		result := tool.Result{Untrusted: true}
		for _, h := range hits[:min(len(hits), in.Limit)] {
			result.Text += fmt.Sprintf("%s\n%s\n%s\n\n", html.UnescapeString(h.Title), h.URL, cmp.Or(h.Content, html.UnescapeString(h.Description)))
			result.Addresses = append(result.Addresses, h.URL)
		}
		return result, nil
	})
}

func search(ctx context.Context, client *http.Client, cfg tool.Search, in searchInput) ([]hit, error) {
	base := strings.TrimSuffix(strings.TrimSuffix(cmp.Or(cfg.BaseURL, braveURL), "/"), "/search")
	address := base + "/search?" + url.Values{"q": {in.Query}, "format": {"json"}}.Encode()
	header := http.Header{"Accept": {"application/json"}}
	remedy := "check web.search.baseUrl in config.yaml, and that search.formats in SearXNG's settings.yml lists json"
	if cfg.Provider == "brave" {
		address = base + "/web/search?" + url.Values{"q": {in.Query}, "count": {strconv.Itoa(in.Limit)}, "text_decorations": {"false"}}.Encode()
		header.Set("X-Subscription-Token", cfg.APIKey)
		remedy = "check web.search.apiKey in config.yaml"
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	req.Header = header
	body, resp, err := get(client, req)
	var answer struct {
		Results []hit `json:"results"`
		Web     struct {
			Results []hit `json:"results"`
		} `json:"web"`
		Silent []any `json:"unresponsive_engines"`
	}
	switch {
	case err != nil:
		return nil, err
	case resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode >= http.StatusInternalServerError:
		return nil, fmt.Errorf("it answered %s; try later", status(resp.StatusCode))
	case resp.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("it answered %s; the user should %s", status(resp.StatusCode), remedy)
	case json.Unmarshal(body, &answer) != nil:
		return nil, fmt.Errorf("its answer is not a list of results; the user should %s", remedy)
	case len(answer.Results) == 0 && len(answer.Silent) > 0: // SearXNG reports that as a success
		return nil, fmt.Errorf("nothing came, but %d of its engines did not answer; try later", len(answer.Silent))
	}
	return append(answer.Results, answer.Web.Results...), nil
}

// Package web gives agents web_fetch and web_search.
//
// What they bring marks the turn untrusted. A request carries text out as well,
// so a private turn does not search, and a private or untrusted one fetches only
// addresses that it was given. No fetch reaches this machine or its network.
package web

import (
	_ "embed" // for the descriptions
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/somora/somora/agents/tool"
)

var (
	//go:embed web_fetch.md
	fetchDescription string
	//go:embed web_search.md
	searchDescription string
)

const (
	patience = 45 * time.Second
	maxBytes = 16 << 20
)

// Tools returns the web tools that the config turns on.
func Tools(cfg tool.Web) (tools tool.List) {
	if cfg.Fetch == nil || *cfg.Fetch {
		dialer := &net.Dialer{Timeout: 8 * time.Second}
		tools = append(tools, newFetch(guard{lookup: net.DefaultResolver.LookupNetIP, dial: dialer.DialContext}))
	}
	if cfg.Search.Provider != "" {
		tools = append(tools, newSearch(cfg.Search))
	}
	for i := range tools {
		tools[i].Timeout, tools[i].Parallel = patience, true
	}
	return tools
}

// get returns the body and the response that it came in, whatever its status.
func get(client *http.Client, req *http.Request) (body []byte, answer http.Response, err error) {
	req.Header.Set("User-Agent", "Mozilla/5.0 (compatible; somora)")
	resp, err := client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // without the address, which the model knows
	}
	if err != nil {
		return nil, answer, err
	}
	defer func() { _ = resp.Body.Close() }()
	if body, err = io.ReadAll(io.LimitReader(resp.Body, maxBytes+1)); len(body) > maxBytes {
		err = fmt.Errorf("it is larger than %d MB", maxBytes>>20)
	}
	return body, *resp, err
}

// status spells a status without the server's own words.
func status(code int) string { return fmt.Sprintf("%d %s", code, http.StatusText(code)) }

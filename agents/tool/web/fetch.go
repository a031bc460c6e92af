package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/vault/extract"
)

type fetchInput struct {
	URL string `json:"url"`
}

func newFetch(g guard) tool.Tool {
	// No proxy: it would resolve names where the guard cannot see.
	client := &http.Client{Timeout: patience, Transport: &http.Transport{DialContext: g.connect, DisableKeepAlives: true, ForceAttemptHTTP2: true}}
	return tool.New("web_fetch", "web", fetchDescription, func(ctx context.Context, turn *tool.Turn, in fetchInput) (tool.Result, error) {
		address := strings.TrimSpace(in.URL)
		address, _, _ = strings.Cut(address, "#") // a redirect would send that on, as the referrer
		if !strings.Contains(address, "://") {
			address = "https://" + address
		}
		if (turn.Private() || turn.Untrusted()) && !turn.Saw(address) {
			return tool.Result{}, errors.New("this conversation holds private or outside text, so you can fetch only addresses " +
				"that the user, a note, a page or a search gave you, exactly as given; ask the user for this one")
		}
		result, err := fetch(ctx, client, address)
		if err != nil {
			return tool.Result{}, fmt.Errorf("cannot fetch %s: %w", address, err)
		}
		turn.Give(address) // its server has had it already
		return result, nil
	})
}

func fetch(ctx context.Context, client *http.Client, address string) (tool.Result, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return tool.Result{}, errors.New("it is not an http or https address")
	}
	req.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.5")
	body, resp, err := get(client, req)
	if err != nil {
		return tool.Result{}, err
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		return tool.Result{}, errors.New("the server answered " + status(resp.StatusCode))
	}
	text, err := pageText(ctx, body, resp.Header.Get("Content-Type"), resp.Request.URL.String())
	if err != nil {
		return tool.Result{}, err
	}
	text = "Source: " + resp.Request.URL.Redacted() + "\n\n" + cmp.Or(strings.TrimSpace(text), "The page has no text; it may need a browser.")
	return tool.Result{Text: text, Untrusted: true, Addresses: tool.Addresses(text)}, nil
}

func pageText(ctx context.Context, body []byte, contentType, address string) (string, error) {
	if len(body) == 0 {
		return "", nil
	}
	sniffed := http.DetectContentType(body)
	kind, params, _ := mime.ParseMediaType(cmp.Or(contentType, sniffed))
	switch {
	case sniffed == "application/pdf":
		pages, err := extract.PDF(ctx, body)
		return strings.Join(pages, "\n\n"), err
	case strings.Contains(kind, "html"):
		return extract.HTML(body, contentType, address)
	case !strings.HasPrefix(sniffed, "text/"):
		return "", errors.New("it is neither text nor a PDF")
	}
	reader, err := charset.NewReaderLabel(cmp.Or(params["charset"], "utf-8"), bytes.NewReader(body))
	if err != nil {
		return "", errors.New("its character set is unknown")
	}
	body, err = io.ReadAll(reader)
	return string(body), err
}

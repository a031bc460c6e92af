// Package client calls the HTTP handler of whichever process owns a home.
//
// The owner can change between two calls, or during one. A call is sent again
// to the next owner only when the last one cannot have acted on it, so that no
// turn and no undo runs twice.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/somora/somora/cmd/somora/internal/server"
)

// Endpoint is where an owner listens.
type Endpoint struct{ URL, Key string }

// Client is safe for concurrent use.
type Client struct {
	find func(context.Context) (Endpoint, error)
	http *http.Client
	// Met, if set before the first call, hears the version in each reply. An
	// owner from before there was one gives "".
	Met func(version string)
}

const (
	retryPause = 10 * time.Millisecond
	// patience covers an owner's shutdown, which takes well under a second.
	patience = 30 * time.Second
	// A reply may take hours, so after each probePause without one the owner is
	// asked for a sign of life, and has probeTime to give it.
	probePause = 3 * time.Second
	probeTime  = 15 * time.Second
)

// New returns a client that asks find for the owner before each attempt.
func New(find func(context.Context) (Endpoint, error)) *Client {
	// No proxy may see the key, and a body waits for the owner's go-ahead.
	transport := &http.Transport{DisableKeepAlives: true, DisableCompression: true, ExpectContinueTimeout: time.Hour}
	return &Client{find: find, http: &http.Client{Transport: transport}}
}

// ErrSilent marks each failure of the owner to answer.
var ErrSilent = errors.New("the somora that owns this home does not answer")

// errUnreached marks an attempt that had no effect.
var errUnreached = fmt.Errorf("%w", ErrSilent)

// Path joins segments, such as names that the user typed, so that each stays
// one segment.
func Path(segments ...string) string {
	var path strings.Builder
	for _, segment := range segments {
		// Dots are escaped too, so that no name can pass for a step up the path.
		path.WriteString("/" + strings.ReplaceAll(url.PathEscape(segment), ".", "%2E"))
	}
	return path.String()
}

// Get is [Call] with GET.
func Get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return Call[T](ctx, c, http.MethodGet, path, nil)
}

// Post is [Call] with POST.
func Post[T any](ctx context.Context, c *Client, path string, body any) (T, error) {
	return Call[T](ctx, c, http.MethodPost, path, body)
}

// Call sends body as [Client.Open] does, and decodes the JSON reply.
func Call[T any](ctx context.Context, c *Client, method, path string, body any) (reply T, err error) {
	content, err := c.Open(ctx, method, path, body)
	if err != nil {
		return reply, err
	}
	return decode[T](content)
}

func decode[T any](content io.ReadCloser) (reply T, err error) {
	err = json.NewDecoder(content).Decode(&reply)
	return reply, errors.Join(err, content.Close())
}

// Raw is a body that is sent as it is.
type Raw struct {
	Header http.Header
	Data   []byte
}

// Open sends body, which is nil, a [Raw] or a value for JSON, and returns the
// content of the reply. The owner's refusal is a [*server.Error].
func (c *Client) Open(ctx context.Context, method, path string, body any) (io.ReadCloser, error) {
	raw, ok := body.(Raw)
	if !ok && method != http.MethodGet {
		data, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		raw = Raw{http.Header{"Content-Type": {"application/json"}}, data}
	}
	var deadline time.Time
	for {
		owner, err := c.find(ctx)
		if err != nil {
			return nil, err
		}
		content, err := c.attempt(ctx, owner, method, path, raw)
		if err != nil && ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if !errors.Is(err, errUnreached) {
			return content, err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(patience)
		} else if time.Now().After(deadline) {
			return nil, fmt.Errorf("%w; stop that process and try again", err)
		}
		time.Sleep(retryPause)
	}
}

func (c *Client) attempt(ctx context.Context, owner Endpoint, method, path string, body Raw) (io.ReadCloser, error) {
	var taken atomic.Bool // the owner asked for the body, so it may act on it
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{Got100Continue: func() { taken.Store(true) }})
	req, err := http.NewRequestWithContext(ctx, method, owner.URL+path, bytes.NewReader(body.Data))
	if err != nil {
		return nil, err
	}
	maps.Copy(req.Header, body.Header)
	req.Header.Set("Authorization", "Bearer "+owner.Key)
	if len(body.Data) > 0 {
		req.Header.Set("Expect", "100-continue")
	}
	resp, err := c.await(req, owner)
	switch {
	case errors.Is(err, ErrSilent):
		return nil, fmt.Errorf("%w at %s; if it is suspended, as by Ctrl-Z, resume or end it", ErrSilent, owner.URL)
	case err != nil && taken.Load():
		return nil, fmt.Errorf("%w: it stopped before it answered; `somora status` shows what became of the request", ErrSilent)
	case err != nil:
		return nil, fmt.Errorf("%w at %s", errUnreached, owner.URL)
	}
	if c.Met != nil && resp.StatusCode != http.StatusRequestHeaderFieldsTooLarge { // which no handler wrote
		c.Met(resp.Header.Get(server.VersionHeader))
	}
	if resp.StatusCode < http.StatusMultipleChoices {
		return resp.Body, nil
	}
	defer func() { _ = resp.Body.Close() }()
	switch resp.StatusCode {
	case http.StatusServiceUnavailable:
		return nil, fmt.Errorf("%w at %s", errUnreached, owner.URL)
	case http.StatusUnauthorized:
		return nil, errors.New("server.key has changed since somora started; stop the running somora and start it again")
	}
	failure := &server.Error{Status: resp.StatusCode, Message: resp.Status}
	_ = json.NewDecoder(resp.Body).Decode(failure) // the status line stands in for a missing message
	return nil, failure
}

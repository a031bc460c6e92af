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
	"net/http"
	"net/http/httptrace"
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
}

const (
	retryPause = 10 * time.Millisecond
	// patience covers an owner's shutdown, which takes well under a second.
	patience = 30 * time.Second
)

// New returns a client that asks find for the owner before each attempt.
func New(find func(context.Context) (Endpoint, error)) *Client {
	// No proxy may see the key, and a body waits for the owner's go-ahead.
	transport := &http.Transport{DisableKeepAlives: true, DisableCompression: true, ExpectContinueTimeout: time.Hour}
	return &Client{find, &http.Client{Transport: transport}}
}

// errUnreached marks an attempt that had no effect.
var errUnreached = errors.New("the somora that owns this home does not answer")

// call sends body, if there is one, and decodes the reply.
func call[T any](ctx context.Context, c *Client, method, path string, body any) (T, error) {
	var reply T
	var deadline time.Time
	for {
		owner, err := c.find(ctx)
		if err != nil {
			return reply, err
		}
		err = c.attempt(ctx, owner, method, path, body, &reply)
		if ctx.Err() != nil {
			return reply, context.Cause(ctx)
		}
		if !errors.Is(err, errUnreached) {
			return reply, err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(patience)
		} else if time.Now().After(deadline) {
			return reply, fmt.Errorf("%w; stop that process and try again", err)
		}
		time.Sleep(retryPause)
	}
}

func (c *Client) attempt(ctx context.Context, owner Endpoint, method, path string, body, reply any) error {
	var payload io.Reader
	var taken atomic.Bool // the owner asked for the body, so it may act on it
	if body != nil {
		data, err := json.Marshal(body)
		if err != nil {
			return err
		}
		payload = bytes.NewReader(data)
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{Got100Continue: func() { taken.Store(true) }})
	}
	req, err := http.NewRequestWithContext(ctx, method, owner.URL+path, payload)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+owner.Key)
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("Expect", "100-continue")
	}
	resp, err := c.http.Do(req)
	if err != nil && taken.Load() {
		return errors.New("somora stopped before it answered; `somora status` shows what became of the request")
	} else if err != nil {
		return fmt.Errorf("%w at %s", errUnreached, owner.URL)
	}
	defer func() { _ = resp.Body.Close() }()
	switch resp.StatusCode {
	case http.StatusOK:
		return json.NewDecoder(resp.Body).Decode(reply)
	case http.StatusServiceUnavailable:
		return fmt.Errorf("%w at %s", errUnreached, owner.URL)
	case http.StatusUnauthorized:
		return errors.New("server.key has changed since somora started; stop the running somora and start it again")
	}
	failure := &server.Error{Status: resp.StatusCode, Message: resp.Status}
	_ = json.NewDecoder(resp.Body).Decode(failure) // the status line stands in for a missing message
	return failure
}

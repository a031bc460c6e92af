package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

// await sends a request, and gives up if the owner's process has frozen.
func (c *Client) await(req *http.Request, owner Endpoint) (*http.Response, error) {
	// It outlives this call, for the reply's body.
	ctx, giveUp := context.WithCancelCause(req.Context())
	waiting, answered := context.WithCancel(ctx)
	defer answered()
	go func() {
		for {
			select {
			case <-waiting.Done():
				return
			case <-time.After(probePause):
			}
			if c.frozen(waiting, owner) {
				giveUp(ErrSilent)
			}
		}
	}()
	resp, err := c.http.Do(req.WithContext(ctx))
	if err != nil {
		giveUp(err)
		return nil, context.Cause(ctx)
	}
	resp.Body = replyBody{resp.Body, giveUp}
	return resp, nil
}

// A replyBody releases its request's context when it is closed.
type replyBody struct {
	io.ReadCloser
	release context.CancelCauseFunc
}

func (b replyBody) Close() error {
	defer b.release(nil)
	return b.ReadCloser.Close()
}

// frozen asks without the key, because the refusal waits for nothing.
func (c *Client) frozen(ctx context.Context, owner Endpoint) bool {
	ctx, cancel := context.WithTimeoutCause(ctx, probeTime, ErrSilent)
	defer cancel()
	if probe, err := http.NewRequestWithContext(ctx, http.MethodGet, owner.URL+"/healthz", nil); err == nil {
		if resp, err := c.http.Do(probe); err == nil {
			_ = resp.Body.Close() // it was not read
			return false
		}
	}
	return errors.Is(context.Cause(ctx), ErrSilent)
}

package engine

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// watch returns the context of one call, which ends when the provider has been
// silent for too long. The caller resets the timer at each sign of life.
func (p Endpoint) watch(ctx context.Context) (call context.Context, silence *time.Timer, done func()) {
	call, cancel := context.WithCancel(ctx)
	silence = time.AfterFunc(p.Patience, cancel)
	return call, silence, func() { silence.Stop(); cancel() }
}

// client is Client, kept from following a redirect to another server: the user
// chose this one.
func (p Endpoint) client() *http.Client {
	client := *p.Client
	client.CheckRedirect = func(req *http.Request, via []*http.Request) error {
		if first := via[0].URL; req.URL.Scheme != first.Scheme || req.URL.Host != first.Host || len(via) > 5 {
			return errors.New("it redirects to " + req.URL.Scheme + "://" + req.URL.Host)
		}
		return nil
	}
	return &client
}

// maxReply is where a response is cut off, in bytes. The stream of the longest
// reply that a model can give has about a quarter of that.
const maxReply = 128 << 20

// screen classifies a failed response before an SDK sees it, which would lose
// the status of any body that is not shaped like its vendor's. LM Studio and
// OpenRouter also send errors with the status 200.
func (p Endpoint) screen(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	res, err := next(req)
	if err != nil {
		return res, err
	}
	const opening = `{"error":`
	content, failed := bufio.NewReader(http.MaxBytesReader(nil, res.Body, maxReply)), res.StatusCode >= http.StatusBadRequest
	if !failed && strings.HasPrefix(res.Header.Get("Content-Type"), "application/json") {
		start, _ := content.Peek(len(opening) + 1) // a failure to read comes again
		failed = bytes.HasPrefix(start, []byte(opening)) && start[len(start)-1] != 'n'
	}
	if !failed {
		res.Body = struct {
			io.Reader
			io.Closer
		}{content, res.Body}
		return res, nil
	}
	body, _ := io.ReadAll(io.LimitReader(content, 64<<10)) // the status alone will do
	_ = res.Body.Close()
	if code := int(gjson.GetBytes(body, "error.code").Int()); res.StatusCode == http.StatusOK && code >= http.StatusBadRequest {
		res.StatusCode = code
	}
	return nil, p.refusal(res.StatusCode, res.Header, complaint(body))
}

// root is the address without the /v1 that users write or leave out.
func (p Endpoint) root() string {
	return strings.TrimSuffix(strings.TrimRight(p.BaseURL, "/"), "/v1")
}

// send calls a route that no SDK covers, with a JSON body unless that is nil.
func (p Endpoint) send(ctx context.Context, address string, body any) (*http.Response, error) {
	method, content := http.MethodGet, io.Reader(nil)
	if body != nil {
		method, content = http.MethodPost, bytes.NewBufferString(encode(body))
	}
	req, err := http.NewRequestWithContext(ctx, method, address, content)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if p.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+p.APIKey)
	}
	return p.screen(req, p.client().Do)
}

// fetch is send for a short JSON answer.
func (p Endpoint) fetch(ctx context.Context, address string, body any) (gjson.Result, error) {
	res, err := p.send(ctx, address, body)
	if err != nil {
		return gjson.Result{}, err
	}
	defer func() { _ = res.Body.Close() }()
	data, err := io.ReadAll(io.LimitReader(res.Body, 16<<20))
	return gjson.ParseBytes(data), err
}

// complaint finds the sentence in an error body. OpenRouter wraps that of the
// model's host, and Gemini puts its own in a list.
func complaint(body []byte) string {
	if wrapped := gjson.GetBytes(body, "error.metadata.raw").Str; wrapped != "" {
		return complaint([]byte(wrapped))
	}
	for _, field := range gjson.GetManyBytes(body, "error.message", "0.error.message", "error", "message", "detail") {
		if field.Type == gjson.String {
			return field.Str
		}
	}
	return string(body)
}

// interruption words an error event in a stream that began well.
func (p Endpoint) interruption(event []byte) *Error {
	status := int(gjson.GetBytes(event, "error.code").Int())
	switch gjson.GetBytes(event, "error.type").Str {
	case "rate_limit_error":
		status = http.StatusTooManyRequests
	case "overloaded_error":
		status = statusOverloaded
	}
	return p.refusal(cmp.Or(status, http.StatusInternalServerError), nil, complaint(event))
}

// failure words the error of a call, whose context ends when the caller's
// does or when patience runs out.
func (p Endpoint) failure(ctx, call context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if refused, ok := errors.AsType[*Error](err); ok {
		return refused
	}
	if call.Err() != nil {
		return p.unavailable("said nothing for " + p.Patience.String())
	}
	if transport, ok := errors.AsType[*url.Error](err); ok {
		return p.unavailable("cannot be reached (" + p.quote(transport.Err.Error()) + ")")
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return p.unavailable(brokeOff)
	}
	return p.unavailable("sent a broken reply (" + p.quote(err.Error()) + ")")
}

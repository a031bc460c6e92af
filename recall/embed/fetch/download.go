package fetch

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	maxDownload = 8 << 30
	maxListing  = 16 << 20
	reportEvery = 100 * time.Millisecond
)

// Report is told how many bytes have arrived. Total is 0 when it is unknown.
type Report func(what string, done, total int64)

// statusError is a server's refusal.
type statusError struct {
	host string
	code int
}

func (e *statusError) Error() string {
	return fmt.Sprintf("%s answered %d %s", e.host, e.code, http.StatusText(e.code))
}

// source is an address, with the bearer token that it may need.
type source struct{ url, token string }

// get requests the bytes from offset on and hands them to read. A server may
// ignore the offset; the response's status tells. The token is shown only after
// a refusal, so a public file neither reveals it nor fails because it has expired.
func (s source) get(ctx context.Context, offset int64, read func(*http.Response, io.Reader) error) error {
	err := source{url: s.url}.request(ctx, offset, read)
	if refusal, ok := errors.AsType[*statusError](err); ok && refusal.code < http.StatusInternalServerError && s.token != "" {
		return s.request(ctx, offset, read)
	}
	return err
}

func (s source) request(ctx context.Context, offset int64, read func(*http.Response, io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url, nil)
	if err != nil {
		return err
	}
	req.Header.Set("User-Agent", "somora")
	req.Header.Set("Accept-Encoding", "identity") // so that lengths and offsets count the file's own bytes
	if s.token != "" {
		req.Header.Set("Authorization", "Bearer "+s.token)
	}
	if offset > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	wait := patience()
	stalled := time.AfterFunc(wait, func() { cancel(fmt.Errorf("%s sent nothing for %s", req.URL.Host, wait)) })
	defer stalled.Stop()
	resp, err := (&http.Client{CheckRedirect: keepTokenHome}).Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusPartialContent {
		return &statusError{req.URL.Host, resp.StatusCode}
	}
	return read(resp, io.TeeReader(resp.Body, onWrite(func(int) { stalled.Reset(wait) })))
}

// keepTokenHome withholds the token from every server but the one that was asked.
// Go would show it to a subdomain, or to another port.
func keepTokenHome(req *http.Request, via []*http.Request) error {
	const maxRedirects = 10
	if first := via[0].URL; req.URL.Host != first.Host || req.URL.Scheme != first.Scheme {
		req.Header.Del("Authorization")
	}
	if len(via) >= maxRedirects {
		return errors.New("it redirects without end")
	}
	return nil
}

func (s source) decode(ctx context.Context, v any) error {
	return s.get(ctx, 0, func(resp *http.Response, body io.Reader) error {
		if err := json.NewDecoder(io.LimitReader(body, maxListing)).Decode(v); err != nil {
			return fmt.Errorf("read the answer of %s: %w", resp.Request.URL.Host, err)
		}
		return nil
	})
}

// save downloads to path, and resumes for as long as each try gets further. It
// returns the last response for the sake of its headers.
func (s source) save(ctx context.Context, path, what string, report Report) (last *http.Response, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	f, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	var done int64
	var reported time.Time
	for {
		before := done
		err := s.get(ctx, done, func(resp *http.Response, body io.Reader) error {
			if last = resp; resp.StatusCode == http.StatusOK {
				done = 0
			}
			total := int64(0)
			if resp.ContentLength > 0 {
				total = done + resp.ContentLength
			}
			count := onWrite(func(n int) {
				if done += int64(n); done == total || time.Since(reported) > reportEvery {
					reported = time.Now()
					report(what, done, total)
				}
			})
			if total <= maxDownload {
				if _, err := io.Copy(io.MultiWriter(io.NewOffsetWriter(f, done), count), io.LimitReader(body, maxDownload+1-done)); err != nil {
					return err
				}
			}
			if max(done, total) > maxDownload {
				return fmt.Errorf("it is larger than the limit of %d GiB", maxDownload>>30)
			}
			return nil
		})
		if err == nil || done <= before || ctx.Err() != nil {
			return last, err
		}
	}
}

type onWrite func(n int)

func (f onWrite) Write(p []byte) (int, error) {
	f(len(p))
	return len(p), nil
}

// verify compares the file's hash with want, which is in hexadecimal.
func verify(path string, h hash.Hash, want string) error {
	if _, err := readInto(h, path); err != nil {
		return err
	}
	if got := hex.EncodeToString(h.Sum(nil)); !strings.EqualFold(got, want) {
		return fmt.Errorf("%s arrived damaged or altered (its hash is %.12s…, not %.12s…)", filepath.Base(path), got, want)
	}
	return nil
}

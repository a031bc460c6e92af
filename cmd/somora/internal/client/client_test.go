package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/somora/somora/cmd/somora/internal/server"
)

func clientOf(t *testing.T, serve http.HandlerFunc) *Client {
	owner := httptest.NewServer(serve)
	t.Cleanup(owner.Close)
	return New(func(context.Context) (Endpoint, error) { return Endpoint{URL: owner.URL}, nil })
}

func TestACallIsRepeatedOnlyIfItCannotHaveActed(t *testing.T) {
	var calls atomic.Int32
	c := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		switch calls.Add(1) {
		case 1:
			server.Fail(w, server.ErrStopping)
			return
		case 2: // it dies before it has read the body
		default:
			_, _ = io.Copy(io.Discard, r.Body)
		}
		panic(http.ErrAbortHandler)
	})
	_, err := c.Undo(t.Context(), "run")
	if calls.Load() != 3 || err == nil || !strings.Contains(err.Error(), "stopped before it answered") {
		t.Errorf("%d calls ended with %v", calls.Load(), err)
	}
}

func TestStream(t *testing.T) {
	long := `"` + strings.Repeat("a", 1<<20) + `"`
	c := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "event: heartbeat\ndata: {}\n\nevent: chat\ndata: %s\n\nevent: error\ndata: {\"error\":\"no\"}\n\n", long)
	})
	stream, err := c.Stream(t.Context(), http.MethodGet, "/", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = stream.Close() }()
	if event, err := stream.Next(); err != nil || event.Name != "chat" || string(event.Data) != long {
		t.Errorf("got %q with %d bytes, %v", event.Name, len(event.Data), err)
	}
	if _, err := stream.Next(); err == nil || err.Error() != "no" {
		t.Errorf("the failure is %v", err)
	}
}

func TestPathKeepsNamesInTheirSegment(t *testing.T) {
	if got := Path("agents", "..", "a/b?c"); got != "/agents/%2E%2E/a%2Fb%3Fc" {
		t.Error(got)
	}
}

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t(r) }

func TestASlowOwnerIsWaitedForAndAFrozenOneIsNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		c := New(func(context.Context) (Endpoint, error) { return Endpoint{URL: "http://owner.invalid"}, nil })
		c.http.Transport = transport(func(r *http.Request) (*http.Response, error) {
			if r.URL.Path == "/healthz" && time.Since(began) < time.Hour {
				return httptest.NewRecorder().Result(), nil
			}
			<-r.Context().Done()
			return nil, r.Context().Err()
		})
		_, err := c.Status(t.Context())
		if took := time.Since(began); !errors.Is(err, ErrSilent) || took != time.Hour+probeTime {
			t.Errorf("after %s: %v", took, err)
		}
	})
}

package server

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func respond(t *testing.T, m mux, method, path, body string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), method, path, strings.NewReader(body))
	r.ContentLength = -1 // as a chunked body has
	m.ServeHTTP(w, r)
	return w
}

func TestJSONRoutes(t *testing.T) {
	m := newMux(t.Context())
	m.json("POST /later", withBody(func(_ *http.Request, body Undo) (any, error) { return accepted{body}, nil }))
	for body, want := range map[string]int{
		`{"run": "a"}`:                 http.StatusAccepted,
		`["a"]`:                        http.StatusBadRequest,
		strings.Repeat(" ", MaxBody+1): http.StatusRequestEntityTooLarge,
	} {
		if w := respond(t, m, http.MethodPost, "/later", body); w.Code != want {
			t.Errorf("%.20q gave %d %s", body, w.Code, w.Body)
		}
	}
}

func TestAStreamBeatsUntilTheServiceStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		life, stop := context.WithTimeout(t.Context(), heartbeat+time.Second)
		defer stop()
		m := newMux(life)
		m.stream("GET /refused", func(*http.Request, *events) error { return errorf(http.StatusNotFound, "no") })
		m.stream("GET /events", func(r *http.Request, out *events) error {
			err := errors.Join(out.open(), out.send("chat", "two\nlines"))
			<-r.Context().Done()
			return errors.Join(err, r.Context().Err())
		})
		if w := respond(t, m, http.MethodGet, "/refused", ""); w.Code != http.StatusNotFound {
			t.Errorf("a refusal gave %d", w.Code)
		}
		const want = "event: chat\ndata: \"two\\nlines\"\n\nevent: heartbeat\ndata: {}\n\nevent: error\ndata: {\"error\":\"somora is stopping; try again\",\"status\":503}\n\n"
		if got := respond(t, m, http.MethodGet, "/events", "").Body.String(); got != want {
			t.Errorf("got %q", got)
		}
	})
}

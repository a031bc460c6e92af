package server

import (
	"context"
	"net/http"
	"strings"
)

// MaxBody is far above any JSON request, and small enough to hold in memory.
const MaxBody = 4 << 20

// A mux takes the patterns of [http.ServeMux], such as "GET /agents/{agent}".
type mux struct {
	*http.ServeMux
	life context.Context
}

func newMux(life context.Context) mux {
	m := mux{http.NewServeMux(), life}
	m.HandleFunc("/", m.unknown)
	return m
}

// json adds a route that replies with its result; see also [accepted].
func (m mux) json(pattern string, serve func(*http.Request) (any, error)) {
	m.raw(pattern, MaxBody, func(w http.ResponseWriter, r *http.Request) {
		body, err := serve(r)
		if err != nil {
			Fail(w, err)
		} else if later, ok := body.(accepted); ok {
			reply(w, http.StatusAccepted, later.body)
		} else {
			reply(w, http.StatusOK, body)
		}
	})
}

// raw adds a route that reads a body of up to limit bytes and writes its own
// reply, with [reply] and [Fail] if it likes.
func (m mux) raw(pattern string, limit int64, serve http.HandlerFunc) {
	m.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > limit {
			Fail(w, &http.MaxBytesError{Limit: limit})
			return
		}
		// The go-ahead tells the client that from here on the request may have acted.
		if r.ProtoAtLeast(1, 1) && strings.EqualFold(r.Header.Get("Expect"), "100-continue") {
			w.WriteHeader(http.StatusContinue)
		}
		r.Body = http.MaxBytesReader(w, r.Body, limit)
		serve(w, r)
	})
}

// unknown answers in JSON where ServeMux would in plain text.
func (m mux) unknown(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := m.Handler(&http.Request{Method: method, Host: r.Host, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		Fail(w, errorf(http.StatusNotFound, "there is no route %s; docs/http.md lists them", r.URL.EscapedPath()))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	Fail(w, errorf(http.StatusMethodNotAllowed, "this route takes %s", strings.Join(allowed, " or ")))
}

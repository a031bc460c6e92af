// Package web is the web client: pages that the service renders from embedded
// files, and the [Door] through which a browser reaches them and the HTTP routes.
//
// The pages hold no logic of their own. They call the handler that the commands
// call, or read the parts behind it. They load nothing from the network, and
// run no script or style but the files in static/.
//
// A browser finds everything under one secret path. So a page is one segment
// and a query, such as "wiki?slug=a/b", and every address in a page is relative;
// "api/…" leads to the routes. Each view has a file here, a template in views/,
// and perhaps a script and a stylesheet of its name in static/.
package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/somora/somora/cmd/somora/internal/server"
)

type site struct {
	server.Parts
	api     http.Handler
	mux     *http.ServeMux
	hasWiki bool
}

// New returns api with the pages added under [Root]. It belongs behind [Door].
func New(parts server.Parts, api http.Handler, hasWiki bool) http.Handler {
	s := &site{parts, api, http.NewServeMux(), hasWiki}
	s.page("", func(*http.Request) (view, error) {
		return view{}, &server.Error{Status: http.StatusNotFound, Message: "there is no page at this address"}
	})
	s.handle("GET {$}", func(w http.ResponseWriter, _ *http.Request) error { return redirect(w, "wiki") })
	s.wikiRoutes()
	s.page("search", s.search)
	s.page("note", s.reader)
	s.page("reviews", s.reviews)
	s.page("traces", s.traces)
	s.page("status", s.status)
	s.fileRoutes()
	s.chatRoutes()
	s.agentRoutes()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, Root) {
			s.mux.ServeHTTP(w, r)
		} else {
			api.ServeHTTP(w, r)
		}
	})
}

// page adds a page. Its error is shown in the layout.
func (s *site) page(name string, serve func(*http.Request) (view, error)) {
	s.mux.HandleFunc("GET "+Root+name, func(w http.ResponseWriter, r *http.Request) {
		status := http.StatusOK
		v, err := serve(r)
		if err != nil {
			failure := server.Failure(err)
			status, v = failure.Status, view{Name: "error", Title: http.StatusText(failure.Status), Nav: v.Nav, Data: failure}
		}
		if v.Redirect != "" {
			_ = redirect(w, v.Redirect) // never fails
			return
		}
		for _, n := range s.Review.List(false) {
			v.OpenReviews += n.Open
		}
		render(w, status, v)
	})
}

// handle adds a route, such as "POST markdown", that writes its own reply. Its
// error is sent as the HTTP routes send theirs.
func (s *site) handle(pattern string, serve func(http.ResponseWriter, *http.Request) error) {
	method, name, _ := strings.Cut(pattern, " ")
	s.mux.HandleFunc(method+" "+Root+name, func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, server.MaxBody)
		if err := serve(w, r); err != nil {
			server.Fail(w, err)
		}
	})
}

// redirect keeps the address relative, which [http.Redirect] does not.
func redirect(w http.ResponseWriter, to string) error {
	w.Header().Set("Location", to)
	w.WriteHeader(http.StatusSeeOther)
	return nil
}

// get calls a route, such as "/status", on behalf of r. A refusal is a [*server.Error].
func get[T any](s *site, r *http.Request, path string) (reply T, err error) {
	call, err := http.NewRequestWithContext(r.Context(), http.MethodGet, path, http.NoBody)
	if err != nil {
		return reply, err
	}
	answer := &recorder{header: http.Header{}}
	s.api.ServeHTTP(answer, call)
	if status := cmp.Or(answer.status, http.StatusOK); status != http.StatusOK {
		failure := &server.Error{Status: status, Message: http.StatusText(status)}
		_ = json.Unmarshal(answer.Bytes(), failure) // the status stands in for a missing message
		return reply, failure
	}
	err = json.Unmarshal(answer.Bytes(), &reply)
	return reply, err
}

type recorder struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = status }

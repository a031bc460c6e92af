// Package server is somora's one HTTP handler. The commands, MCP and other
// programs all go through it, so each piece of logic exists once.
//
// Every route wants the bearer key, a loopback Host and no foreign Origin.
// Replies are JSON, and a failure is {"error": "cause and remedy"}. A 503
// promises that the request is safe to send again.
package server

import (
	"context"
	"net/http"

	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
)

// Owner is the process behind the handler.
type Owner interface {
	// Searchable waits until the index has caught up with the disk as it was
	// at the start. With vectors, a command's owner also readies the model.
	Searchable(ctx context.Context, vectors bool) error
	// CatchUp reads the vault again and waits for keywords and vectors.
	CatchUp(ctx context.Context, rebuild bool) error
	IndexStatus() recall.Status
	Status(context.Context) (Status, error)
	SetUp(language string) (created []string, err error)
	// Resolve finds an agent by its name in any case.
	Resolve(name string) (agent string, ok bool)
	Ask(context.Context, inbox.Job) (string, error)
	// Release begins to stop, and reports false if the owner is too busy to.
	Release() bool
}

// Options are what the handler serves.
type Options struct {
	Key, Version string
	Serving      bool
	Owner        Owner
	Vault        *vault.Vault
	Index        *recall.Index
	MCP          http.Handler
}

type server struct{ Options }

// New returns the handler.
func New(opts Options) http.Handler {
	s := &server{opts}
	mux := http.NewServeMux()
	for _, r := range []struct {
		method, path string
		serve        route
	}{
		{http.MethodGet, "/health", s.health},
		{http.MethodGet, "/status", s.status},
		{http.MethodGet, "/agents/{agent}/memory/search", s.search},
		{http.MethodPost, "/agents/{agent}/memory/recall-preview", s.recallPreview},
		{http.MethodGet, "/agents/{agent}/memory/get", s.get},
		{http.MethodGet, "/agents/{agent}/memory/list", s.list},
		{http.MethodGet, "/agents/{agent}/memory/backlinks", s.backlinks},
		{http.MethodPost, "/chat/send-sync", s.send},
		{http.MethodPost, "/index", s.index},
		{http.MethodGet, "/history", s.history},
		{http.MethodPost, "/undo", s.undo},
		{http.MethodPost, "/init", s.init},
		{http.MethodPost, "/release", s.release},
	} {
		mux.HandleFunc(r.path, func(w http.ResponseWriter, req *http.Request) {
			if req.Method != r.method {
				w.Header().Set("Allow", r.method)
				fail(w, errorf(http.StatusMethodNotAllowed, "this route takes %s", r.method))
				return
			}
			r.serve.ServeHTTP(w, req)
		})
	}
	mux.Handle("/mcp", opts.MCP)
	mux.Handle("/", route(func(r *http.Request) (any, error) {
		return nil, errorf(http.StatusNotFound, "there is no route %s; docs/http.md lists them", r.URL.EscapedPath())
	}))
	return guard(opts.Key, mux)
}

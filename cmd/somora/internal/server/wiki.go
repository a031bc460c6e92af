package server

import (
	"encoding/json"
	"net/http"
	"path/filepath"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki"
)

func (s *server) wikiRoutes(m mux) {
	m.json("GET /wiki/status", func(*http.Request) (any, error) {
		if !s.WikiEnabled {
			return WikiStatus{}, nil
		}
		return WikiStatus{true, s.Vault.Abs(s.Vault.WikiDir())}, nil
	})
	m.json("GET /wiki/tree", s.withWiki(func(w *wiki.Snapshot, _ *http.Request) (any, error) { return w.Tree(), nil }))
	m.json("GET /wiki/page", s.withWiki(s.wikiPage))
	m.json("GET /wiki/graph", s.withWiki(s.wikiGraph))
	m.json("POST /wiki/refresh", s.withWiki(func(*wiki.Snapshot, *http.Request) (any, error) {
		defer s.Changes.Notify()
		return Done{true}, s.Wiki.Refresh()
	}))
}

// WikiStatus says whether there is a wiki, and where.
type WikiStatus struct {
	Enabled bool   `json:"enabled"`
	Root    string `json:"root,omitempty"`
}

// WikiPage is a page with its links in both directions.
type WikiPage struct {
	*wiki.Page
	Markdown    string         `json:"body"`
	Frontmatter map[string]any `json:"frontmatter"`
	Links       []wiki.Link    `json:"links"`
	Backlinks   []*wiki.Page   `json:"backlinks"`
	Sources     []wiki.Trace   `json:"sources"`
}

func (s *server) withWiki(serve func(*wiki.Snapshot, *http.Request) (any, error)) func(*http.Request) (any, error) {
	return func(r *http.Request) (any, error) {
		if !s.WikiEnabled {
			return nil, errorf(http.StatusNotFound, "the wiki is off; set `wiki: {enabled: true}` in config.yaml")
		}
		snapshot, err := s.Wiki.Snapshot()
		if err != nil {
			return nil, err
		}
		return serve(snapshot, r)
	}
}

// FindPage is [wiki.Snapshot.Page] with the status that a missing page has. A
// symbolic link that leads out of the wiki counts as missing.
func (p Parts) FindPage(w *wiki.Snapshot, slug string) (*wiki.Page, error) {
	page, err := w.Page(slug)
	if err != nil {
		return nil, errorf(http.StatusNotFound, "%v", err)
	}
	root, rootErr := filepath.EvalSymlinks(p.Vault.Abs(p.Vault.WikiDir()))
	file, fileErr := filepath.EvalSymlinks(p.Vault.Abs(page.Path))
	if rootErr != nil || fileErr != nil || !vault.Holds(root, file) {
		return nil, errorf(http.StatusNotFound, "%s is not a file inside the wiki; open it in Obsidian", page.Path)
	}
	return page, nil
}

func (s *server) wikiPage(w *wiki.Snapshot, r *http.Request) (any, error) {
	page, err := s.FindPage(w, r.FormValue("slug"))
	if err != nil {
		return nil, err
	}
	properties := map[string]any{}
	for name, value := range page.Note.Props {
		if _, err := json.Marshal(value); err != nil { // YAML has .nan and .inf, and JSON does not
			value = page.Note.Strings(name)
		}
		properties[name] = value
	}
	return WikiPage{page, page.Body(), properties, w.Links(page), orEmpty(w.SureBacklinks(page)), orEmpty(page.Traces())}, nil
}

func (s *server) wikiGraph(w *wiki.Snapshot, r *http.Request) (_ any, err error) {
	var around *wiki.Page
	switch scope, slug := r.FormValue("scope"), r.FormValue("slug"); {
	case scope == "local" || scope == "" && slug != "":
		if around, err = s.FindPage(w, slug); err != nil {
			return nil, err
		}
	case scope != "global" && scope != "":
		return nil, errorf(http.StatusBadRequest, "the scope must be local or global, not %q", scope)
	}
	graph := w.Graph(around, 0)
	graph.Nodes, graph.Edges = orEmpty(graph.Nodes), orEmpty(graph.Edges)
	return graph, nil
}

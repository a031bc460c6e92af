package web

import (
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"mime"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/web/markdown"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki"
)

func (s *site) fileRoutes() {
	s.handle("GET file", s.file)
	s.handle("POST markdown", func(w http.ResponseWriter, r *http.Request) error {
		var body struct{ Text, From string }
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			return &server.Error{Status: http.StatusBadRequest, Message: "this text cannot be shown: " + err.Error()}
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, s.markdown(body.Text, body.From))
		return nil
	})
}

// files is the vault at one moment, as links see it.
type files struct {
	*site
	snapshot *wiki.Snapshot // nil while the vault is away
}

func (s *site) files() files {
	snapshot, _ := s.Wiki.Snapshot() // without one, every link is shown as broken
	return files{s, snapshot}
}

// markdown renders anyone's text. Its links count from the note at from, which may be empty.
func (s *site) markdown(text, from string) template.HTML { return markdown.Text(s.files(), from, text) }

func (f files) Resolve(target, from string) (string, bool) {
	if f.snapshot == nil {
		return "", false
	}
	return f.snapshot.Resolve(target, &wiki.Page{Path: from})
}

func (f files) Rivals(target, file string) (rivals []string) {
	if page := f.pageAt(file); page != nil {
		for _, rival := range f.snapshot.Rivals(target, page) {
			rivals = append(rivals, rival.Path)
		}
	}
	return rivals
}

func (f files) Href(file string) string {
	if page := f.pageAt(file); page != nil {
		return href("wiki", "slug", page.Slug)
	}
	if vault.IsMarkdown(file) || f.Vault.Classify(file).Zone == vault.Session {
		return href("note", "path", file)
	}
	return href("file", "path", file)
}

func (f files) pageAt(file string) *wiki.Page {
	if f.snapshot == nil || !f.hasWiki {
		return nil
	}
	return f.snapshot.PageAt(file)
}

func (f files) Read(file string) ([]byte, error) {
	opened, err := f.Vault.Open(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }() // it only read
	return io.ReadAll(io.LimitReader(opened, vault.MaxEditSize))
}

// listed returns a file that a listing has shown, so that no request names a
// hidden file or one outside the vault.
func (f files) listed(name string) (string, error) {
	if file, ok := f.Resolve("/"+name, ""); ok && file != "" && f.Vault.Classify(file).Zone != vault.Hidden {
		return file, nil
	}
	return "", &server.Error{Status: http.StatusNotFound, Message: fmt.Sprintf("the vault has no file %q; it may have been moved, so try a search", name)}
}

// file serves a picture, and offers any other file for download.
func (s *site) file(w http.ResponseWriter, r *http.Request) error {
	name, err := s.files().listed(r.FormValue("path"))
	if err != nil {
		return err
	}
	opened, err := s.Vault.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = opened.Close() }() // it only read
	if !markdown.IsPicture(name) {
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(name)}))
	}
	http.ServeContent(w, r, strings.ToLower(name), time.Time{}, opened)
	return nil
}

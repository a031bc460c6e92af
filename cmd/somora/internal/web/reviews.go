package web

import (
	"html/template"
	"net/http"
	"slices"

	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/web/markdown"
	"github.com/somora/somora/inbox/review"
)

type reviewsView struct {
	All   bool
	Notes []review.Note

	Note     *review.Note
	Obsidian template.URL
	files    files
}

// Markdown renders a part of the note.
func (v reviewsView) Markdown(text string) template.HTML {
	return markdown.Text(v.files, v.Note.Path, text)
}

func (s *site) reviews(r *http.Request) (view, error) {
	data := &reviewsView{All: r.FormValue("all") == "1", files: s.files()}
	v := view{Name: "reviews", Nav: "reviews", Title: "Reviews", Data: data}
	if id := r.FormValue("id"); id != "" {
		n, err := get[review.Note](s, r, client.Path("reviews", id))
		v.Title, data.Note, data.Obsidian = n.Series.Name, &n, data.files.obsidian(n.Path)
		return v, err
	}
	list, err := get[server.Reviews](s, r, href("/reviews", "all", r.FormValue("all")))
	slices.Reverse(list.Notes)
	data.Notes = list.Notes
	return v, err
}

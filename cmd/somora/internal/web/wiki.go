package web

import (
	"cmp"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/somora/somora/cmd/somora/internal/web/markdown"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki"
)

// How much of a long list a page shows.
const (
	pagesShown     = 100 // of one folder, until all are asked for
	backlinksShown = 100
	versionsShown  = 50
)

func (s *site) wikiRoutes() {
	s.page("wiki", s.wiki)
	s.mux.HandleFunc("POST "+LinkPath, func(http.ResponseWriter, *http.Request) { go s.warm() })
	s.handle("GET folder", func(w http.ResponseWriter, r *http.Request) error {
		snapshot, err := s.Wiki.Snapshot()
		if err != nil {
			return err
		}
		var b strings.Builder
		if folder := findFolder(snapshot.Tree(), r.FormValue("path")); folder != nil {
			writeFolder(&b, folder, r.FormValue("slug"), len(folder.Pages))
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, b.String())
		return nil
	})
}

// warm reads the wiki while a browser starts, which a service that nobody looks
// at never needs to. A failure is left for the first page to report.
func (s *site) warm() {
	if snapshot := s.files().snapshot; snapshot != nil && s.hasWiki {
		snapshot.Graph(nil, 1)
	}
}

type wikiView struct {
	Off     bool
	Dir     string
	Count   int
	Tree    template.HTML
	Folders []wiki.Folder // of the overview
	Central []wiki.Node   // likewise

	Page          *wiki.Page
	Tab           string
	Note          noteView
	Backlinks     []*wiki.Page
	MoreBacklinks int
	Broken        []string
	Ambiguous     []string
	Facts         []fact
	Versions      []version
}

// A fact is a line of a page, with where it was said.
type fact struct {
	Line         int
	Text, Source template.HTML
}

type version struct {
	vault.Change
	Diff template.HTML
}

func (s *site) wiki(r *http.Request) (view, error) {
	data := &wikiView{Off: !s.hasWiki, Dir: s.Vault.WikiDir(), Tab: r.FormValue("tab")}
	v := view{Name: "wiki", Nav: "wiki", Title: "Wiki", Data: data}
	snapshot, err := s.Wiki.Snapshot()
	if err != nil || data.Off {
		return v, err
	}
	data.Count = len(snapshot.Pages)
	tree, current := snapshot.Tree(), ""
	if slug := r.FormValue("slug"); slug == "" {
		data.overview(snapshot, tree)
	} else {
		if data.Page, err = s.FindPage(snapshot, slug); err != nil {
			return v, err
		}
		v.Title, current = data.Page.Title, data.Page.Slug
		err = data.read(files{s, snapshot})
	}
	var b strings.Builder
	writeFolder(&b, tree, current, pagesShown)
	data.Tree = template.HTML(b.String())
	return v, err
}

func (v *wikiView) overview(snapshot *wiki.Snapshot, tree *wiki.Tree) {
	for _, top := range tree.Folders {
		folder := snapshot.Folder(top.Path)
		folder.Path, folder.Pages = top.Path, top.Count
		v.Folders = append(v.Folders, folder)
	}
	v.Central = snapshot.Graph(nil, 8).Nodes
	slices.SortStableFunc(v.Central, func(a, b wiki.Node) int { return cmp.Compare(b.Degree, a.Degree) })
}

func (v *wikiView) read(f files) error {
	page := v.Page
	v.Note = f.note(page.Path, page.Title, page.Source, page.Note)
	backlinks := f.snapshot.SureBacklinks(page)
	v.Backlinks = backlinks[:min(len(backlinks), backlinksShown)]
	v.MoreBacklinks = len(backlinks) - len(v.Backlinks)
	for _, link := range f.snapshot.Links(page) {
		if link.File == "" {
			v.Broken = append(v.Broken, link.Target)
		} else if link.Ambiguous {
			v.Ambiguous = append(v.Ambiguous, link.Target)
		}
	}
	slices.Sort(v.Broken)
	slices.Sort(v.Ambiguous)
	v.Broken, v.Ambiguous = slices.Compact(v.Broken), slices.Compact(v.Ambiguous)

	switch v.Tab {
	case "sources":
		for _, trace := range page.Traces() {
			v.Facts = append(v.Facts, fact{trace.Line, markdown.Text(f, page.Path, trace.Text), markdown.Text(f, page.Path, trace.Source)})
		}
	case "history":
		changes, err := f.Vault.Versions(page.Path)
		for _, change := range changes[:min(len(changes), versionsShown)] {
			v.Versions = append(v.Versions, version{change, markdown.Diff(vault.Diff(change.Before, change.After))})
		}
		return err
	default:
		v.Tab = ""
	}
	return nil
}

func findFolder(tree *wiki.Tree, path string) *wiki.Tree {
	if tree.Path == path {
		return tree
	}
	for _, folder := range tree.Folders {
		if vault.Within(path, folder.Path) {
			return findFolder(folder, path)
		}
	}
	return nil
}

// writeFolder lists a folder, with up to limit pages around the current one.
// Only the folders above that page are filled; the script fetches the others.
// A template would take ten times as long over thousands of pages.
func writeFolder(b *strings.Builder, tree *wiki.Tree, current string, limit int) {
	escape := template.HTMLEscapeString
	fmt.Fprintf(b, `<ul data-folder="%s">`, escape(tree.Path))
	for _, folder := range tree.Folders {
		open := ""
		if vault.Within(current, folder.Path) {
			open = " open"
		}
		fmt.Fprintf(b, `<li><details id="folder:%s"%s><summary><span>%s</span><small>%d</small></summary>`, escape(folder.Path), open, escape(folder.Name), folder.Count)
		if open != "" || tree.Count <= pagesShown {
			writeFolder(b, folder, current, pagesShown)
		} else {
			fmt.Fprintf(b, `<ul data-folder="%s" data-unread></ul>`, escape(folder.Path))
		}
		b.WriteString("</details></li>")
	}
	at := slices.IndexFunc(tree.Pages, func(p *wiki.Page) bool { return p.Slug == current })
	first := max(0, min(at-limit/2, len(tree.Pages)-limit))
	for _, page := range tree.Pages[first:min(first+limit, len(tree.Pages))] {
		mark := ""
		if page.Slug == current {
			mark = ` aria-current="page"`
		}
		fmt.Fprintf(b, `<li><a id="page:%s" href="%s"%s>%s</a></li>`, escape(page.Slug), escape(href("wiki", "slug", page.Slug)), mark, escape(page.Title))
	}
	if len(tree.Pages) > limit {
		fmt.Fprintf(b, `<li><button class="quiet" type="button">Show all %s</button></li>`, number(len(tree.Pages)))
	}
	b.WriteString("</ul>")
}

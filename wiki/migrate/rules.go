package migrate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki"
)

// What may be done to a page. Relink is for the notes outside the wiki.
const (
	Move    = "move"
	Fold    = "fold"
	Unite   = "unite"
	Relink  = "relink"
	Keep    = "keep"
	Unclear = "unclear"
)

var isoDate = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])`) })

func dateOf(p *wiki.Page) string { return isoDate().FindString(p.Name()) }

// pagesOf returns the pages that a migration looks at.
func pagesOf(s *wiki.Snapshot) []*wiki.Page {
	return slices.DeleteFunc(slices.Clone(s.Pages), func(p *wiki.Page) bool {
		slug := "/" + strings.ToLower(p.Slug)
		return strings.HasPrefix(slug, "/attachments/") || strings.Contains(slug, "/_")
	})
}

// rules propose a place for a page from names alone.
type rules struct {
	s         *wiki.Snapshot
	described map[string]bool   // folders, in lower case
	proposals map[string]string // by folder
	types     map[string]string // the template's folder for a type of page
	projects  map[string]*wiki.Page
}

func newRules(s *wiki.Snapshot) *rules {
	r := &rules{s, map[string]bool{}, map[string]string{}, map[string]string{}, map[string]*wiki.Page{}}
	folders := s.Folders()
	for _, f := range folders {
		r.described[strings.ToLower(f.Path)] = f.Purpose != ""
	}
	for _, f := range folders {
		r.proposals[f.Path] = r.propose(f.Path)
	}
	for _, t := range s.Wording.Folders {
		if t.Type != "" {
			r.types[t.Type] = t.Path
		}
	}
	for _, p := range s.Pages {
		if r.inProjects(p.Folder()) && dateOf(p) == "" {
			r.projects[wiki.Slug(p.Name())] = p
		}
	}
	return r
}

func (r *rules) isHome(folder string) bool { return r.described[strings.ToLower(folder)] }

func (r *rules) inProjects(folder string) bool {
	top, _, _ := strings.Cut(folder, "/")
	t, _ := r.s.Wording.Template(top)
	return t.Type != "" && t.Type == r.s.Wording.Types[1]
}

// propose returns the folder for the pages of an undescribed one, or "".
func (r *rules) propose(folder string) string {
	parts := strings.Split(folder, "/")
	home, known := r.s.Wording.Proposal(parts[0])
	root, _, _ := strings.Cut(home, "/")
	if known && len(parts) > 1 {
		// "accounts" means one thing under finances and another under infrastructure.
		if t, ok := r.s.Wording.Template(root + "/" + wiki.Slug(parts[1])); ok {
			return t.Path
		}
		if inner, ok := r.s.Wording.Proposal(parts[1]); ok && vault.Within(inner, root) {
			return inner
		}
	}
	for above := vault.Parent(folder); above != ""; above = vault.Parent(above) {
		if r.isHome(above) {
			return above
		}
	}
	return home
}

// verdict is what the rules alone make of a page. They never fold one.
func (r *rules) verdict(p *wiki.Page) verdict {
	v := verdict{Page: p.Slug, Hash: p.Hash(), Action: Keep, ByRule: true}
	if r.isHome(p.Folder()) {
		return v
	}
	if v.Action, v.Target = Move, cmp.Or(r.proposals[p.Folder()], r.types[strings.ToLower(p.Type)]); v.Target == "" {
		v.Action = Unclear
	}
	return v
}

// isReport reports whether a page is named for a day and stands outside the projects.
func (r *rules) isReport(p *wiki.Page) bool { return dateOf(p) != "" && !r.inProjects(p.Folder()) }

// project returns the project with the longest name that is part of the page's path, or nil.
func (r *rules) project(p *wiki.Page) (found *wiki.Page) {
	parts, longest := strings.Split(wiki.Slug(p.Slug), "-"), 0
	for from := range parts {
		for to := from + 1; to <= len(parts); to++ {
			if name := strings.Join(parts[from:to], "-"); len(name) > longest && r.projects[name] != nil && r.projects[name] != p {
				found, longest = r.projects[name], len(name)
			}
		}
	}
	return found
}

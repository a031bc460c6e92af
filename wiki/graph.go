package wiki

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

// MaxGraphNodes is how many pages a graph shows: the best connected.
const MaxGraphNodes = 400

// A Link is a link on a page, resolved.
type Link struct {
	Target string `json:"target"` // as written
	Anchor string `json:"anchor,omitempty"`
	Line   int    `json:"line"`
	Embed  bool   `json:"embed,omitempty"`
	File   string `json:"file,omitempty"` // in the vault; empty if the link is dead
	Slug   string `json:"slug,omitempty"` // if the file is a page
	// Ambiguous says that the target fits several pages. File is then only the
	// one that Obsidian would open, and the link is no edge.
	Ambiguous bool `json:"ambiguous,omitempty"`
}

type graph struct {
	links map[*Page][]Link
	edges       // of all links
	sure  edges // of those that are not ambiguous
}

type edges struct{ out, in map[*Page][]*Page }

func newEdges(pages int) edges {
	return edges{make(map[*Page][]*Page, pages), make(map[*Page][]*Page, pages)}
}

// add takes the links of one page after another.
func (e edges) add(from, to *Page) {
	if in := e.in[to]; to != nil && to != from && (len(in) == 0 || in[len(in)-1] != from) {
		e.out[from], e.in[to] = append(e.out[from], to), append(in, from)
	}
}

func (s *Snapshot) resolveAll() *graph {
	all := make([][]Link, len(s.Pages))
	parallel(len(s.Pages), func(i int) { all[i] = s.Links(s.Pages[i]) })
	g := &graph{make(map[*Page][]Link, len(all)), newEdges(len(all)), newEdges(len(all))}
	for i, from := range s.Pages {
		g.links[from] = all[i]
		for _, link := range all[i] {
			if g.add(from, s.byPath[link.File]); !link.Ambiguous {
				g.sure.add(from, s.byPath[link.File])
			}
		}
	}
	return g
}

// Rivals returns the other pages that a link's target, which has led to a page,
// fits as well.
func (s *Snapshot) Rivals(target string, to *Page) []*Page {
	twins := s.byKey[to.key]
	if len(twins) < 2 {
		return nil
	}
	ending := "/" + note.Fold(strings.TrimSuffix(strings.TrimSpace(target), ".md"))
	if ending == "/"+note.Fold(to.Slug) || ending == "/"+note.Fold(s.Dir+"/"+to.Slug) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(twins), func(p *Page) bool { return p == to || !strings.HasSuffix("/"+note.Fold(p.Slug), ending) })
}

// Links returns the links of a page in order, those in `related` included.
func (s *Snapshot) Links(p *Page) []Link {
	list := make([]Link, len(p.refs))
	for i, ref := range p.refs {
		list[i] = Link{Target: ref.Target, Anchor: ref.Anchor, Line: ref.Line, Embed: ref.Embed}
		list[i].File, _ = s.resolver.Follow(ref, p.Path, s.Dir)
		if to := s.byPath[list[i].File]; to != nil {
			relative := ref.Form == links.Markdown && to.Path == path.Join(path.Dir(p.Path), ref.Target)
			list[i].Slug, list[i].Ambiguous = to.Slug, !relative && len(s.Rivals(ref.Target, to)) > 0
		}
	}
	return list
}

// Backlinks returns the pages that link to p, sorted by slug.
func (s *Snapshot) Backlinks(p *Page) []*Page { return slices.Clone(s.graph().in[s.byPath[p.Path]]) }

// SureBacklinks is [Snapshot.Backlinks] without the ambiguous links.
func (s *Snapshot) SureBacklinks(p *Page) []*Page {
	return slices.Clone(s.graph().sure.in[s.byPath[p.Path]])
}

// A Graph is some pages and the links among them.
type Graph struct {
	Nodes   []Node `json:"nodes"`
	Edges   []Edge `json:"edges"`
	Omitted int    `json:"omitted,omitempty"` // pages beyond the limit
}

// A Node is a page with its number of links, in and out, in the whole wiki.
type Node struct {
	*Page
	Degree int `json:"degree"`
}

// An Edge is a link between two slugs.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Graph returns a page with its neighbours, or the whole wiki if around is nil.
// A limit of 0 means [MaxGraphNodes].
func (s *Snapshot) Graph(around *Page, limit int) Graph {
	g, pages := s.graph().sure, slices.Clone(s.Pages)
	degree := func(p *Page) int { return len(g.in[p]) + len(g.out[p]) }
	if around != nil {
		if around = s.byPath[around.Path]; around == nil {
			return Graph{Nodes: []Node{}, Edges: []Edge{}}
		}
		pages = slices.Concat(g.out[around], g.in[around])
	}
	slices.SortFunc(pages, func(a, b *Page) int { return cmp.Or(degree(b)-degree(a), cmp.Compare(a.Path, b.Path)) })
	if pages = slices.Compact(pages); around != nil {
		pages = slices.Insert(pages, 0, around)
	}
	shown := pages[:min(len(pages), cmp.Or(max(limit, 0), MaxGraphNodes))]
	result, kept := Graph{Nodes: []Node{}, Edges: []Edge{}, Omitted: len(pages) - len(shown)}, map[*Page]bool{}
	for _, p := range shown {
		result.Nodes, kept[p] = append(result.Nodes, Node{p, degree(p)}), true
	}
	for _, p := range shown {
		for _, to := range g.out[p] {
			if kept[to] {
				result.Edges = append(result.Edges, Edge{p.Slug, to.Slug})
			}
		}
	}
	return result
}

// A Tree is a folder with all that is in it.
type Tree struct {
	Name    string  `json:"name"`
	Path    string  `json:"path"`
	Count   int     `json:"count"` // of pages, also in subfolders
	Folders []*Tree `json:"folders,omitempty"`
	Pages   []*Page `json:"pages,omitempty"`
}

// Tree returns the folders that hold pages.
func (s *Snapshot) Tree() *Tree {
	trees := map[string]*Tree{"": {Name: path.Base(s.Dir)}}
	var treeOf func(folder string) *Tree
	treeOf = func(folder string) *Tree {
		if trees[folder] == nil {
			parent := treeOf(vault.Parent(folder))
			trees[folder] = &Tree{Name: path.Base(folder), Path: folder}
			parent.Folders = append(parent.Folders, trees[folder])
		}
		return trees[folder]
	}
	for _, p := range s.Pages {
		t := treeOf(p.Folder())
		t.Pages = append(t.Pages, p)
		for folder := p.Folder(); folder != ""; folder = vault.Parent(folder) {
			trees[folder].Count++
		}
	}
	trees[""].Count = len(s.Pages)
	return trees[""]
}

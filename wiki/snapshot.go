package wiki

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
)

// A Snapshot is the wiki at one moment. It never changes, and is safe for
// concurrent use.
type Snapshot struct {
	Dir        string // the wiki's path in the vault
	Wording    *Wording
	Pages      []*Page // sorted by slug
	Structure  Structure
	Unreadable []string // vault paths of wiki notes that could not be read

	vault    *vault.Vault
	options  Options
	resolver *links.Resolver
	memo     *linkMemo
	files    []string         // of the whole vault, in no order
	folders  []string         // slugs of the wiki's folders
	parsed   map[string]*Page // also the index, logs and archive
	byPath   map[string]*Page
	byKey    map[string][]*Page
	graph    func() *graph
	named    func() map[string][]*Page
	tree     func() []Folder
	public   func() *Snapshot
	remote   bool // private pages are left out
}

func (w *Wiki) newSnapshot(files, unreadable []string) *Snapshot {
	slices.Sort(unreadable)
	s := &Snapshot{
		Dir: w.dir, Unreadable: unreadable, vault: w.vault, options: w.options, resolver: w.resolver,
		memo: &w.memo, files: files, parsed: maps.Clone(w.parsed),
	}
	if s.Wording = WordingFor(w.options.Language); w.options.Language == "" {
		s.Wording = WordingFor(DetectLanguage(w.vault.Abs(w.dir)))
	}
	for file, page := range s.parsed {
		if IsPage(file[len(w.dir)+1:]) && !w.vault.Classify(file).Conflict {
			s.Pages = append(s.Pages, page)
		}
	}
	slices.SortFunc(s.Pages, func(a, b *Page) int { return cmp.Or(cmp.Compare(a.Slug, b.Slug), cmp.Compare(a.Path, b.Path)) })
	for folder := range w.folders {
		s.folders = append(s.folders, folder[len(w.dir)+1:])
	}
	s.Structure = s.readStructure()
	s.index()
	return s
}

func (s *Snapshot) index() {
	s.byPath, s.byKey = make(map[string]*Page, len(s.Pages)), make(map[string][]*Page, len(s.Pages))
	for _, p := range s.Pages {
		s.byPath[p.Path], s.byKey[p.key] = p, append(s.byKey[p.key], p)
	}
	s.graph, s.named, s.tree = sync.OnceValue(s.resolveAll), sync.OnceValue(s.byAnyName), sync.OnceValue(s.allFolders)
	s.public = sync.OnceValue(func() *Snapshot {
		public := *s
		public.remote, public.Pages = true, slices.DeleteFunc(slices.Clone(s.Pages), func(p *Page) bool { return p.Private })
		public.index()
		return &public
	})
}

// Public returns the view for a remote model: no private page or folder is in it.
func (s *Snapshot) Public() *Snapshot {
	if s.remote {
		return s
	}
	return s.public()
}

// For returns the view for a model that is local, or is not.
func (s *Snapshot) For(local bool) *Snapshot {
	if local {
		return s
	}
	return s.Public()
}

// Page returns the page with a slug, in any letter case and also written as a
// link or with ".md"; or else the only page with that bare name. Only pages that
// a listing has shown are found, so no slug reaches outside the wiki.
func (s *Snapshot) Page(slug string) (*Page, error) {
	name := cleanSlug(slug)
	for _, try := range []string{name, strings.TrimPrefix(name, s.Dir+"/"), strings.TrimPrefix(name, "wiki/")} {
		if file, _ := s.resolver.Resolve("/"+s.Dir+"/"+try+".md", ""); s.byPath[file] != nil {
			return s.byPath[file], nil
		}
	}
	if twins := s.Twins(name); len(twins) == 1 && !strings.Contains(name, "/") {
		return twins[0], nil
	}
	return nil, fmt.Errorf("%w: %q", ErrNoPage, slug)
}

// Twins returns the pages in any folder whose name is this one, however spelled.
func (s *Snapshot) Twins(name string) []*Page {
	return slices.Clone(s.byKey[Slug(path.Base(cleanSlug(name)))])
}

// TwinGroups returns each set of pages that share a name.
func (s *Snapshot) TwinGroups() (groups [][]*Page) {
	for _, p := range s.Pages {
		if twins := s.byKey[p.key]; len(twins) > 1 && twins[0] == p {
			groups = append(groups, slices.Clone(twins))
		}
	}
	return groups
}

// Entity returns the page whose name this one extends, as "acme-reserves" does
// "acme", or nil. The longest wins.
func (s *Snapshot) Entity(name string) *Page {
	key := Slug(path.Base(cleanSlug(name)))
	for i := len(key) - 1; i >= 3; i-- {
		if pages := s.byKey[key[:i]]; len(pages) > 0 && (key[i] == '-' || key[i] >= 0xe3 && i >= 6) { // CJK has no hyphens
			return pages[0]
		}
	}
	return nil
}

// Link returns a wikilink to a page that holds from anywhere in the vault: by
// its slug, or by its whole path if the slug could mean another file.
func (s *Snapshot) Link(p *Page) string {
	short := p.Path[len(s.Dir)+1:]
	if file, _ := s.resolver.Resolve(short, ""); file == p.Path && s.resolver.Rivals(short) == 1 {
		return links.Wikilink(short, "")
	}
	return links.Wikilink(p.Path, "")
}

// Resolve returns the vault path that a link's target means on a page.
func (s *Snapshot) Resolve(target string, from *Page) (file string, ok bool) {
	return s.resolver.Resolve(target, from.Path)
}

// PageAt returns the page at a vault path, or nil.
func (s *Snapshot) PageAt(file string) *Page { return s.byPath[file] }

func (s *Snapshot) today() string { return s.options.Now().Format("2006-01-02") }

// namesakes returns the files outside the wiki that a name would match, sorted.
// Memory notes do not count: they are about to become pages.
func (s *Snapshot) namesakes(matches func(name string) bool) (files []string) {
	for _, file := range s.files {
		if vault.IsMarkdown(file) && !vault.Within(file, s.Dir) && matches(cleanSlug(path.Base(file))) &&
			s.vault.Classify(file).Zone != vault.Memory {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return files
}

// ownFile returns the path for a file that somora names itself. It is usual,
// unless that is new and could take over the links to one of the user's notes.
func (s *Snapshot) ownFile(usual, other string) string {
	for _, slug := range []string{other, usual} {
		if file, ok := s.resolver.Resolve("/"+s.Dir+"/"+slug+".md", ""); ok {
			return file
		}
	}
	if s.resolver.Rivals(path.Base(usual)+".md") > 0 {
		usual = other
	}
	return s.Dir + "/" + usual + ".md"
}

package wiki

import (
	"maps"
	"slices"
)

// With returns the wiki as it would be if some pages, named by their vault
// paths, held other bytes. It lets a plan build on edits that are not made yet.
func (s *Snapshot) With(contents map[string][]byte) *Snapshot {
	if len(contents) == 0 {
		return s
	}
	next := *s
	next.parsed, next.Pages = maps.Clone(s.parsed), slices.Clone(s.Pages)
	for i, p := range next.Pages {
		if src, ok := contents[p.Path]; ok {
			next.Pages[i] = parsePage(s.Dir, p.Path, src, s.options.Private)
			next.parsed[p.Path] = next.Pages[i]
		}
	}
	next.index()
	return &next
}

// Amend is [Snapshot.PreviewMerge] for a page that holds src by now.
func (s *Snapshot) Amend(p *Page, src []byte, c Change) ([]byte, error) {
	return s.change(p.Slug, src, c)
}

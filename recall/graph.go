package recall

import (
	"maps"
	"slices"
	"sync"

	"github.com/somora/somora/vault/links"
)

// A graph finds files by their names and by their links. Each part is built
// when it is first needed, and from then on follows the changes.
type graph struct {
	mu       sync.Mutex // among readers of the tables; a writer is alone
	resolver *links.Resolver
	since    map[string]bool    // the files that have come or gone since it was last used
	mentions map[string][]*file // by the [links.Stem] of their links
}

// came notes that a file is there now, or is not.
func (g *graph) came(path string, there bool) {
	if g.resolver != nil {
		g.since[path] = there
	}
}

// relink notes that a file's links are no longer those that it had.
func (g *graph) relink(f *file, had, has []string) {
	if g.mentions == nil || slices.Equal(had, has) {
		return
	}
	for _, target := range had {
		stem := links.Stem(target)
		if g.mentions[stem] = slices.DeleteFunc(g.mentions[stem], func(other *file) bool { return other == f }); len(g.mentions[stem]) == 0 {
			delete(g.mentions, stem)
		}
	}
	for _, target := range has {
		stem := links.Stem(target)
		if known := g.mentions[stem]; len(known) == 0 || known[len(known)-1] != f {
			g.mentions[stem] = append(known, f)
		}
	}
}

// resolver knows the indexed files.
func (t *tables) resolver() *links.Resolver {
	g := t.graph
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.resolver == nil {
		g.resolver = links.NewResolver(slices.Collect(maps.Keys(t.byPath)))
	}
	g.resolver, g.since = g.resolver.With(g.since), map[string]bool{}
	return g.resolver
}

// inbound returns the other files that link to f, in no order.
func (t *tables) inbound(f *file) []*file {
	g, resolver, stem := t.graph, t.resolver(), links.Stem(f.Path)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.mentions == nil {
		g.mentions = map[string][]*file{}
		for _, from := range t.byPath {
			g.relink(from, nil, from.Links)
		}
	}
	return slices.DeleteFunc(slices.Clone(g.mentions[stem]), func(from *file) bool {
		return from == f || !slices.ContainsFunc(from.Links, func(target string) bool {
			if links.Stem(target) != stem {
				return false
			}
			resolved, _ := resolver.Resolve(target, from.Path)
			return resolved == f.Path
		})
	})
}

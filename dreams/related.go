package dreams

import (
	"cmp"
	"context"
	"strings"

	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
	"github.com/somora/somora/wiki/facts"
)

// A Searcher is the index.
type Searcher interface {
	Search(context.Context, recall.Query) ([]recall.Hit, error)
}

// Related searches the wiki, unless q names another source, for what is close to
// q.Text. That is prose: nothing in it is taken for a filter.
func Related(ctx context.Context, index Searcher, q recall.Query) ([]recall.Hit, error) {
	if q.Text, q.Source = strings.ToLower(facts.Words(q.Text)), cmp.Or(q.Source, recall.SourceWiki); q.Text == "" {
		return nil, nil
	}
	return index.Search(ctx, q)
}

// Digest identifies some texts, whatever their blanks and line ends.
func Digest(texts ...string) string {
	return vault.Digest(note.OneLine(strings.Join(texts, " \x00 ")), 16)
}

// Clip cuts a text to about so many bytes, by which a model's room is measured.
func Clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return note.Prefix(text, max(size, 0)) + "…"
}

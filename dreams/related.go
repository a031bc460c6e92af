package dreams

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode"

	"github.com/somora/somora/recall"
)

// A Searcher is the index, as far as Deep and Lucid need it.
type Searcher interface {
	Search(context.Context, recall.Query) ([]recall.Hit, error)
}

// Related searches the wiki for what is close to q.Text, which is prose: nothing
// in it is taken for a filter.
func Related(ctx context.Context, index Searcher, q recall.Query) ([]recall.Hit, error) {
	words := strings.FieldsFunc(q.Text, func(c rune) bool { return !unicode.In(c, unicode.L, unicode.M, unicode.N) })
	if len(words) == 0 {
		return nil, nil
	}
	q.Text, q.Source = strings.Join(words, " "), recall.SourceWiki
	return index.Search(ctx, q)
}

// Digest identifies some texts, whatever their blanks and line ends.
func Digest(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(strings.Join(texts, " \x00 ")), " ")))
	return hex.EncodeToString(sum[:8])
}

// Clip cuts a text to about so many bytes.
func Clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:max(size, 0)], "") + "…"
}

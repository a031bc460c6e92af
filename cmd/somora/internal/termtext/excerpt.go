package termtext

import (
	"strings"

	"github.com/somora/somora/vault/note"
)

// Excerpt returns about size bytes of a passage, from shortly before its first
// match. Each piece passes through show, which must make it fit for its place.
func Excerpt(text string, matches [][2]int, size int, show func(piece string, match bool) string) string {
	start := 0
	if len(matches) > 0 {
		start = wordStart(text, min(matches[0][0]-size/4, len(text)-size))
	}
	end := wordStart(text, start+size)
	var b strings.Builder
	if start > 0 {
		b.WriteString("… ")
	}
	for _, m := range matches {
		if start <= m[0] && m[0] <= m[1] && m[1] <= end {
			b.WriteString(show(text[start:m[0]], false) + show(text[m[0]:m[1]], true))
			start = m[1]
		}
	}
	b.WriteString(show(text[start:end], false))
	if end < len(text) {
		b.WriteString(" …")
	}
	return b.String()
}

// wordStart moves i back to the start of a word or, in a script without spaces,
// of a character.
func wordStart(text string, i int) int {
	const longestWord = 30
	if i <= 0 || i >= len(text) {
		return min(max(i, 0), len(text))
	}
	if space := strings.LastIndexAny(text[:i], " \n"); space >= 0 && i-space < longestWord {
		return space + 1
	}
	return len(note.Prefix(text, i))
}

package notes

import (
	"slices"
	"strings"
	"unicode"

	"github.com/somora/somora/vault/note"
)

// part returns what an anchor means in a note: "A" or "A#B" a section, and
// "^id" a block.
func part(text, anchor string) (string, bool) {
	n, lines := note.Parse([]byte(text)), note.SplitLines(text)
	if id, ok := strings.CutPrefix(strings.TrimSpace(anchor), "^"); ok {
		return block(n, lines, id)
	}
	headings := slices.DeleteFunc(n.Lines, func(l note.Line) bool { return l.Kind != note.Heading })
	from, to := 0, len(lines)
	for name := range strings.SplitSeq(anchor, "#") {
		i := slices.IndexFunc(headings, func(h note.Line) bool {
			return spelling(h.Text) == spelling(name) || spelling(lines[h.No-1]) == spelling(name)
		})
		if i < 0 {
			return "", false
		}
		found := headings[i]
		from, headings = found.No-1, headings[i+1:]
		if end := slices.IndexFunc(headings, func(h note.Line) bool { return h.Level <= found.Level }); end >= 0 {
			to, headings = headings[end].No-1, headings[:end]
		}
	}
	return strings.Join(lines[from:to], ""), true
}

// spelling reduces a heading to what Obsidian compares: neither case nor punctuation.
func spelling(heading string) string {
	return strings.Join(strings.FieldsFunc(note.Fold(heading), func(c rune) bool {
		return unicode.IsSpace(c) || unicode.IsPunct(c) || c < unicode.MaxASCII && unicode.IsSymbol(c)
	}), " ")
}

// block returns the paragraph or list item that ends in an id, or the list,
// quote or table above an id that stands alone.
func block(n *note.Note, lines []string, id string) (string, bool) {
	end := slices.IndexFunc(lines, func(line string) bool {
		words := strings.Fields(line)
		return len(words) > 0 && strings.EqualFold(words[len(words)-1], "^"+id)
	})
	if end < 0 {
		return "", false
	}
	start := end
	if i := slices.IndexFunc(n.Lines, func(l note.Line) bool { return l.No == end+1 }); i >= 0 && len(strings.Fields(lines[end])) > 1 {
		start = n.Lines[slices.IndexFunc(n.Lines, func(l note.Line) bool { return l.Block == n.Lines[i].Block })].No - 1
		for end+1 < len(lines) && !blank(lines[end+1]) && indentation(lines[end+1]) > indentation(lines[start]) {
			end++ // an item's own items
		}
	} else {
		for start > 0 && blank(lines[start-1]) {
			start--
		}
		for start > 0 && !blank(lines[start-1]) {
			start--
		}
	}
	return strings.Join(lines[start:end+1], ""), true
}

func blank(line string) bool { return strings.TrimSpace(line) == "" }

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

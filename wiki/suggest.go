package wiki

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/somora/somora/vault/note"
	"github.com/somora/somora/wiki/facts"
)

// maxSuggestions is how many links are suggested for one page at a time.
const maxSuggestions = 5

// A phrase is a title or alias that only one page has.
type phrase struct {
	text string
	page *Page
}

// suggestions finds where a page names another, exactly, and does not link to it.
func (s *Snapshot) suggestions() []Finding {
	owners := map[string][]*Page{}
	for _, p := range s.Pages {
		for _, name := range append([]string{p.Title}, p.Note.Aliases...) {
			if linkable(name) && !slices.Contains(owners[name], p) {
				owners[name] = append(owners[name], p)
			}
		}
	}
	phrases := map[string][]phrase{}
	for name, pages := range owners {
		if len(pages) == 1 {
			phrases[opening(name)] = append(phrases[opening(name)], phrase{name, pages[0]})
		}
	}
	for _, list := range phrases {
		slices.SortFunc(list, func(a, b phrase) int { return strings.Compare(b.text, a.text) })
	}
	g, found := s.graph(), make([][]Finding, len(s.Pages))
	parallel(len(s.Pages), func(i int) {
		p, linked := s.Pages[i], slices.Clone(g.out[s.Pages[i]])
		mentions(p, phrases, func(_ int, m phrase) bool {
			if m.page != p && !slices.Contains(linked, m.page) && (p.Private || !m.page.Private) {
				linked = append(linked, m.page)
				found[i] = append(found[i], Finding{
					Kind: LinkSuggestion, Pages: []string{p.Slug, m.page.Slug},
					Reason: fmt.Sprintf("%s names %q without linking to it.", p.Slug, m.text),
					Fix:    &Fix{Op: FixLink, Page: p.Slug, Text: m.text, To: m.page.Slug},
				})
			}
			return len(found[i]) < maxSuggestions
		})
	})
	return slices.Concat(found...)
}

// linkable leaves out names that would match by chance, or not fit in a link.
func linkable(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	if length := utf8.RuneCountInString(name); strings.ContainsAny(name, "[]|\n") || length < 2 || length < 4 && !facts.IsCJK(first) {
		return false
	}
	return unicode.IsLetter(first) && (!unicode.IsLower(first) || strings.ContainsFunc(name, func(c rune) bool { return !unicode.IsLower(c) }))
}

// opening returns the first word of a text, or its first two CJK characters.
func opening(text string) string {
	first, width := utf8.DecodeRuneInString(text)
	if facts.IsCJK(first) {
		_, second := utf8.DecodeRuneInString(text[width:])
		return text[:width+second]
	}
	if end := strings.IndexFunc(text, func(c rune) bool { return !facts.InWord(c) }); end >= 0 {
		return text[:end]
	}
	return text
}

// mentions calls yield with the offset of each phrase in the page's prose, the
// longest at each place, until it returns false.
func mentions(p *Page, phrases map[string][]phrase, yield func(at int, m phrase) bool) {
	src := string(p.Source)
	for at := p.Note.Frontmatter.End; at < len(src); {
		c, width := utf8.DecodeRuneInString(src[at:])
		if !unicode.IsLetter(c) && !unicode.IsDigit(c) {
			at += width
			continue
		}
		word := opening(src[at:])
		if !facts.IsCJK(c) {
			width = len(word)
		}
		for _, m := range phrases[word] {
			if end := at + len(m.text); strings.HasPrefix(src[at:], m.text) && facts.Boundary(src, end) {
				if width = len(m.text); inProse(p.Note, src, at, end) && !yield(at, m) {
					return
				}
				break
			}
		}
		at += width
	}
}

// inProse reports whether a link can be put around src[start:end].
func inProse(n *note.Note, src string, start, end int) bool {
	window := max(0, start-2000) // so that one endless line costs no more than many
	before := src[window+strings.LastIndexByte(src[window:start], '\n')+1 : start]
	joined := before[strings.LastIndexAny(before, " \t")+1:]
	open := func(left, right string) bool {
		return strings.LastIndex(before, left) > strings.LastIndex(before, right)
	}
	next, _ := utf8.DecodeRuneInString(src[min(end+1, len(src)):])
	if strings.ContainsAny(joined, `/#@\=.-_^!`) || end < len(src) && strings.ContainsAny(src[end:end+1], "-_/@.") && facts.InWord(next) ||
		open("[", "]") || open("<", ">") || open("](", ")") || strings.Count(before, "$")%2 == 1 || strings.HasPrefix(before, "[^") {
		return false
	}
	covers := func(s note.Span) bool { return s.Contains(start) }
	i, ok := slices.BinarySearchFunc(n.Lines, n.LineAt(start), func(l note.Line, no int) int { return l.No - no })
	return ok && (n.Lines[i].Kind == note.Prose || n.Lines[i].Kind == note.Table) &&
		!slices.ContainsFunc(n.Code, covers) && !slices.ContainsFunc(n.Comments, covers)
}

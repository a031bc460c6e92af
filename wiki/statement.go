package wiki

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/vault/note"
	"github.com/somora/somora/wiki/facts"
)

// A Statement is a line in which a page says what holds now.
type Statement struct {
	Line    int
	Section string
	Text    string    // markdown, without bullet and source marks
	Plain   string    // what a reader sees, which a new or moved link leaves the same
	Said    time.Time // the day of its source; zero if it names none
}

// Statements returns the page's prose and tables, without the timeline.
func (p *Page) Statements() (list []Statement) {
	d, said := parseDocument(p.Source), map[int]time.Time{}
	for _, trace := range p.Traces() {
		day, _, _ := strings.Cut(trace.Source, " ")
		if at, err := time.ParseInLocation(time.DateOnly, day, time.Local); err == nil && at.After(said[trace.Line]) {
			said[trace.Line] = at
		}
	}
	first, inTimeline, section := p.Note.LineAt(len(d.head)), d.inTimeline(), ""
	for _, l := range p.Note.Lines {
		switch i := l.No - first; {
		case i < 0 || i >= len(d.lines) || inTimeline[i] || l.Kind == note.Code || isSourceNote(d.lines[i].text):
		case l.Kind == note.Heading && l.Level > 1:
			section = l.Text
		case l.Kind != note.Heading:
			list = append(list, Statement{l.No, section, content(d.lines[i].text), strings.TrimSpace(unmarked(l.Text)), said[l.No]})
		}
	}
	return list
}

// Locate returns the statement that an edit with this Old would replace.
func (p *Page) Locate(old string) (Statement, bool) {
	e := editor{document: parseDocument(p.Source)}
	if at, err := e.locate(old); err == nil {
		for _, s := range p.Statements() {
			if s.Line == at+p.Note.LineAt(len(e.head)) {
				return s, true
			}
		}
	}
	return Statement{}, false
}

// With returns the page as it would be, or was, with other bytes.
func (p *Page) With(src []byte) *Page {
	dir := strings.TrimSuffix(p.Path, "/"+p.Slug+path.Ext(p.Path))
	return parsePage(dir, p.Path, src, func(string, *note.Note) bool { return p.Private })
}

// Named returns the pages whose name, title or alias stands in a text, those
// with the longest first.
func (s *Snapshot) Named(text string) (pages []*Page) {
	const longestName = 5 // in words
	words := strings.FieldsFunc(text, func(c rune) bool { return !facts.InWord(c) && !strings.ContainsRune("+#'’", c) })
	for i, word := range words {
		words[i] = Slug(strings.TrimSuffix(strings.TrimSuffix(word, "'s"), "’s"))
	}
	add := func(found ...*Page) {
		for _, p := range found {
			if !slices.Contains(pages, p) {
				pages = append(pages, p)
			}
		}
	}
	for length := longestName; length > 0; length-- {
		for i := 0; i+length <= len(words); i++ {
			add(s.named()[strings.Join(words[i:i+length], "-")]...)
		}
	}
	if strings.ContainsFunc(text, facts.IsCJK) {
		for _, p := range s.Pages {
			if strings.ContainsFunc(p.Title, facts.IsCJK) && strings.Contains(text, p.Title) {
				add(p)
			}
		}
	}
	return pages
}

// Called returns the pages that have a name as their own, their title or an alias.
func (s *Snapshot) Called(name string) []*Page {
	if twins := s.Twins(name); len(twins) > 0 {
		return twins
	}
	return slices.Clone(s.named()[Slug(name)])
}

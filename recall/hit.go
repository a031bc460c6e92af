package recall

import (
	"fmt"
	"hash/crc32"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/somora/somora/vault/links"
)

// A Hit is a passage that a search found.
type Hit struct {
	Ref     string  `json:"ref"` // names the document for Get
	Source  string  `json:"source"`
	Path    string  `json:"path"` // relative to the vault
	Title   string  `json:"title"`
	Heading string  `json:"heading"`
	Line    int     `json:"line"`
	EndLine int     `json:"endLine"`
	Page    int     `json:"page,omitempty"` // in a PDF
	Time    int64   `json:"ts,omitempty"`   // of a message, in epoch milliseconds
	Score   float64 `json:"score"`          // from 0 to 1
	Text    string  `json:"text"`

	Private bool     `json:"private,omitempty"` // only local providers may see it
	Matches [][2]int `json:"matches,omitempty"` // the bytes of Text that match the query's words
	Explain []Signal `json:"explain,omitempty"`
}

// Key identifies the passage for as long as its text stays the same.
func (h Hit) Key() string { return fmt.Sprintf("%s#%08x", h.Ref, crc32.ChecksumIEEE([]byte(h.Text))) }

// Link returns a wikilink to the passage.
func (h Hit) Link() string {
	switch {
	case h.Source == SourceSession: // Obsidian opens the note that is kept beside it
		return links.Wikilink(strings.TrimSuffix(h.Path, ".jsonl")+".md", "")
	case h.Page > 0:
		return links.Wikilink(h.Path, fmt.Sprintf("page=%d", h.Page))
	case extension(h.Path) != ".md" || strings.EqualFold(h.Heading, h.Title):
		return links.Wikilink(h.Path, "")
	}
	return links.Wikilink(h.Path, h.Heading)
}

// ref names a file by its source and its place there.
func (x *Index) ref(f *file) string {
	name := f.Path
	switch f.Source {
	case SourceWiki:
		name = x.inWiki(name)
	case SourceMemory, SourceSession:
		name = beneath(name, x.Vault.AgentsDir()+"/agent/folder")
	}
	if ext := extension(name); ext == ".md" || ext == ".jsonl" {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return f.Source + "/" + name
}

// maxRepeats is how many passages that were shown before may make way for weaker ones.
const maxRepeats = 10

// hits dresses the best candidates as hits.
func (s *search) hits(ranked []*candidate) ([]Hit, error) {
	hits := make([]Hit, 0, min(len(ranked), s.Limit))
	taken, repeats := map[unit]bool{}, 0
	for _, c := range ranked {
		if len(hits) == s.Limit {
			break
		}
		if c.score < s.minScore || taken[c.unit()] && !s.AllPassages {
			continue
		}
		taken[c.unit()] = true
		c, err := s.quotable(c, ranked)
		if err != nil {
			return nil, err
		}
		f := s.files.items[c.file]
		hit := Hit{
			Ref: s.ref(f), Source: f.Source, Path: f.Path, Title: f.title(), Heading: c.content.heading(),
			Line: int(c.line), EndLine: c.content.endLine, Page: c.content.page, Time: c.time * 1000,
			Score: math.Round(c.score*1e4) / 1e4, Text: c.content.text, Private: s.isPrivate(c.passage), Matches: spans(c.matches),
		}
		if len(s.shown) > 0 && slices.Contains(s.shown, hit.Key()) {
			if repeats++; repeats == maxRepeats {
				break
			}
			continue
		}
		if s.Explain {
			hit.Explain = s.explain(c)
		}
		hits = append(hits, hit)
	}
	return hits, nil
}

// quotable reads the passage that stands for a note. A heading with nothing beneath
// it gives way to the note's best text, unless it is what was sought.
func (s *search) quotable(best *candidate, ranked []*candidate) (*candidate, error) {
	if err := s.read(best); err != nil || s.AllPassages || best.content.text != "" || len(s.matches(best.content.heading(), best.lang)) > 0 {
		return best, err
	}
	for _, c := range ranked {
		if c.unit() != best.unit() {
			continue
		}
		if err := s.read(c); err != nil || c.content.text != "" {
			c.score = best.score
			return c, err
		}
	}
	return best, nil
}

// spans joins matches that touch.
func spans(matches []match) (all [][2]int) {
	for _, m := range matches {
		if last := len(all) - 1; last >= 0 && m.start <= all[last][1] {
			all[last] = [2]int{min(all[last][0], m.start), max(all[last][1], m.end)}
		} else {
			all = append(all, [2]int{m.start, m.end})
		}
	}
	return all
}

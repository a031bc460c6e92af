package recall

import (
	"cmp"
	"slices"

	"github.com/somora/somora/recall/lang"
	"github.com/somora/somora/recall/query"
	"github.com/somora/somora/recall/vector"
)

const (
	// sought is how many of a phrase's words are looked up before any text is read.
	sought = 32
	// shortPassage, in bytes, bounds how many passages a phrase can run over.
	shortPassage = 200
)

// filterText applies a "phrase" or a -word to whole notes and messages.
func (s *search) filterText(filter query.Filter) error {
	words := lang.Words(nil, filter.Value)
	// A pair that joins the phrase to what precedes it would stand in its way.
	phrase := slices.DeleteFunc(slices.Clone(words), isPair)
	words = words[:min(len(words), sought)]
	held, err := s.holding(words)
	if err != nil {
		return err
	}
	var all, single uint32 // no passage holds the pair that spans its end
	for i, w := range words {
		if all |= 1 << i; !isPair(w) {
			single |= 1 << i
		}
	}
	holds := map[unit]bool{}
	for i, bits := range held {
		number := int32(i)
		if bits&(single&-single) == 0 || holds[s.passages.items[number].unit()] { // it must hold the first word
			continue
		}
		found := bits == all && filter.Kind == query.Word && len(words) == 1
		if !found && bits == all {
			found, err = s.holdsPhrase(number, phrase)
		}
		if !found && err == nil && len(phrase) > 1 {
			run := s.onwards(number, 2+len(filter.Value)/shortPassage)
			for _, next := range run {
				bits |= held[next]
			}
			if len(run) > 1 && bits&single == single {
				found, err = s.spansPhrase(run, phrase)
			}
		}
		if err != nil {
			return err
		}
		holds[s.passages.items[number].unit()] = found
	}
	for number, admitted := range s.admitted {
		if admitted && holds[s.passages.items[number].unit()] == filter.Not {
			s.admitted[number], s.rowsOf[number] = false, vector.None
		}
	}
	return nil
}

// holding returns, for each admitted passage, a bit for each of words that it holds.
func (s *search) holding(words []lang.Word) ([]uint32, error) {
	text, headings := s.view.Field(fieldText), s.view.Field(fieldHeading)
	held := make([]uint32, len(s.admitted))
	for i, w := range words {
		for _, v := range s.spellings(w, s.languages()) {
			visit := func(number int32, _ int) {
				if s.admitted[number] && v.langs.Has(s.passages.items[number].lang) {
					held[number] |= 1 << i
				}
			}
			text.Postings(v.text, visit)
			headings.Postings(v.text, visit)
		}
	}
	return held, cmp.Or(text.Err(), headings.Err())
}

// holdsPhrase looks in a passage, its headings and its note's title.
func (s *search) holdsPhrase(number int32, phrase []lang.Word) (bool, error) {
	p := &s.passages.items[number]
	c, err := s.content(number)
	return hasPhrase(c.text, phrase) || hasPhrase(c.headings, phrase) ||
		p.flags&isMessage == 0 && hasPhrase(s.files.items[p.file].title(), phrase), err
}

// onwards returns up to n passages of one text or message, from the given one on.
func (s *search) onwards(number int32, n int) []int32 {
	first := &s.passages.items[number]
	run := s.files.items[first.file].passages[first.place:]
	run = run[:min(len(run), n)]
	if end := slices.IndexFunc(run, func(next int32) bool {
		p := &s.passages.items[next]
		return p.unit() != first.unit() || p.flags&isProperties != first.flags&isProperties
	}); end >= 0 {
		return run[:end]
	}
	return run
}

// spansPhrase looks in passages that follow each other, up to the next heading.
func (s *search) spansPhrase(run []int32, phrase []lang.Word) (bool, error) {
	var text []byte
	var headings string
	for i, number := range run {
		c, err := s.content(number)
		if err != nil {
			return false, err
		}
		if i > 0 && c.headings != headings {
			break
		}
		text, headings = append(append(text, c.text...), '\n'), c.headings
	}
	return hasPhrase(string(text), phrase), nil
}

func isPair(w lang.Word) bool { return w.Kind == lang.Pair }

func hasPhrase(text string, phrase []lang.Word) bool {
	words := slices.DeleteFunc(lang.Words(nil, text), isPair)
	for i := 0; i+len(phrase) <= len(words); i++ {
		if slices.EqualFunc(words[i:i+len(phrase)], phrase, func(a, b lang.Word) bool { return a.Text == b.Text }) {
			return true
		}
	}
	return false
}

package recall

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/somora/somora/recall/keyword"
	"github.com/somora/somora/recall/lang"
	"github.com/somora/somora/recall/vector"
)

// The fields of the keyword index.
const (
	fieldText    = "text"    // of a passage
	fieldHeading = "heading" // of a passage: its note's title and the headings above it
	fieldEnding  = "ending"  // of a passage: its compound words backwards, to find them by their last part
	fieldName    = "name"    // of a file: its name, title and aliases
	fieldFolder  = "folder"  // of a file
)

// minPart is the shortest part, in bytes, that a compound word is found by.
const minPart = 4

// A reader turns files into drafts. It is for one goroutine.
type reader struct {
	*Index
	stemmer
	words []lang.Word
	terms []string
}

func (x *Index) newReader() *reader { return &reader{Index: x} }

// A stemmer remembers stems, which cost far more to make than to look up.
type stemmer struct {
	stems [lang.Count]map[string]string
}

func (s *stemmer) stem(l lang.Lang, w lang.Word) string {
	if w.Kind != lang.Whole {
		return w.Text
	}
	stem, ok := s.stems[l][w.Text]
	if !ok {
		if s.stems[l] == nil {
			s.stems[l] = map[string]string{}
		}
		w.Text = strings.Clone(w.Text) // so that the map does not keep the note alive
		stem = l.Stem(w)
		s.stems[l][w.Text] = stem
	}
	return stem
}

// analyse finds the languages and terms of a draft, and the keys of its vectors.
func (r *reader) analyse(d *draft) {
	r.words = r.words[:0]
	ends := make([]int, len(d.passages))
	body := 0
	for i, p := range d.passages {
		if p.opens {
			r.words = lang.Words(r.words, p.heading())
		}
		r.words = lang.Words(r.words, p.text)
		if ends[i] = len(r.words); p.flags&isProperties == 0 {
			body = len(r.words)
		}
	}
	d.Lang, _ = lang.Detect(r.words[:body], d.Lang)

	var title []lang.Word
	d.doc = keyword.NewDoc(fileKey(d.Path))
	if d.Source != SourceSession {
		title = lang.Words(nil, d.title())
		names := append([]string{d.name(), d.Title}, d.names...)
		d.doc.Add(fieldName, r.stemAll(d.Lang, lang.Words(nil, strings.Join(names, "\n"))))
		d.doc.Add(fieldFolder, r.stemAll(d.Lang, lang.Words(nil, path.Dir(d.Path))))
	}
	start := 0
	for i := range d.passages {
		p, words := &d.passages[i], r.words[start:ends[i]]
		start = ends[i]
		p.lang, _ = lang.Detect(words, d.Lang)
		p.length = int32(len(words))
		p.doc = keyword.NewDoc(passageKey(d.Path))
		terms := r.stemAll(p.lang, words)
		p.doc.Add(fieldText, terms)
		above := lang.Words(slices.Clip(title), p.headings)
		if p.lang.Compounds() {
			inText := endings(nil, terms)
			p.doc.Add(fieldEnding, endings(inText, r.stemAll(p.lang, title)))
		}
		p.doc.Add(fieldHeading, r.stemAll(p.lang, above))
		if p.flags&isMessage != 0 && asks(p.text) {
			p.flags |= isQuestion
		}
		// Properties are much alike from note to note, and would blur the vectors.
		if p.flags&isProperties == 0 || p.summary != "" || i == 0 {
			p.key = vector.KeyOf(meaning(&d.record, &p.passage, p.content))
		}
	}
}

// stemAll returns the terms of words in a buffer that the next call reuses.
func (r *reader) stemAll(l lang.Lang, words []lang.Word) []string {
	r.terms = r.terms[:0]
	for _, w := range words {
		r.terms = append(r.terms, r.stem(l, w))
	}
	return r.terms
}

// endings appends, backwards, those terms that are long enough to be compounds.
func endings(dst, terms []string) []string {
	for _, term := range terms {
		if len(term) >= minPart+3 {
			dst = append(dst, backwards(term))
		}
	}
	return dst
}

func backwards(term string) string {
	b := []byte(term)
	slices.Reverse(b)
	return string(b)
}

func asks(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimSpace(text))
	return strings.ContainsRune("?？؟", last)
}

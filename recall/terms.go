package recall

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/somora/somora/recall/keyword"
	"github.com/somora/somora/recall/lang"
)

const (
	// maxTerms is how many different words of a query count.
	maxTerms = 96
	// maxRelatives is how many longer words may stand in for one.
	maxRelatives = 24

	// How much a piece of a word counts beside a whole one.
	charWeight     = 0.5 // a Chinese or Japanese character, and a pair of them
	partWeight     = 0.4 // a half of a compound in the query
	relativeWeight = 0.4 // a compound in the text
)

// A term is one word of a query.
type term struct {
	word      lang.Word
	spellings []spelling
	weight    float32 // 1, or less for a part of a word
	idf       float32
	held      bool // by some passage
}

func (t *term) worth() float32 { return t.weight * t.idf }

// A spelling is how passages in some languages hold a term.
type spelling struct {
	text   string
	langs  lang.Set
	share  float32 // how much one occurrence counts
	ending bool    // it is in fieldEnding
}

// queryTerms returns the words of text that carry meaning, or all if none does.
// A word can be empty in one language and not in another, like "war" and "die".
func (s *search) queryTerms(text string) []term {
	words := lang.Words(nil, text)
	own, sure := lang.Detect(words, s.fallback)
	terms := s.termsOf(words, func(w lang.Word) lang.Set {
		if sure && lang.StopIn(w.Text).Has(own) {
			return 0
		}
		return s.meaningfulIn(w)
	})
	if len(terms) == 0 && s.minScore == 0 {
		terms = s.termsOf(words, func(lang.Word) lang.Set { return s.languages() })
	}
	if s.uses(compounds) {
		terms = s.withCompounds(terms)
	}
	return terms
}

// meaningfulIn returns the vault's languages in which w is more than grammar.
func (s *search) meaningfulIn(w lang.Word) lang.Set { return s.languages() &^ lang.StopIn(w.Text) }

func (s *search) termsOf(words []lang.Word, languages func(lang.Word) lang.Set) (terms []term) {
	for i, w := range words {
		t := term{word: w, spellings: s.spellings(w, languages(w)), weight: 1}
		paired := i > 0 && words[i-1].Kind == lang.Pair || i+1 < len(words) && words[i+1].Kind == lang.Pair
		if w.Kind == lang.Char && paired || w.Kind == lang.Pair {
			t.weight = charWeight
		}
		if terms = addTerm(terms, t); len(terms) == s.mostTerms {
			break
		}
	}
	return terms
}

func addTerm(terms []term, t term) []term {
	if len(t.spellings) == 0 || slices.ContainsFunc(terms, func(u term) bool { return slices.Equal(u.spellings, t.spellings) }) {
		return terms
	}
	return append(terms, t)
}

// spellings returns the stems of w in the given languages.
func (s *search) spellings(w lang.Word, languages lang.Set) (all []spelling) {
	for l := range languages.All {
		stem := l.Stem(w)
		if i := slices.IndexFunc(all, func(v spelling) bool { return v.text == stem }); i >= 0 {
			all[i].langs |= l.Set()
		} else {
			all = append(all, spelling{text: stem, langs: l.Set(), share: 1})
		}
	}
	return all
}

// withCompounds lets "Rechnung" find "Heizungsrechnung" and "Rechnungsnummer",
// and these find "Rechnung". The vault's own words serve as the dictionary.
func (s *search) withCompounds(terms []term) []term {
	const atHome = 3 // passages
	var compounding lang.Set
	main, theirs := s.fallback, 0
	for l := range s.languages().All {
		if l.Compounds() {
			compounding, theirs = compounding|l.Set(), theirs+s.tables.terms[l]
		}
		if s.tables.terms[l] > s.tables.terms[main] {
			main = l
		}
	}
	if compounding == 0 {
		return terms
	}
	text, endings := s.view.Field(fieldText), s.view.Field(fieldEnding)
	for i := range len(terms) {
		w := terms[i].word
		// A word that is at home in the vault's main language is not worth taking
		// apart for the sake of a few passages in another.
		if 50*theirs < s.tables.terms[main] && text.Count(main.Stem(w)) >= atHome {
			continue
		}
		if in := compounding & s.meaningfulIn(w); w.Kind == lang.Whole {
			for _, first := range s.spellings(w, in) {
				terms[i].spellings = appendRelatives(terms[i].spellings, text, first)
			}
			// A stemmer takes more from the end of a long word than of a short one.
			const anyWord = "lampen"
			for _, last := range s.spellings(lang.Word{Text: anyWord + w.Text}, in) {
				last.text, last.ending = backwards(strings.TrimPrefix(last.text, anyWord)), true
				terms[i].spellings = appendRelatives(terms[i].spellings, endings, last)
			}
		}
		for _, part := range s.parts(text, w, compounding) {
			if len(terms) < s.mostTerms {
				terms = addTerm(terms, term{word: part, spellings: s.spellings(part, compounding), weight: partWeight})
			}
		}
	}
	return terms
}

// appendRelatives adds the terms of a field that are own with another word after it.
func appendRelatives(all []spelling, field *keyword.Reader, own spelling) []spelling {
	if len(own.text) < minPart {
		return all
	}
	limit, relative := len(all)+maxRelatives, own
	relative.share = relativeWeight
	field.Terms(own.text, func(text string) bool {
		if relative.text = text; len(text) >= len(own.text)+3 && !slices.Contains(all, relative) {
			all = append(all, relative)
		}
		return len(all) < limit
	})
	return all
}

// parts splits w into two words that the vault uses, as evenly as can be.
func (s *search) parts(text *keyword.Reader, w lang.Word, languages lang.Set) (parts []lang.Word) {
	known := func(part string) bool {
		return lang.StopIn(part)&languages == 0 &&
			slices.ContainsFunc(s.spellings(lang.Word{Text: part}, languages), func(v spelling) bool { return text.Count(v.text) > 0 })
	}
	shortest := 0
	for cut := minPart; w.Kind == lang.Whole && cut <= len(w.Text)-minPart; cut++ {
		head, tail := w.Text[:cut], w.Text[cut:]
		if min(len(head), len(tail)) <= shortest || !utf8.RuneStart(tail[0]) || !known(tail) {
			continue
		}
		for _, head := range []string{head, strings.TrimSuffix(head, "s")} { // Heizung-s-rechnung
			if known(head) {
				parts, shortest = []lang.Word{{Text: head}, {Text: tail}}, min(len(head), len(tail))
				break
			}
		}
	}
	return parts
}

// A match is a place in a text where a term stands.
type match struct {
	term       int
	at         int // counted in words
	start, end int
}

// matches finds the terms in a text in language l.
func (s *search) matches(text string, l lang.Lang) (found []match) {
	wanted := s.wantedIn(l)
	at := 0
	s.buffer = lang.Words(s.buffer[:0], text)
	for _, w := range s.buffer {
		if w.Kind != lang.Pair {
			at++
		}
		if !wanted.initials[w.Text[0]] { // stemming is the costly part
			continue
		}
		if i, ok := wanted.terms[s.stem(l, w)]; ok {
			found = append(found, match{i, at, w.Start, w.End})
		}
	}
	return found
}

// wanted indexes the terms for the texts of one language.
type wanted struct {
	terms    map[string]int
	initials [256]bool
}

func (s *search) wantedIn(l lang.Lang) *wanted {
	if s.wanted[l] == nil {
		w := &wanted{terms: map[string]int{}}
		for i, t := range slices.Backward(s.terms) {
			w.initials[t.word.Text[0]] = true
			for _, v := range t.spellings {
				if v.ending {
					v.text = backwards(v.text)
				}
				if v.langs.Has(l) {
					w.terms[v.text], w.initials[v.text[0]] = i, true
				}
			}
		}
		s.wanted[l] = w
	}
	return s.wanted[l]
}

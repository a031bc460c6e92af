package lang

import (
	"math/bits"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blugelabs/bluge/analysis"
	"github.com/blugelabs/bluge/analysis/lang/ar"
	"github.com/blugelabs/bluge/analysis/lang/bg"
	"github.com/blugelabs/bluge/analysis/lang/ca"
	"github.com/blugelabs/bluge/analysis/lang/cs"
	"github.com/blugelabs/bluge/analysis/lang/da"
	"github.com/blugelabs/bluge/analysis/lang/de"
	"github.com/blugelabs/bluge/analysis/lang/el"
	"github.com/blugelabs/bluge/analysis/lang/en"
	"github.com/blugelabs/bluge/analysis/lang/es"
	"github.com/blugelabs/bluge/analysis/lang/fa"
	"github.com/blugelabs/bluge/analysis/lang/fi"
	"github.com/blugelabs/bluge/analysis/lang/fr"
	"github.com/blugelabs/bluge/analysis/lang/hi"
	"github.com/blugelabs/bluge/analysis/lang/hu"
	"github.com/blugelabs/bluge/analysis/lang/id"
	"github.com/blugelabs/bluge/analysis/lang/it"
	"github.com/blugelabs/bluge/analysis/lang/nl"
	"github.com/blugelabs/bluge/analysis/lang/no"
	"github.com/blugelabs/bluge/analysis/lang/pt"
	"github.com/blugelabs/bluge/analysis/lang/ro"
	"github.com/blugelabs/bluge/analysis/lang/ru"
	"github.com/blugelabs/bluge/analysis/lang/sv"
	"github.com/blugelabs/bluge/analysis/lang/tr"
)

// Lang is a language. Its number is stored in the index.
type Lang uint8

// The languages that other packages name. Other stands for every language
// with no rules of its own.
const (
	English Lang = iota
	German
	Other
)

// Count bounds the numbers of languages.
const Count = 32

// A Set is a set of languages.
type Set uint32

// Set returns the set that holds only l.
func (l Lang) Set() Set { return 1 << l }

// Has reports whether l is in s.
func (s Set) Has(l Lang) bool { return s&l.Set() != 0 }

// All yields the languages in s.
func (s Set) All(yield func(Lang) bool) {
	for s != 0 && yield(Lang(bits.TrailingZeros32(uint32(s)))) {
		s &= s - 1
	}
}

type language struct {
	code      string
	script    *unicode.RangeTable
	stopWords func() analysis.TokenMap
	stem      func(string) string
	compounds bool // writes compound nouns as one word
}

// languages is indexed by Lang. The first language of a script also stems that
// script's words in notes of other scripts. Stemmers see words without accents,
// so the light ones, which lean on accents least, are preferred.
var languages = [...]language{
	English: {"en", unicode.Latin, en.StopWords, stemEnglish, false},
	German:  {"de", unicode.Latin, de.StopWords, filters(de.NormalizeFilter(), de.StemmerFilter()), true},
	Other:   {"other", unicode.Latin, nil, prefix(6), false},
	{"fr", unicode.Latin, fr.StopWords, filters(fr.LightStemmerFilter()), false},
	{"es", unicode.Latin, es.StopWords, prefix(6), false},
	{"it", unicode.Latin, it.StopWords, filters(it.StemmerFilter()), false},
	{"pt", unicode.Latin, pt.StopWords, prefix(6), false},
	{"ca", unicode.Latin, ca.StopWords, prefix(6), false},
	{"ro", unicode.Latin, ro.StopWords, filters(ro.StemmerFilter()), false},
	{"nl", unicode.Latin, nl.StopWords, filters(nl.StemmerFilter()), true},
	{"da", unicode.Latin, da.StopWords, filters(da.StemmerFilter()), true},
	{"no", unicode.Latin, no.StopWords, filters(no.StemmerFilter()), true},
	{"sv", unicode.Latin, sv.StopWords, filters(sv.StemmerFilter()), true},
	{"fi", unicode.Latin, fi.StopWords, filters(fi.StemmerFilter()), true},
	{"hu", unicode.Latin, hu.StopWords, prefix(6), false},
	{"cs", unicode.Latin, cs.StopWords, prefix(5), false},
	{"tr", unicode.Latin, tr.StopWords, prefix(5), false},
	{"id", unicode.Latin, id.StopWords, strings.Clone, false},
	{"ru", unicode.Cyrillic, ru.StopWords, prefix(5), false},
	{"bg", unicode.Cyrillic, bg.StopWords, prefix(5), false},
	{"el", unicode.Greek, el.StopWords, prefix(6), false},
	{"ar", unicode.Arabic, ar.StopWords, filters(ar.NormalizeFilter(), ar.StemmerFilter()), false},
	{"fa", unicode.Arabic, fa.StopWords, filters(ar.NormalizeFilter(), fa.NormalizeFilter()), false},
	{"hi", unicode.Devanagari, hi.StopWords, filters(hi.NormalizeFilter(), hi.StemmerFilter()), false},
}

func filters(chain ...analysis.TokenFilter) func(string) string {
	return func(word string) string {
		stream := analysis.TokenStream{{Term: []byte(word)}}
		for _, filter := range chain {
			stream = filter.Filter(stream)
		}
		return string(stream[0].Term)
	}
}

// prefix stems by keeping the first n letters, less a final vowel. For
// languages that inflect at the end of words this is close to a real stemmer.
func prefix(n int) func(string) string {
	return func(word string) string {
		letters := []rune(word)
		letters = letters[:min(n, len(letters))]
		if last := len(letters) - 1; last >= 3 && strings.ContainsRune("aeiouyаеиіоуыьэюяαεηιουω", letters[last]) {
			letters = letters[:last]
		}
		return string(letters)
	}
}

// Parse returns the language with the ISO 639-1 code: English for none, and
// Other for one with no rules.
func Parse(code string) Lang {
	for l := range languages {
		if code == "" || languages[l].code == code {
			return Lang(l)
		}
	}
	return Other
}

func (l Lang) String() string { return languages[l].code }

// Compounds reports whether l writes compound nouns as one word.
func (l Lang) Compounds() bool { return languages[l].compounds }

// Stem returns the term under which a note in language l holds w.
func (l Lang) Stem(w Word) string {
	if w.Kind != Whole || strings.ContainsAny(w.Text, "0123456789") {
		return w.Text
	}
	first, _ := utf8.DecodeRuneInString(w.Text)
	rules := languages[l]
	for other := 0; !unicode.Is(rules.script, first); other++ {
		if other == len(languages) {
			return w.Text
		}
		rules = languages[other]
	}
	if stem := rules.stem(w.Text); stem != "" {
		return stem
	}
	return w.Text
}

var stopWords = sync.OnceValue(func() map[string]Set {
	all := make(map[string]Set, 5000)
	for l := range languages {
		if languages[l].stopWords == nil {
			continue
		}
		for word := range languages[l].stopWords() {
			all[Fold(word)] |= Lang(l).Set()
		}
	}
	return all
})

// StopIn returns the languages in which word is a function word, such as "the".
func StopIn(word string) Set { return stopWords()[word] }

// sampleWords is how much of a text Detect reads.
const sampleWords = 400

// Detect guesses the language of words from its function words and scripts.
// With too little evidence it returns fallback, and sure is false.
func Detect(words []Word, fallback Lang) (l Lang, sure bool) {
	var votes [Count]int
	foreign, total := 0, 0
	for i := 0; i < len(words); i += 1 + len(words)/sampleWords {
		w := words[i]
		if w.Kind == Pair || isDigits(w.Text) {
			continue
		}
		total++
		if w.Text[0] >= utf8.RuneSelf {
			foreign++
		} else if len(w.Text) == 1 {
			continue // single letters are initials and variables as often as words
		}
		for l := range StopIn(w.Text).All {
			votes[l]++
		}
	}
	mostlyForeign := foreign*3 > total
	best := fallback
	for l := range languages {
		if votes[l] > votes[best] {
			best = Lang(l)
		}
	}
	switch {
	case mostlyForeign && (languages[best].script == unicode.Latin || votes[best] == 0):
		return Other, true
	case votes[best] < 2 || votes[best]*25 < total:
		return fallback, false
	}
	return best, true
}

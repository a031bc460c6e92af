// Package facts finds the numbers, dates, names and links in a line of German,
// English or CJK text, and tells whether other text states them too, however it
// spells them. It knows nothing of meaning: it can show that something is
// missing, never that a text is right.
package facts

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

// The kinds of fact.
const (
	Number = "number"
	Unit   = "amount" // a number with its unit
	Date   = "date"
	Name   = "name"
	Link   = "link"
)

// A Fact is something that must survive word for word, apart from spelling.
type Fact struct {
	Kind   string
	Text   string // as written
	Denied bool   // it follows "not" or "instead of"

	readings []string // any one of these keys states it
}

// A Text is what has been read from one line, or gathered from several.
type Text struct {
	Facts []Fact
	Words []string // stems of the words that carry meaning; pairs of CJK characters

	Negated         bool
	german, english int // counts of telltale words
	keys            map[string]bool
	own             map[string]bool // the set of Words
	unitless        []string        // the keys of numbers with no unit beside them
}

type patterns struct{ wikilink, mdlink, address, denial *regexp.Regexp }

var pattern = sync.OnceValue(func() patterns {
	return patterns{
		wikilink: regexp.MustCompile(`\[\[([^\[\]|#\\]*)[^\[\]|]*(?:\|([^\[\]]*))?\]\]`),
		mdlink:   regexp.MustCompile(`\]\((?:<([^<>:#]+)[^<>:]*>|([^()\s:#]+)[^()\s:]*)\)`),
		address:  regexp.MustCompile(`\b[a-zA-Z][a-zA-Z0-9+]*://[^\s<>()\[\]"\x60\p{Han}。、]*[^\s<>()\[\]"\x60\p{Han}。、.,;:!?']|[\w.+-]+@[\w-]+(?:\.[\w-]+)+`),
		denial:   regexp.MustCompile(`(?i)(\b(not|nicht|statt|anstatt|instead of|rather than)( (on|am|the|der|den|dem|des))* |不是)$`),
	}
})

// Read reads one line.
func Read(line string) *Text {
	t := &Text{keys: map[string]bool{}, own: map[string]bool{}}
	line = norm.NFKC.String(joinDigitGroups(line))
	if strings.ContainsAny(line, "[@:") {
		line = t.readLinks(line)
	}
	line = t.readNumbers(t.readDates(line))
	t.readWords(line)
	t.shareUnits(line)
	return t
}

func (t *Text) readLinks(line string) string {
	p := pattern()
	link := func(written, target string) string {
		name := strings.TrimSuffix(strings.ToLower(path.Base(strings.TrimSpace(target))), ".md")
		if name != "." {
			t.add(Fact{Kind: Link, Text: written, readings: []string{"link:" + strings.ReplaceAll(name, " ", "-")}})
			t.Include(Read(strings.NewReplacer("[", " ", "]", " ").Replace(name)))
		}
		return " "
	}
	line = replace(p.wikilink, line, func(m []string, _ string) string { return link(m[0], m[1]) + "· " + m[2] + " " })
	line = replace(p.mdlink, line, func(m []string, _ string) string {
		target := m[1] + m[2]
		if decoded, err := url.PathUnescape(target); err == nil {
			target = decoded
		}
		return link(target, target)
	})
	return replace(p.address, line, func(m []string, _ string) string {
		t.add(Fact{Kind: Link, Text: m[0], readings: []string{"link:" + strings.TrimSuffix(m[0], "/")}})
		return " · "
	})
}

// replace is ReplaceAllStringFunc with the groups, and the text before the match.
func replace(re *regexp.Regexp, s string, with func(groups []string, before string) string) string {
	var b strings.Builder
	at := 0
	for _, m := range re.FindAllStringSubmatchIndex(s, -1) {
		groups := make([]string, len(m)/2)
		for i := range groups {
			if m[2*i] >= 0 {
				groups[i] = s[m[2*i]:m[2*i+1]]
			}
		}
		b.WriteString(s[at:m[0]] + with(groups, s[max(0, m[0]-32):m[0]]))
		at = m[1]
	}
	return b.String() + s[at:]
}

// add records a fact, and the vaguer facts that it implies.
func (t *Text) add(f Fact, implied ...string) {
	t.Facts = append(t.Facts, f)
	t.state(f.readings...)
	t.state(implied...)
}

func (t *Text) state(keys ...string) {
	if t.keys == nil {
		t.keys = map[string]bool{}
	}
	for _, key := range keys {
		t.keys[key] = true
	}
}

// Include makes t state all that other does. Its Facts and Words stay.
func (t *Text) Include(other *Text) {
	for key := range other.keys {
		t.state(key)
	}
	t.german, t.english = t.german+other.german, t.english+other.english
}

// IncludeFor is [Text.Include] of only what could state the words and facts of wanted.
func (t *Text) IncludeFor(other, wanted *Text) {
	for key := range wanted.keys {
		if other.keys[key] {
			t.state(key)
		}
	}
}

// States reports whether the text holds the fact.
func (t *Text) States(f Fact) bool {
	return slices.ContainsFunc(f.readings, func(key string) bool { return t.keys[key] })
}

// Shared counts the words of other that the text holds.
func (t *Text) Shared(other *Text) (count int) {
	for _, word := range other.Words {
		if t.keys["stem:"+word] {
			count++
		}
	}
	return count
}

// Likeness counts the words and figures of other that the text holds.
func (t *Text) Likeness(other *Text) int {
	count := t.Shared(other)
	for _, f := range other.Facts {
		if f.Kind != Name && t.States(f) {
			count++
		}
	}
	return count
}

// Translates reports whether both texts show their language, and it is not the same.
func (t *Text) Translates(other *Text) bool {
	return t.Language() != "" && other.Language() != "" && t.Language() != other.Language()
}

// Covers reports whether the text holds every word and fact of other.
func (t *Text) Covers(other *Text) bool {
	return t.Shared(other) == len(other.Words) && !slices.ContainsFunc(other.Facts, func(f Fact) bool { return !t.States(f) })
}

// CoversWith is [Text.Covers] for a line under headings, whose words it need not
// repeat. A denial is covered only by a denial.
func (t *Text) CoversWith(headings, other *Text) bool {
	lacksWord := func(word string) bool { return !t.keys["stem:"+word] && !headings.keys["stem:"+word] }
	lacksFact := func(f Fact) bool { return !t.States(f) && !headings.States(f) }
	return (t.Negated || !other.Negated) && !slices.ContainsFunc(other.Words, lacksWord) && !slices.ContainsFunc(other.Facts, lacksFact)
}

// Language returns "de" or "en", or "" if the text does not show which.
func (t *Text) Language() string {
	switch {
	case t.german > t.english:
		return "de"
	case t.english > t.german:
		return "en"
	}
	return ""
}

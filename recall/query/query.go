// Package query reads what a user types into a search: filters, spelled as in
// Obsidian's search, and dates. Whatever is not a well-formed filter is plain
// text, so no input is a syntax error; only a date that cannot be read is,
// and more than MaxFilters filters.
package query

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// MaxFilters bounds the filters of a query, each of which is a pass over the vault.
const MaxFilters = 32

// Kind is what a Filter looks at.
type Kind uint8

// The kinds of filter.
const (
	Tag      Kind = iota // tag:house, which also takes house/boiler
	Path                 // path:House
	File                 // file:boiler
	Property             // [status:open], or [status] for any value
	Phrase               // "heat pump"
	Word                 // only as -word
	Before               // before:2024-03
	After                // after:2024-03-14
)

var operators = map[string]Kind{"tag": Tag, "path": Path, "file": File, "before": Before, "after": After}

// A Filter is a condition that every hit meets.
type Filter struct {
	Kind  Kind
	Not   bool
	Key   string // of a Property
	Value string
	Time  time.Time // Before: hits are earlier than this; After: they are not
}

// Query is a parsed search.
type Query struct {
	Text    string // the words to rank by, those of phrases included
	Filters []Filter
}

// Parse reads a search. Relative dates count from now, in its time zone.
func Parse(text string, now time.Time) (Query, error) {
	var (
		q     Query
		words []string
	)
	// Phones and smart typography type curly quotes.
	text = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`).Replace(text)
	balanced := strings.Count(text, `"`)%2 == 0
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimLeftFunc(text, unicode.IsSpace) {
		f, rest, ok := cutFilter(text, balanced)
		if !ok {
			var word string
			word, text = cutWord(text)
			words = append(words, word)
			continue
		}
		if len(q.Filters) == MaxFilters {
			return q, fmt.Errorf("there are more than %d filters; leave some out", MaxFilters)
		}
		if f.Kind == Before || f.Kind == After {
			period, ok := Date(f.Value, now)
			if !ok {
				return q, fmt.Errorf("cannot read the date %q: write it as 2024-03-14, 2024-03 or 2024", f.Value)
			}
			if f.Time = period.From; f.Kind == After {
				f.Time = period.To
			}
		}
		if f.Kind == Phrase && !f.Not {
			words = append(words, f.Value)
		}
		q.Filters, text = append(q.Filters, f), rest
	}
	q.Text = strings.Join(words, " ")
	return q, nil
}

// ParseProse reads a message to an agent. Quotes, brackets and dashes are its
// punctuation, so only the filters with a name, such as tag:, count.
func ParseProse(text string, now time.Time) Query {
	var q Query
	var words []string
	for word := range strings.FieldsSeq(text) {
		one, err := Parse(strings.TrimRight(word, ".,;!?"), now)
		if err == nil && len(one.Filters) == 1 && len(q.Filters) < MaxFilters && !slices.Contains([]Kind{Phrase, Word, Property}, one.Filters[0].Kind) {
			q.Filters = append(q.Filters, one.Filters[0])
		} else {
			words = append(words, word)
		}
	}
	q.Text = strings.Join(words, " ")
	return q
}

// cutFilter reads a filter from the start of text.
func cutFilter(text string, quotes bool) (f Filter, rest string, ok bool) {
	text, f.Not = strings.CutPrefix(text, "-")
	word, _ := cutWord(text)
	name, _, named := strings.Cut(word, ":")
	if kind, known := operators[strings.ToLower(name)]; named && known {
		f.Kind = kind
		f.Value, rest = cutValue(text[len(name)+1:], quotes)
		if kind == Tag {
			f.Value = strings.TrimPrefix(f.Value, "#")
		}
		return f, rest, f.Value != "" && !strings.HasPrefix(f.Value, "//") // file://… is an address
	}
	first, _ := utf8.DecodeRuneInString(text)
	switch {
	case first == '"' && quotes:
		f.Kind = Phrase
		f.Value, rest = cutValue(text, quotes)
		return f, rest, !strings.HasPrefix(f.Value, `"`) && strings.ContainsFunc(f.Value, isAlphanumeric)
	case first == '[' && !strings.HasPrefix(text, "[["):
		return cutProperty(f, text[1:])
	case f.Not && unicode.IsLetter(first): // -5 is a number
		f.Kind = Word
		f.Value, rest = cutWord(text)
		return f, rest, true
	}
	return f, "", false
}

func cutProperty(f Filter, text string) (_ Filter, rest string, ok bool) {
	depth := 0 // the value may be a [[link]]
	end := strings.IndexFunc(text, func(r rune) bool {
		switch r {
		case '[':
			depth++
		case ']':
			depth--
		}
		return depth < 0
	})
	if end < 0 {
		return f, "", false
	}
	key, value, found := strings.Cut(text[:end], ":")
	f.Kind, f.Key, f.Value, rest = Property, strings.Trim(key, ` "`), strings.Trim(value, ` "[]`), text[end+1:]
	if strings.HasPrefix(rest, "(") { // a markdown link
		return f, "", false
	}
	if !found { // [x] is a box, and [1] and [^note] are footnotes
		first, _ := utf8.DecodeRuneInString(f.Key)
		return f, rest, unicode.IsLetter(first) && utf8.RuneCountInString(f.Key) > 1
	}
	return f, rest, f.Key != "" && f.Value != "" && !strings.HasPrefix(f.Value, "//")
}

// cutValue reads a quoted text or else one word.
func cutValue(text string, quotes bool) (value, rest string) {
	if inner, ok := strings.CutPrefix(text, `"`); ok && quotes {
		if value, rest, ok = strings.Cut(inner, `"`); ok {
			return value, rest
		}
	}
	return cutWord(text)
}

func cutWord(text string) (word, rest string) {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], text[end:]
	}
	return text, ""
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

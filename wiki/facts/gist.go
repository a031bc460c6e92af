package facts

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

var (
	markup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` ?\[\^[^\]]*\]|^[-*+] |\[\[(?:[^\]]*[|/])?|\]\]`) })
	token  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}]|(?:[^\PL\p{Han}\p{Hiragana}\p{Katakana}]|\pM)+|-?\pN+(?:[.,:]\pN+)*|[\pS%?]`)
	})
)

// Bare returns a line without its bullet and footnote marks, and with each
// wikilink as its last name.
func Bare(line string) string { return markup().ReplaceAllString(line, "") }

// Gist returns the words of a sentence in order, less the few that never change
// a fact. Two sentences with one gist say the same. There are no stems, because
// "lived" is not "lives".
func Gist(sentence string) (words []string) {
	tokens := token().FindAllString(norm.NFC.String(Bare(sentence)), -1)
	for i, written := range tokens {
		switch word := cases.Fold().String(written); word {
		case "`", "|", "s":
		case "the", "a", "an", "is", "are", "on", "at", "in", "now", "also", "der", "die", "das", "ist", "sind", "am", "im", "jetzt", "auch":
			// Not so in "the heating is on", or "plan A".
			if i > 0 && (written != word || i == len(tokens)-1 && word != "now" && word != "jetzt") {
				words = append(words, word)
			}
		case "me", "my", "ich", "nutzer", "benutzer":
			words = append(words, "user")
		default:
			words = append(words, word)
		}
	}
	return words
}

// Sentences splits a text at line ends, and where a capital follows a full stop
// that ends neither a day of the month nor a title such as "Dr.". Links stay whole.
func Sentences(text string) (all []string) {
	for line := range strings.Lines(text) {
		start, open, english := 0, 0, sync.OnceValue(func() bool { return Read(line[:min(len(line), 1000)]).Language() == "en" })
		for i, c := range line {
			end := i + utf8.RuneLen(c)
			switch {
			case c == '[':
				open++
			case c == ']':
				open = max(open-1, 0)
			case open > 0:
			case c == '。', (c == '!' || c == '?') && strings.HasPrefix(line[end:], " "), c == '.' && stops(line[start:i], line[end:], english):
				all, start = append(all, strings.TrimSpace(line[start:end])), end
			}
		}
		if last := strings.TrimSpace(line[start:]); last != "" {
			all = append(all, last)
		}
	}
	return all
}

// stops reports whether the full stop between two texts ends a sentence.
func stops(before, after string, english func() bool) bool {
	next := strings.TrimLeft(after, " ")
	if initial, _ := utf8.DecodeRuneInString(next); next == after || !unicode.IsUpper(initial) {
		return false
	}
	next, _, _ = strings.Cut(next, " ")
	word := before[strings.LastIndexByte(before, ' ')+1:]
	first, _ := utf8.DecodeRuneInString(word)
	if len(word) <= 2 && unicode.IsDigit(first) { // "14. März" and "3. Stock" go on
		return english() && months()[strings.ToLower(strings.TrimRight(next, ".,\r\n"))] == 0
	}
	return word != "Mrs" && word != "Prof" && (len(word) > 2 || unicode.IsLower(first))
}

// Twisted reports whether a sentence that retells another, in any language, has
// its names or figures in another order, or a figure with another name. It looks
// only at those that both have, and of the first sentence not at what it denies.
func Twisted(said, retold string) bool {
	from, to := anchors(said), anchors(retold)
	last, owner := map[string]int{}, -1
	for _, f := range to {
		after, seen := last[f.Kind]
		if !seen {
			after = -1
		}
		same := func(o Fact) bool {
			return slices.ContainsFunc(o.readings, func(key string) bool { return slices.Contains(f.readings, key) })
		}
		at := slices.IndexFunc(from[after+1:], same)
		if at < 0 {
			if after >= 0 && !same(from[after]) && slices.ContainsFunc(from, same) {
				return true
			}
			continue
		}
		at += after + 1
		if last[f.Kind] = at; f.Kind == Name {
			owner = at
		} else if owner >= 0 && owner < at && movedOn(from[owner+1:at], f.Kind) {
			return true
		}
	}
	return false
}

// movedOn reports whether facts hold a figure of a kind, and a name after it.
func movedOn(between []Fact, kind string) bool {
	at := slices.IndexFunc(between, func(f Fact) bool { return f.Kind == kind })
	return at >= 0 && slices.ContainsFunc(between[at:], func(f Fact) bool { return f.Kind == Name })
}

// anchors returns the names, numbers and dates of a sentence in their order.
func anchors(sentence string) []Fact {
	const most = 200 // no sentence has more, and comparing them takes their square
	sentence = strings.NewReplacer("the user", "Me", "The user", "Me", "der Nutzer", "Me", "Der Nutzer", "Me").Replace(Bare(sentence))
	list := slices.DeleteFunc(Read(sentence).Facts, func(f Fact) bool { return f.Denied || f.Kind == Unit || f.Kind == Link })
	list = list[:min(len(list), most)]
	place := func(f Fact) int { return IndexWords(sentence, f.Text) }
	slices.SortStableFunc(list, func(a, b Fact) int { return place(a) - place(b) })
	return list
}

// IndexWords is strings.Index for whole words: "4 March" is not in "14 March".
func IndexWords(text, part string) int {
	for from := 0; ; {
		i := strings.Index(text[from:], part)
		if i < 0 || part == "" {
			return -1
		}
		if i += from; Boundary(text, i) && Boundary(text, i+len(part)) {
			return i
		}
		from = i + 1
	}
}

// Boundary reports whether an offset is not inside a word.
func Boundary(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	return !InWord(before) || !InWord(after)
}

// InWord reports whether c can be part of a word that blanks set off.
func InWord(c rune) bool { return unicode.In(c, unicode.L, unicode.Nd, unicode.M) && !IsCJK(c) }

// Words returns the runs of letters and digits in a text, with blanks between them.
func Words(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(c rune) bool { return !unicode.In(c, unicode.L, unicode.M, unicode.N) }), " ")
}

// ReadAll gathers what the lines of a text state.
func ReadAll(text string) *Text {
	all := &Text{}
	for line := range strings.Lines(text) {
		all.Include(Read(line))
	}
	return all
}

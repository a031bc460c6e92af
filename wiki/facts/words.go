package facts

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

type class int

const (
	english class = 1 << iota
	german
	filler     // says nothing of the language
	determiner // announces a German noun
	negation
)

var classes = sync.OnceValue(func() map[string]class {
	all := map[string]class{}
	for c, words := range map[class]string{
		english: "the and or but of to on at by for from with as is are were be been has have had does did it its he she they " +
			"we you his her their our your my this that these those there here which who what when where if then than since until after " +
			"before about into would should can could must now still very just only some any all each every both because user",
		german: "und oder aber ist sind wird werden wurde hat haben hatte er sie es wir ich du mit von zu auf für bei aus nach seit " +
			"bis über unter vor als wie wenn dass weil auch noch nur schon sehr jetzt sich soll muss kann um nutzer benutzer",
		german | determiner: "der die das den dem des ein eine einen einem einer eines im zum zur vom beim sein seine seinen seinem " +
			"ihr ihre ihren ihrem mein meine meinen unser unsere dieser diese dieses jeden jede jeder alle",
		filler:              "a i s t in an was war will also so remember note actually correction please yes today",
		filler | determiner: "am",
		english | negation:  "not no never none nothing nobody neither nor without isn aren doesn don didn wasn weren hasn haven cannot",
		german | negation:   "nicht nichts kein keine keinen keinem keiner nie niemals niemand weder ohne",
	} {
		for word := range strings.FieldsSeq(words) {
			all[word] = c
		}
	}
	return all
})

// IsCJK reports whether c belongs to a script that puts no blanks between words.
func IsCJK(c rune) bool {
	return c >= 0x1100 && (c == 'ー' || unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul))
}

type word struct {
	text, lower string
	first       bool // of a sentence
}

// split returns the words of a line. A change of script ends a word.
func split(line string) (words []word) {
	script := func(c rune) int {
		switch {
		case c == 'ー' || c >= 0x30a0 && unicode.Is(unicode.Katakana, c):
			return 3
		case IsCJK(c):
			return 2
		case unicode.IsLetter(c) || unicode.IsMark(c):
			return 1
		}
		return 0
	}
	start, current, first := 0, 0, true
	for i, c := range line + " " {
		if next := script(c); next != current {
			if current != 0 {
				words, first = append(words, word{line[start:i], strings.ToLower(line[start:i]), first}), false
			}
			start, current = i, next
		}
		first = first || strings.ContainsRune(".!?", c)
	}
	return words
}

func (t *Text) readWords(line string) {
	words := split(line)
	t.Negated = strings.Contains(line, "n't") || strings.Contains(line, "n’t")
	for _, w := range words {
		c := classes()[w.lower]
		t.german, t.english = t.german+min(int(c&german), 1), t.english+int(c&english)
		t.Negated = t.Negated || c&negation != 0
	}
	for i, w := range words {
		initial, _ := utf8.DecodeRuneInString(w.text)
		plain := unaccent().Replace(w.lower)
		t.state("word:" + plain)
		switch digits, month := numberWords()[w.lower], months()[w.lower]; {
		case IsCJK(initial):
			t.readCJK(w.text)
		case digits == "1":
			t.state("number:1")
			t.unitless = append(t.unitless, "number:1")
		case digits != "":
			t.add(Fact{Kind: Number, Text: w.text, readings: []string{"number:" + digits, "word:" + plain}})
			t.unitless = append(t.unitless, "number:"+digits)
		case classes()[w.lower] != 0:
		case month > 0 && unicode.IsUpper(initial) && w.lower != "jan":
			t.add(Fact{Kind: Date, Text: w.text, readings: []string{dateKey(0, month, 0)}})
		default:
			t.addWord(stem(plain))
			if t.isName(words, i) {
				readings := []string{"word:" + plain, "word:" + plain + "s", "word:" + strings.TrimSuffix(plain, "s")}
				t.add(Fact{Kind: Name, Text: w.text, readings: readings})
			}
		}
	}
}

func (t *Text) addWord(stem string) {
	if !t.own[stem] {
		t.Words = append(t.Words, stem)
	}
	t.own[stem] = true
	t.state("stem:" + stem)
}

// readCJK takes pairs of characters for words, and katakana for a name.
func (t *Text) readCJK(run string) {
	chars := []rune(run)
	for i := range max(len(chars)-1, 1) {
		t.addWord(string(chars[i:min(i+2, len(chars))]))
	}
	for _, c := range chars {
		t.state("stem:" + string(c))
	}
	t.Negated = t.Negated || strings.ContainsAny(run, "不没沒") || strings.Contains(run, "ない")
	if len(chars) > 1 && unicode.Is(unicode.Katakana, chars[0]) {
		t.add(Fact{Kind: Name, Text: run, readings: []string{"word:" + run}})
	}
}

// isName guesses by capitals. German gives them to every noun, and both
// languages to the first word of a sentence, so there it looks further.
func (t *Text) isName(words []word, i int) bool {
	w := words[i]
	endsIn := func(endings string) bool {
		return slices.ContainsFunc(strings.Fields(endings), func(end string) bool { return strings.HasSuffix(w.lower, end) })
	}
	_, width := utf8.DecodeRuneInString(w.text)
	switch {
	case w.text == w.lower || len(w.text) == width || slices.Contains([]string{"eur", "euro", "usd", "dollar", "prozent", "dr", "mr", "mrs", "ms"}, w.lower):
		return false
	case strings.ContainsFunc(w.text[width:], unicode.IsUpper):
		return true
	case t.Language() == "de":
		announced := func(at int) bool { return at >= 0 && classes()[words[at].lower]&determiner != 0 }
		adjective := i > 0 && words[i-1].text == words[i-1].lower
		return !endsIn("ung ungen heit keit schaft tion tät") && !announced(i-1) && (!adjective || !announced(i-2))
	}
	return !w.first || !endsIn("ed ing ly ers kes ves nts rks ses eds ays ns")
}

var unaccent = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue", "ß", "ss", "é", "e", "è", "e")
})

// MostShared is a bound on how many of the text's words a line holds, for a
// small part of the cost of reading that line.
func (t *Text) MostShared(line string) (count int) {
	line = unaccent().Replace(strings.ToLower(norm.NFKC.String(line)))
	for _, word := range t.Words {
		if strings.Contains(line, word) {
			count++
		}
	}
	return count
}

// stem is crude on purpose: it serves both languages, and only counts overlap.
func stem(word string) string {
	for _, ending := range []string{"ing", "ed", "es", "en", "s", "e", "t"} {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= 3 {
			word = rest
			break
		}
	}
	chars := []rune(word)
	return string(chars[:min(len(chars), 6)])
}

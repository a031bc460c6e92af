package privacy

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A spelling is a text reduced to its letters and digits, without web addresses.
type spelling struct {
	text    string
	letters []byte // one for each, or three for a character that is a word or syllable
	words   []word
}

type word struct{ letter, offset int32 } // where it starts in letters and in text

func spell(text string) spelling {
	s := spelling{text: norm.NFC.String(text), letters: make([]byte, 0, len(text))}
	inWord, inAddress := false, false
	for at, r := range s.text {
		if r == 'h' && !inWord && (strings.HasPrefix(s.text[at:], "https://") || strings.HasPrefix(s.text[at:], "http://")) {
			inAddress = true
		} else if inAddress && (unicode.IsSpace(r) || r == ')') {
			inAddress = false
		}
		if inAddress || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			inWord = false
			continue
		}
		dense := r >= 0x2e80                              // Chinese, Japanese and Korean
		if !inWord || dense || r >= 0xe00 && r < 0x1100 { // and Thai and its neighbours, which have no spaces either
			s.words = append(s.words, word{int32(len(s.letters)), int32(at)})
		}
		if inWord = !dense; dense {
			s.letters = append(s.letters, byte(r>>16), byte(r>>8))
		}
		s.letters = append(s.letters, byte(unicode.ToLower(r)))
	}
	return s
}

// run returns the letters from a word on: runLetters, or fewer at the end.
func (s spelling) run(i int) []byte {
	rest := s.letters[s.words[i].letter:]
	return rest[:min(len(rest), runLetters)]
}

// wordsOfRun returns a run as words to search for, without the signs of a query.
func (s spelling) wordsOfRun(i int) string {
	end := len(s.text)
	if n := slices.IndexFunc(s.words[i:], func(w word) bool { return w.letter >= s.words[i].letter+runLetters }); n >= 0 {
		end = int(s.words[i+n].offset)
	}
	return strings.Join(strings.FieldsFunc(strings.ToLower(s.text[s.words[i].offset:end]), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	}), " ")
}

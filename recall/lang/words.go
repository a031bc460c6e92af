// Package lang turns text into the terms that keyword search compares.
//
// Words splits text of any script into words that are blind to case, accents
// and Unicode composition. Scripts written without spaces yield each character
// and each pair of neighbours instead. A Lang then knows which words carry no
// meaning and how to reduce the others to a stem. A note is stemmed in its own
// language, which Detect guesses, and a query in each language that it may
// meet, so a wrong guess costs a little recall but never hides an exact word.
package lang

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxWordBytes bounds a word; longer runs are hashes or keys, found by their start.
const maxWordBytes = 64

// Kind says how a Word was cut from the text.
type Kind uint8

// The kinds of word.
const (
	Whole Kind = iota // delimited by spaces or punctuation
	Char              // one character of a script without spaces
	Pair              // two such characters; it stands before the Char that ends it
)

// A Word is one folded word and the bytes of the text that it came from.
type Word struct {
	Text       string
	Start, End int
	Kind       Kind
}

// Words appends the words of text to dst.
func Words(dst []Word, text string) []Word {
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case !inWord(r):
			i += size
		case unspaced(r):
			dst, i = appendChars(dst, text, i)
		default:
			dst, i = appendWhole(dst, text, i)
		}
	}
	return dst
}

func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r)
}

// attached reports whether r belongs to the letter before it: an accent, a
// vowel sign, a soft hyphen or a half-width voicing mark.
func attached(r rune) bool {
	return r >= utf8.RuneSelf && (unicode.IsMark(r) || r == '\u00ad' || r == '\uff9e' || r == '\uff9f')
}

// unspaced reports whether r is of a script whose words spaces do not delimit.
// Korean has spaces, but joins particles to its words.
func unspaced(r rune) bool {
	return r >= 0x0e00 && (r == 'ー' || r == 'ｰ' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
		unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

func appendChars(dst []Word, text string, i int) ([]Word, int) {
	var last Word
	for i < len(text) {
		r, size := utf8.DecodeRuneInString(text[i:])
		if !inWord(r) || !unspaced(r) {
			break
		}
		end := i + size
		for end < len(text) && end-i < maxWordBytes {
			next, size := utf8.DecodeRuneInString(text[end:])
			if medialJamo := 0x1160 <= next && next <= 0x11ff; !attached(next) && !medialJamo {
				break
			}
			end += size
		}
		char := Word{Text: norm.NFKC.String(text[i:end]), Start: i, End: end, Kind: Char}
		if last.Text != "" {
			dst = append(dst, Word{Text: last.Text + char.Text, Start: last.Start, End: end, Kind: Pair})
		}
		dst = append(dst, char)
		last, i = char, end
	}
	return dst, i
}

func appendWhole(dst []Word, text string, start int) ([]Word, int) {
	end := wordEnd(text, start)
	word := text[start:end]
	// 4,200 and 4.200 are the number 4200.
	for len(word) < maxWordBytes && isDigits(word) && end < len(text) && (text[end] == ',' || text[end] == '.') {
		group := text[end+1 : wordEnd(text, end+1)]
		if len(group) != 3 || !isDigits(group) {
			break
		}
		word, end = word+group, end+4
	}
	next := end
	if ending, after := clitic(text, end); ending == "t" {
		word, end, next = word+"'t", after, after
	} else if ending != "" {
		next = after
	}
	if len(word) > maxWordBytes {
		word = strings.ToValidUTF8(word[:maxWordBytes], "")
	}
	return append(dst, Word{Text: Fold(word), Start: start, End: end}), next
}

func wordEnd(text string, i int) int {
	for i < len(text) {
		r, size := utf8.DecodeRuneInString(text[i:])
		if (!inWord(r) || unspaced(r)) && !attached(r) {
			break
		}
		i += size
	}
	return i
}

// clitic returns the English ending, such as the s of "boiler's", that starts
// with an apostrophe at i, and where it ends.
func clitic(text string, i int) (string, int) {
	r, size := utf8.DecodeRuneInString(text[i:])
	if r != '\'' && r != '’' {
		return "", i
	}
	end := wordEnd(text, i+size)
	switch ending := strings.ToLower(text[i+size : end]); ending {
	case "s", "t", "d", "m", "ll", "re", "ve":
		return ending, end
	}
	return "", i
}

func isDigits(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}

// plainLetters spells the letters that Unicode does not decompose.
var plainLetters = map[rune]string{
	'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'ł': "l", 'đ': "d", 'ð': "d", 'þ': "th", 'ı': "i", 'ς': "σ", '\u00ad': "",
}

// Fold lowers the case of s and removes its accents. Marks that are letters in
// their own right, as in Indic scripts and kana, stay.
func Fold(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(s)
	}
	var b strings.Builder
	b.Grow(len(s))
	for _, r := range norm.NFKD.String(s) {
		r = unicode.ToLower(r)
		if plain, ok := plainLetters[r]; ok {
			b.WriteString(plain)
		} else if accent := r < 0x0900 && unicode.Is(unicode.Mn, r); !accent {
			b.WriteRune(r)
		}
	}
	return norm.NFC.String(b.String())
}

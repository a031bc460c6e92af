package note

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Shorten cuts text to at most limit characters, the last of which is then "…".
func Shorten(text string, limit int) string {
	if limit <= 0 {
		return ""
	}
	count, end := 0, 0
	for i := range text {
		if count == limit {
			return strings.TrimRightFunc(text[:end], unicode.IsSpace) + "…"
		}
		count, end = count+1, i
	}
	return text
}

// OneLine puts text on one line, with single spaces between its words.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// ShortLine is [Shorten] of [OneLine]. It reads no more of text than it needs.
func ShortLine(text string, limit int) string {
	var words []string
	size := 0
	for word := range strings.FieldsSeq(text) {
		words = append(words, word)
		if size += len(word); size > limit*utf8.UTFMax {
			break
		}
	}
	return Shorten(strings.Join(words, " "), limit)
}

// Prefix returns at most size bytes from the start of text. It splits no
// character and marks no cut.
func Prefix(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:max(size, 0)]
}

// LineFeeds ends each line of a text with a line feed alone.
func LineFeeds(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// Fold makes equal the spellings of a name or tag that Obsidian takes for one: in
// any letter case, and with its accents composed or not.
func Fold(name string) string { return norm.NFC.String(strings.ToLower(name)) }

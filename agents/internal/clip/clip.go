// Package clip shortens text for models and people, between words.
package clip

import (
	"strings"
	"unicode/utf8"

	"github.com/somora/somora/vault/note"
)

// Line returns the start of a text on one line.
func Line(text string, size int) string {
	return Text(note.OneLine(Text(text, 0, 4*size)), 0, size)
}

// Text returns a window of text, with an ellipsis where it was cut.
func Text(text string, from, size int) string {
	start, end := Window(text, from, size)
	clipped := text[start:end]
	if start > 0 {
		clipped = "… " + clipped
	}
	if end < len(text) {
		clipped += " …"
	}
	return clipped
}

// Window places at most size bytes in text, starting near from. It cuts
// between words where a gap is near, and never inside a character.
func Window(text string, from, size int) (start, end int) {
	size = max(0, size)
	start = max(0, min(from, len(text)-size))
	end = min(len(text), start+size)
	near := min(40, size/2)
	if start > 0 {
		start += strings.IndexAny(text[start:start+near], " \n") + 1
	}
	if end < len(text) {
		if gap := strings.LastIndexAny(text[end-near:end], " \n"); gap >= 0 {
			end += gap - near
		}
	}
	for start < end && !utf8.RuneStart(text[start]) {
		start++
	}
	for start < end && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return start, end
}

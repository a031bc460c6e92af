package termtext

import (
	"bytes"
)

// The limits of one line of markdown.
const (
	MaxLineLinks = 1000
	MaxNesting   = 200 // of quotes and lists
)

// Tangled reports whether a line has so many links or levels that goldmark, whose
// time grows with their square, could take minutes.
func Tangled(src []byte) bool {
	for line := range bytes.Lines(src) {
		if len(line) <= MaxNesting {
			continue
		}
		margin, levels := line[:len(line)-len(bytes.TrimLeft(line, "> \t-*+.)0123456789"))], 0
		for _, marker := range []string{">", "- ", "* ", "+ ", ". ", ") ", "\t"} {
			levels += bytes.Count(margin, []byte(marker))
		}
		if levels > MaxNesting || bytes.Count(line, []byte("](")) > MaxLineLinks {
			return true
		}
	}
	return false
}

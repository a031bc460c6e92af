package termtext

import (
	"bytes"
)

// The limits of markdown: two for a line, and one for a paragraph.
const (
	MaxLineLinks = 1000
	MaxNesting   = 200    // of quotes and lists
	MaxMarks     = 20_000 // that may open or close emphasis or a link
)

// Tangled reports whether a text has so many links, levels or marks that goldmark, whose
// time grows with their square, could take minutes.
func Tangled(src []byte) bool {
	marks, earlier := 0, 0 // of this paragraph, and the squares of those before it
	for line := range bytes.Lines(src) {
		if len(bytes.TrimSpace(line)) == 0 || bytes.HasPrefix(line, []byte("- ")) {
			marks, earlier = 0, earlier+marks*marks
		}
		for _, mark := range []string{"*", "_", "==", "~~", "]("} {
			marks += bytes.Count(line, []byte(mark))
		}
		if earlier+marks*marks > MaxMarks*MaxMarks {
			return true
		}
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

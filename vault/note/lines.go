package note

import "strings"

// SplitLines returns the lines of a text with their endings: LF, CRLF or CR.
func SplitLines(text string) []string {
	var lines []string
	for text != "" {
		end := strings.IndexAny(text, "\r\n") + 1
		if end == 0 {
			end = len(text)
		} else if strings.HasPrefix(text[end-1:], "\r\n") {
			end++
		}
		lines, text = append(lines, text[:end]), text[end:]
	}
	return lines
}

// LineEnding returns the ending that a line added to src should have.
func LineEnding(src []byte) string { return lineEnding(src, lineEnd(src, 0)) }

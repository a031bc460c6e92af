package note

import (
	"slices"
	"strings"
)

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

// quote makes lines of a callout, each after its own line break.
func quote(text, indent, eol string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(eol + strings.TrimRight(indent+"> "+strings.TrimSuffix(line, "\n"), " "))
	}
	return out.String()
}

// Beneath returns src with one more [!somora] callout under a request's answer
// and the callouts that were put there before. req must have an answer.
func Beneath(src []byte, req Request, title, body string) []byte {
	n := Parse(src)
	last := req.AnswerEndLine
	for end := n.answerEnd(n.skipBlank(last + 1)); end > 0; end = n.answerEnd(n.skipBlank(last + 1)) {
		last = end
	}
	at := lineEnd(src, n.line(last).End)
	eol := lineEnding(src, at)
	callout := eol + quote("[!"+answerType+"] "+title+"\n"+body, req.Indent, eol)
	if next := min(len(src), at+len(eol)); joinsCallout(src[next:lineEnd(src, next)], req.Indent) {
		callout += eol
	}
	return slices.Concat(src[:at], []byte(callout), src[at:])
}

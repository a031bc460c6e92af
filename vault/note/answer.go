package note

import (
	"bytes"
	"slices"
	"strings"
)

// Answer returns src with the request's send mark removed and a [!somora]
// callout beneath it, in place of the one that is there, if any. req must come
// from the Requests of these same bytes, and a model's body must have been
// through Inert.
//
// If text follows directly, a blank line is put after the callout, which would
// otherwise take that text in. Likewise one is put before a request that was
// typed directly under a quote, an earlier answer or HTML, which would take the
// callout in. Every other byte stays.
func Answer(src []byte, req Request, title, body string) []byte {
	from := lineEnd(src, req.Span.End)
	to := from
	if !req.Answer.Empty() {
		from = len(bytes.TrimSuffix(bytes.TrimSuffix(src[:req.Answer.Start], []byte("\n")), []byte("\r")))
		to = lineEnd(src, req.Answer.End)
	}
	answer := callout(src, Span{from, to}, req.Indent, title, body)
	mark := req.Mark
	if mark.Empty() {
		mark = Span{from, from}
	}
	start, gap := bytes.LastIndexAny(src[:req.Span.Start], "\r\n")+1, ""
	if req.captive {
		gap = lineEnding(src[:start], start)
	}
	return slices.Concat(src[:start], []byte(gap), src[start:mark.Start], src[mark.End:from], []byte(answer), src[to:])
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
	return slices.Concat(src[:at], []byte(lineEnding(src, at)+callout(src, Span{at, at}, req.Indent, title, body)), src[at:])
}

// callout returns the lines, each after its own line break, that are to take the
// place of a span that starts and ends at the end of a line.
func callout(src []byte, place Span, indent, title, body string) string {
	lead := lineEnding(src, place.Start) + indent + "> "
	var out strings.Builder
	out.WriteString(strings.TrimRight(lead+"[!"+answerType+"] "+OneLine(title), " "))
	for line := range strings.Lines(strings.TrimRight(strings.TrimLeft(LineFeeds(body), "\n"), " \t\n")) {
		line = strings.TrimSuffix(line, "\n")
		if text := strings.TrimLeft(line, " \t"); opensCallout([]byte(text)) {
			line = line[:len(line)-len(text)] + `\` + text // it would end the answer
		}
		if line == "" {
			out.WriteString(strings.TrimSuffix(lead, " "))
		} else {
			out.WriteString(lead + line)
		}
	}
	// The ending of the line before keeps a lone CR from pairing with an LF.
	eol := lineEnding(src, place.End)
	if next := min(len(src), place.End+len(eol)); joinsCallout(src[next:lineEnd(src, next)], indent) {
		out.WriteString(eol)
	}
	return out.String()
}

// joinsCallout reports whether line could be read as more of a callout above
// it. A list's next item cannot, and a blank line would spread the list out.
func joinsCallout(line []byte, indent string) bool {
	blanks := blankWidth(line)
	return blanks < len(line) && (blanks >= len(indent) || bulletWidth(line[blanks:]) == 0)
}

func lineEnd(src []byte, from int) int {
	if i := bytes.IndexAny(src[from:], "\r\n"); i >= 0 {
		return from + i
	}
	return len(src)
}

// lineEnding returns the line ending at end or, on the last line, the one before.
func lineEnding(src []byte, end int) string {
	if end == len(src) {
		end = bytes.LastIndexAny(src, "\r\n")
		if end < 0 {
			return "\n"
		}
		if bytes.HasSuffix(src[:end+1], []byte("\r\n")) {
			end--
		}
	}
	if bytes.HasPrefix(src[end:], []byte("\r\n")) {
		return "\r\n"
	}
	return string(src[end])
}

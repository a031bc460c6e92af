package note

import "strings"

// PrivateMark ends an answer that drew on private text. The answer may land in
// a note that is not private, and the mark keeps it from travelling on with
// that note.
const PrivateMark = "From private notes, so kept from remote models."

// WithoutPrivateAnswers takes the answers that bear [PrivateMark] out of a note.
func WithoutPrivateAnswers(text string) string {
	if !strings.Contains(text, PrivateMark) {
		return text
	}
	var out strings.Builder
	done := 0
	for _, c := range Parse([]byte(text)).Callouts {
		if c.Type == "somora" && c.Span.Start >= done && strings.Contains(text[c.Span.Start:c.Span.End], PrivateMark) {
			out.WriteString(text[done:c.Span.Start] + "> (an answer from private notes is left out)")
			done = c.Span.End
		}
	}
	return out.String() + text[done:]
}

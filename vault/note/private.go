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
	// By lines, because an answer is no less private once it has ended up in
	// code or a comment.
	var out strings.Builder
	n, done := &Note{src: withLineFeeds([]byte(text))}, 0
	n.findLines()
	content := func(no int) string { return text[n.head(no).content:n.line(no).End] }
	for no := 1; no <= len(n.starts); no++ {
		first, quotes := no, n.head(no).quotes
		if quotes == 0 || !strings.HasPrefix(strings.ToLower(content(no)), "[!"+answerType) {
			continue
		}
		for next := n.head(no + 1); next.quotes > quotes || next.quotes == quotes && !opensCallout([]byte(content(no+1))); next = n.head(no + 1) {
			no++
		}
		if start, end := n.head(first).content, n.line(no).End; strings.Contains(text[start:end], PrivateMark) {
			out.WriteString(text[done:start] + "(an answer from private notes is left out)")
			done = end
		}
	}
	return out.String() + text[done:]
}

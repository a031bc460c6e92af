package rem

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/somora/somora/dreams"
	"github.com/somora/somora/vault/note"
)

// maxAnswer is how many bytes of an agent's answer are shown, for the sense of what follows.
const maxAnswer = 600

// A message is a piece of what is read: of a conversation, or of a note.
type message struct {
	text    string
	user    bool   // the user wrote it
	trusted bool   // with no text from outside beside it
	old     bool   // it has been read, and is shown only for the sense of what follows
	loop    string // "start" or "end" for the edge of a review loop, which has no text
	note    string // the note in which it was typed
	at      time.Time
	through int64 // the marker for when it has been read; 0 within a long message
}

func (m message) quotable() bool { return m.user && !m.old }

// ownWords leaves out what the user only quotes: code blocks and quotations.
func ownWords(text string) string {
	var own strings.Builder
	code, at := note.Parse([]byte(text)).Code, 0
	for line := range strings.Lines(text) {
		start, end := at+len(line)-len(strings.TrimLeft(line, " \t")), at+len(strings.TrimRight(line, "\r\n"))
		for len(code) > 0 && code[0].End <= start {
			code = code[1:]
		}
		if at += len(line); !quoted(line) && (len(code) == 0 || code[0].Start > start || code[0].End < end) {
			own.WriteString(line)
		}
	}
	return strings.TrimSpace(own.String())
}

func quoted(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " \t-*+\ufeff"), ">") }

// parts cuts messages into runs of about room bytes, each with something to
// quote, and each opened by the end of the one before.
func parts(messages []message, room int) (all [][]message) {
	const label = len("[assistant] \n\n")
	var part []message
	size, lead := 0, min(maxAnswer, room/8)
	flush := func() {
		if slices.ContainsFunc(part, message.quotable) {
			all = append(all, part)
		}
		part, size = opening(part, lead), 2*(lead+label)
	}
	for _, m := range messages {
		if m.old {
			m.text, m.through = dreams.Clip(m.text, lead), 0
		}
		for rest := m.text; rest != ""; {
			piece := m
			if piece.text, rest = cut(rest, room*2/3); rest != "" {
				piece.through = 0
			}
			if size+len(piece.text)+label > room {
				flush()
			}
			part, size = append(part, piece), size+len(piece.text)+label
		}
	}
	flush()
	return all
}

// opening returns the last two messages as ones that have been read.
func opening(messages []message, length int) []message {
	last := slices.Clone(messages[max(0, len(messages)-2):])
	for i := range last {
		last[i].text, last[i].old, last[i].through = dreams.Clip(last[i].text, length), true, 0
	}
	return last
}

// cut takes up to size bytes off a text, if it can at the end of a line or sentence.
func cut(text string, size int) (head, rest string) {
	if len(text) <= size {
		return text, ""
	}
	for size > 1 && !utf8.RuneStart(text[size]) {
		size--
	}
	for _, end := range []string{"\n", ". ", "。", " "} {
		if at := strings.LastIndex(text[:size], end); at > size/2 {
			size = at + len(end)
			break
		}
	}
	return text[:size], text[size:]
}

// loose drops what a faithful quote may get wrong: white space, case and quote marks.
func loose(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsSpace(c) || unicode.Is(unicode.Quotation_Mark, c) || c == '`' || c == '´' || c == 'ʼ' {
			return -1
		}
		return c
	}, cases.Fold().String(norm.NFC.String(text)))
}

// quotes tells whether quote stands in text, and cuts no number in two: "4 March"
// is no quote from "14 March".
func quotes(text, quote string) bool {
	text, quote = loose(text), loose(quote)
	digit := func(s string, at int) bool { return 0 <= at && at < len(s) && '0' <= s[at] && s[at] <= '9' }
	for from := 0; quote != ""; from++ {
		at := strings.Index(text[from:], quote)
		if at < 0 {
			break
		}
		from += at
		if end := from + len(quote); (!digit(text, from-1) || !digit(text, from)) && (!digit(text, end-1) || !digit(text, end)) {
			return true
		}
	}
	return false
}

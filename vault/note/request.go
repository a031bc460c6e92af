package note

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/util"
)

// answerType is the type of the callouts that hold answers.
const answerType = "somora"

// A Request is a line that starts with "@name", and the lines that go with it.
// Whether the name is an agent's is for the caller to decide.
type Request struct {
	Agent         string // lower case
	Text          string // without name, mark and indentation; the same once answered
	Line, EndLine int
	Span          Span // from the '@' to the end of the last line, mark included
	// Mark is the send mark with the blanks before it, and with the line break
	// before it if it has a line to itself. It is empty if there is none.
	Mark Span
	// Answer is the [!somora] callout beneath, from the start of its first line
	// to the end of its last. It is empty if there is none. If the request has
	// no mark, a blank line may lie between, as formatters put one there.
	Answer        Span
	AnswerEndLine int
	Indent        string // what a line needs to stay inside the request's list item
	Ignored       string // why it must not run: "code", "quote", "comment" or "frontmatter"

	captive bool // see place
}

// Requests returns the note's requests in order: those with a send mark (">>",
// "»" or one of extraMarks), those that are answered, and those with neither,
// which are taken to be one line long. In code, quotes, comments and
// frontmatter only marked ones are reported, with Ignored set.
//
// A request runs to its mark or answer, but never across the end of its
// paragraph or the start of another request.
func (n *Note) Requests(extraMarks ...string) []Request {
	if bytes.IndexByte(n.src, '@') < 0 {
		return nil
	}
	marks := []string{">>", "»"}
	for _, mark := range extraMarks {
		if mark = strings.TrimSpace(mark); mark != "" {
			marks = append(marks, mark)
		}
	}
	var requests []Request
	for no := 1; no <= len(n.starts); no++ {
		if h := n.head(no); h.agent != "" {
			req := n.request(no, h, marks)
			if req.Ignored == "" || !req.Mark.Empty() {
				requests = append(requests, req)
			}
			no = max(req.EndLine, req.AnswerEndLine)
		}
	}
	return requests
}

// A head is the start of a line, taken apart.
type head struct {
	quotes  int  // how many '>' lead it
	item    bool // it has a bullet or number
	content int  // where what follows those starts
	at      int  // and what follows a box
	agent   string
	text    int // where the words after the agent's name start
}

func (n *Note) head(no int) head {
	line := n.line(no)
	var h head
	h.content, h.quotes, h.item = leadWidth(n.bytes(line))
	h.content += line.Start
	h.at = h.content
	if h.item {
		h.at += boxWidth(n.src[h.at:line.End])
	}
	if pasted := pastedLead(n.src[h.content:line.End], h.item); pasted > 0 {
		h.at = h.content + pasted
	}
	name, width := mention(n.src[h.at:line.End])
	h.agent, h.text = strings.ToLower(name), h.at+width
	return h
}

// pastedLead measures what stands before the '@' of a line whose bullet, box or
// indentation has no-break spaces, as text from a web page or a phone may. That
// is no list to markdown, but it looks like one. For other lines it returns 0.
func pastedLead(content []byte, item bool) int {
	const lookAhead = 40
	at := bytes.IndexByte(content[:min(len(content), lookAhead)], '@')
	if at <= 0 {
		return 0
	}
	plain := bytes.Map(func(c rune) rune {
		if unicode.Is(unicode.Zs, c) {
			return ' '
		}
		return c
	}, content[:at])
	width, quotes, bullet := leadWidth(plain)
	if item || bullet {
		width += boxWidth(plain[width:])
	}
	if len(plain) == at || width < len(plain) || quotes > 0 {
		return 0
	}
	return at
}

// leadWidth measures the indentation, quote marks and bullets that lead a line.
func leadWidth(line []byte) (width, quotes int, item bool) {
	for {
		width += blankWidth(line[width:])
		if bullet := bulletWidth(line[width:]); bullet > 0 {
			item, width = true, width+bullet
		} else if width < len(line) && line[width] == '>' {
			quotes, width = quotes+1, width+1
		} else {
			return width, quotes, item
		}
	}
}

// mention reads a leading "@name", "@name:" or "@name,", but no "@name.org".
func mention(s []byte) (name string, width int) {
	if len(s) == 0 || s[0] != '@' {
		return "", 0
	}
	latin := len(s) > 1 && isLetter(s[1])
	width = 1 + bytes.IndexFunc(s[1:], func(c rune) bool {
		return !isWordRune(c) && !unicode.IsMark(c) && c != '-' && c != '_' || latin && unspaced(c)
	})
	if width == 0 {
		return string(s[1:]), len(s)
	}
	name = string(s[1:width])
	after, size := utf8.DecodeRune(s[width:])
	if strings.ContainsRune(":,：，", after) {
		return name, width + size
	}
	if unicode.IsSpace(after) || unspaced(after) {
		return name, width
	}
	return "", 0
}

// unspaced reports whether c is of a script that puts no blank between words.
func unspaced(c rune) bool {
	return c >= '\u2e80' && unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func (n *Note) request(no int, h head, marks []string) Request {
	req := Request{Agent: h.agent, Line: no, EndLine: no, Ignored: n.ignored(h)}
	req.Indent, req.captive = n.indent(no, h)
	lines := []Span{{h.text, n.line(no).End}}
	for last := no; ; last++ {
		line := &lines[len(lines)-1]
		if req.Mark = n.mark(*line, marks); !req.Mark.Empty() {
			req.EndLine, line.End = last, req.Mark.Start
			break
		}
		next := n.line(last + 1)
		next.Start += blankWidth(n.bytes(next))
		if mark := n.mark(next, marks); !mark.Empty() && mark.Start == next.Start && !n.hidden(next.Start, req) {
			req.EndLine, req.Mark = last+1, Span{lineEnd(n.original, line.End), mark.End}
			break
		}
		if n.answerEnd(n.skipBlank(last+1)) > 0 {
			req.EndLine = last
			break
		}
		following := n.head(last + 1)
		if !n.continues(last+1, following, h, req) {
			lines = lines[:1]
			break
		}
		lines = append(lines, Span{following.content, next.End})
	}
	if req.Ignored == "" && !req.Mark.Empty() {
		req.Ignored = n.hiddenBy(req.Mark.End - 1)
	}
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = strings.TrimSpace(string(n.bytes(line)))
	}
	req.Text = strings.TrimSpace(strings.Join(texts, "\n"))
	req.Span = Span{h.at, n.line(req.EndLine).End}
	beneath := req.EndLine + 1
	if req.Mark.Empty() {
		beneath = n.skipBlank(beneath)
	}
	if end := n.answerEnd(beneath); end > 0 && req.Ignored == "" {
		req.Answer, req.AnswerEndLine = Span{n.lineStart(beneath), n.line(end).End}, end
	}
	return req
}

func (n *Note) skipBlank(no int) int {
	if n.line(no).Empty() {
		return no + 1
	}
	return no
}

// hidden reports whether code or a comment holds offset but not the request.
func (n *Note) hidden(offset int, req Request) bool {
	return req.Ignored == "" && n.hiddenBy(offset) != ""
}

// continues reports whether line no carries on the paragraph of a request.
func (n *Note) continues(no int, h, first head, req Request) bool {
	if h.agent != "" || h.item || h.quotes != first.quotes || h.content == n.line(no).End {
		return false
	}
	if req.Ignored != "" {
		return n.ignored(h) == req.Ignored
	}
	return n.places[no].first != 0 && n.places[no].first == n.places[no-1].first
}

func (n *Note) hiddenBy(offset int) string {
	switch {
	case n.Frontmatter.Contains(offset):
		return "frontmatter"
	case within(n.Comments, offset):
		return "comment"
	case within(n.Code, offset):
		return "code"
	}
	return ""
}

// ignored takes a line for quoted only if it has a '>' of its own. Markdown
// would also count a bare line directly under a quote, but that is how people
// type their next question under an answer.
func (n *Note) ignored(h head) string {
	reason := n.hiddenBy(h.at)
	if reason == "" && h.quotes > 0 {
		return "quote"
	}
	return reason
}

// mark finds the send mark at the end of text, with the blanks before it. A
// repeated mark counts as one, or removing it would leave a new request.
func (n *Note) mark(text Span, marks []string) Span {
	s := bytes.TrimRightFunc(n.bytes(text), unicode.IsSpace)
	end := len(s)
	for {
		longest := ""
		for _, mark := range marks {
			if before, ok := bytes.CutSuffix(s, []byte(mark)); ok && len(mark) > len(longest) && !closesSomething(before, mark) {
				longest = mark
			}
		}
		if longest == "" {
			break
		}
		s = bytes.TrimRightFunc(s[:len(s)-len(longest)], unicode.IsSpace)
	}
	if len(s) == end {
		return Span{}
	}
	return Span{text.Start + len(s), text.Start + end}
}

// closesSomething reports whether what looks like a mark ends a quotation, as
// in « oui », a type such as Vec<Vec<u8>>, or a word.
func closesSomething(before []byte, mark string) bool {
	const lookBack = 400
	before = before[max(0, len(before)-lookBack):]
	last, _ := utf8.DecodeLastRune(before)
	switch mark {
	case "»":
		// German opens with it, »so«, and leaves the counts level.
		return bytes.Count(before, []byte("«")) > bytes.Count(before, []byte("»"))
	case ">>":
		word := before[bytes.LastIndexFunc(before, unicode.IsSpace)+1:]
		return bytes.Count(word, []byte("<")) > bytes.Count(word, []byte(">"))
	}
	first, _ := utf8.DecodeRuneInString(mark)
	return isWordRune(first) && isWordRune(last)
}

// answerEnd returns the last line of the answer that starts at line no, or 0.
func (n *Note) answerEnd(no int) int {
	first, ok := n.quoted(no)
	name, _, _ := bytes.Cut(first, []byte("]"))
	if !ok || !bytes.EqualFold(name, []byte("[!"+answerType)) {
		return 0
	}
	indent := blankWidth(n.bytes(n.line(no)))
	for {
		// Answers hold no callout of their own, so one is the user's.
		text, ok := n.quoted(no + 1)
		if !ok || blankWidth(n.bytes(n.line(no+1))) != indent || opensCallout(text) {
			return no
		}
		no++
	}
}

// opensCallout tells "[!type]" from the "[![" of a linked image.
func opensCallout(text []byte) bool {
	return bytes.HasPrefix(text, []byte("[!")) && !bytes.HasPrefix(text, []byte("[!["))
}

// quoted returns what follows the '>' that starts a line.
func (n *Note) quoted(no int) ([]byte, bool) {
	text, ok := bytes.CutPrefix(bytes.TrimLeft(n.bytes(n.line(no)), " \t"), []byte(">"))
	return bytes.TrimLeft(text, " \t"), ok
}

// indent returns a request's Indent, and whether a blank line must set it free.
func (n *Note) indent(no int, h head) (indent string, captive bool) {
	own := n.leadAsBlanks(no, h)
	// A later line of a paragraph may be indented further than a quote can be. A
	// blank line above would make code of it.
	if first := int(n.places[no].first); !h.item && first != 0 && first != no {
		outer := n.leadAsBlanks(first, n.head(first))
		most := columns(outer) + 3
		if n.places[no].captive { // the quote may have used up those three columns itself
			most = max(columns(outer), 3)
		}
		if columns(own) > most {
			return outer, false
		}
	}
	return own, n.places[no].captive
}

func columns(blanks string) int {
	width, _ := util.IndentWidth([]byte(blanks), 0)
	return width
}

func (n *Note) leadAsBlanks(no int, h head) string {
	lead, _, _ := bytes.Cut(n.src[n.lineStart(no):h.content], []byte(">"))
	indent := bytes.Clone(lead)
	for i, c := range indent {
		if c != '\t' {
			indent[i] = ' '
		}
	}
	return string(indent)
}

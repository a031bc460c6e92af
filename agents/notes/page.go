package notes

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// A page is a note as a change sees it: its properties, and the user's own
// lines. Sent requests and somora's callouts are neither shown nor changed, so
// it does not matter how far an answer has come.
type page struct {
	note  *note.Note
	front string   // a byte order mark and the properties
	lines []string // all after that, with their endings
	eol   string

	body []string // the user's lines, without endings and the blank ones at the end
	at   []int    // where each is in lines
	ours []bool   // by lines
}

func (n *Notes) parse(src []byte) *page {
	p := &page{note: note.Parse(src), eol: note.LineEnding(src)}
	start := max(p.note.Frontmatter.End, len(src)-len(bytes.TrimPrefix(src, []byte("\ufeff"))))
	p.front, p.lines = string(src[:start]), note.SplitLines(string(src[start:]))
	p.ours = make([]bool, len(p.lines))
	above := p.note.LineAt(start) - 1
	claim := func(first, last int) {
		// With the blank line that keeps what follows out of a callout.
		for i := max(0, first-1-above); i < len(p.lines) && (i < last-above || i == last-above && blank(p.lines[i])); i++ {
			p.ours[i] = true
		}
	}
	for _, r := range p.note.Requests(n.SendMark) {
		if r.Ignored == "" && (!r.Mark.Empty() || !r.Answer.Empty()) {
			claim(r.Line, max(r.EndLine, r.AnswerEndLine))
		}
	}
	for _, c := range p.note.Callouts {
		if c.Type == "somora" {
			claim(c.Line, c.EndLine)
		}
	}
	for i, line := range p.lines {
		if !p.ours[i] {
			p.body, p.at = append(p.body, strings.TrimRight(line, "\r\n")), append(p.at, i)
		}
	}
	p.body = trimmed(p.body)
	p.at = p.at[:len(p.body)]
	return p
}

func trimmed(lines []string) []string {
	for len(lines) > 0 && blank(lines[len(lines)-1]) {
		lines = lines[:len(lines)-1]
	}
	return lines
}

func split(text string) []string {
	lines := note.SplitLines(text)
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, "\r\n")
	}
	return trimmed(lines)
}

func join(lines []string) string { return strings.Join(lines, "\n") }

// shown is the page for a diff.
func (p *page) shown() string {
	lines := slices.Concat(split(strings.TrimPrefix(p.front, "\ufeff")), p.body)
	return strings.TrimPrefix(join(slices.Concat([]string{""}, lines, []string{""})), "\n")
}

// without takes the page's requests and callouts out of a text that a model
// has copied from the note.
func (p *page) without(text, sendMark string) string {
	bare := func(line string) string { return strings.TrimSpace(strings.TrimRight(line, " \t\r\n>»"+sendMark)) }
	ours := map[string]bool{}
	for i, line := range p.lines {
		ours[bare(line)] = ours[bare(line)] || p.ours[i]
	}
	for _, line := range p.body {
		delete(ours, bare(line))
	}
	var out strings.Builder
	dropped := false
	for _, line := range note.SplitLines(text) {
		if bare(line) == "" && dropped {
			dropped = !blank(line)
		} else if dropped = bare(line) != "" && ours[bare(line)]; !dropped {
			out.WriteString(line)
		}
	}
	return out.String()
}

var patterns = sync.OnceValue(func() (p struct{ box, item, spread *regexp.Regexp }) {
	p.box = regexp.MustCompile(`(?m)^([ \t>]*(?:[-*+]|\d+[.)]) +)\[.\] `)
	p.item = regexp.MustCompile(`^\s*(?:[-*+] |\d+[.)] |\|)`)
	p.spread = regexp.MustCompile(`(?s)<%.*?%>|<[a-zA-Z][^<>]*>`)
	return p
})

// inert is [note.Inert] for text that joins the user's own, where a task may
// keep its box: without a tag, which stays broken, it approves nothing.
func inert(text string) string {
	lines := strings.Split(note.Inert(text), "\n")
	for i, line := range lines {
		if lead := patterns().item.FindString(line); lead != "" && !strings.Contains(line, "@") {
			lines[i] = lead + strings.NewReplacer("\x00☐", "[ ]", "\x00☑", "[x]", "\x00", "").Replace("\x00"+line[len(lead):])
		}
	}
	return join(lines)
}

// active lists what in a note would load, run or ask something, or hide text:
// the lines that [note.Inert] would change, and the whole of each construct
// that gives a meaning to harmless lines inside it.
func (n *Notes) active(p *page) (found []string) {
	lines := slices.Clone(p.body)
	for i, line := range lines {
		if !strings.Contains(line, "%%") { // a box with a tag may be one of somora's
			lines[i] = patterns().box.ReplaceAllString(line, "$1")
		}
	}
	text := join(lines)
	after := strings.Split(note.Inert(text), "\n")
	for _, list := range [][]string{lines, after} {
		for i := range list {
			list[i] = strings.TrimSpace(list[i])
		}
	}
	for _, h := range vault.Hunks(lines, after) {
		if found = append(found, lines[h.Start:h.End]...); h.Start == h.End {
			found = append(found, h.Lines...) // a fence that was left open
		}
	}
	found = append(found, patterns().spread.FindAllString(outsideCode(text, &found), -1)...)
	for _, r := range p.note.Requests(n.SendMark) {
		if r.Ignored == "" && !r.Mark.Empty() {
			found = append(found, "@"+r.Agent+" "+r.Text)
		}
	}
	for _, c := range p.note.Callouts {
		if c.Type == "somora" {
			found = append(found, "[!somora] "+c.Title)
		}
	}
	return slices.DeleteFunc(found, blank)
}

// outsideCode returns text without its plain code. Blocks that a plugin may run go to found.
func outsideCode(text string, found *[]string) string {
	var out strings.Builder
	done := 0
	for _, span := range note.Parse([]byte(text)).Code {
		code := text[span.Start:span.End]
		if span.Start < done || strings.Contains(code, "<%") || strings.Contains(code, "%>") {
			continue
		}
		if first, _, several := strings.Cut(strings.TrimSpace(code), "\n"); several && !strings.HasPrefix(note.Inert(first), first) {
			*found = append(*found, code)
		}
		out.WriteString(text[done:span.Start])
		done = span.End
	}
	return out.String() + text[done:]
}

// activates returns something active that after has and before has not, or "".
func (n *Notes) activates(before, after []byte) string {
	was, is, had := n.parse(before), n.parse(after), map[string]int{}
	for _, thing := range n.active(was) {
		had[thing]++
	}
	for _, thing := range n.active(is) {
		if had[thing]--; had[thing] < 0 {
			return thing
		}
	}
	return ""
}

package wiki

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/somora/somora/vault/note"
	"github.com/somora/somora/wiki/facts"
)

// The operations of an [Edit].
const (
	OpAdd       = "add"       // put Text at the end of Section, which is made if it is new
	OpReplace   = "replace"   // put Text in the place of Old; the old line moves to the timeline
	OpSupersede = "supersede" // move the line Old to the timeline
)

// Limits of one change.
const (
	MaxEdits    = 200
	MaxEditText = 256 << 10 // bytes of all its edits together
)

// An Edit is one step of a merge, in the shape that a model is asked for.
type Edit struct {
	Op      string `json:"op"`
	Section string `json:"section,omitempty"` // the notes if empty
	Old     string `json:"old,omitempty"`     // a line of the page, or a part that only one line has
	Text    string `json:"text,omitempty"`
}

// An editor applies the edits of one change.
type editor struct {
	*document
	wording *Wording
	today   string
	mark    string // the footnote mark of the source, with a blank before it

	repeated  bool              // an earlier run has made one of the replacements
	proposals []*proposal       // the lines that the edits have put on the page
	instead   map[string]string // what is to stand in their place; see [editor.ownWords]
}

func inert(text string) string {
	return note.Inert(strings.ReplaceAll(unmarked(text), "[^", `[\^`))
}

// withoutFrontmatter drops the properties, and a fence around the whole, that a
// model has echoed.
func withoutFrontmatter(text string) string {
	text = strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n", bom, "").Replace(text))
	for _, fence := range []string{"```markdown\n", "```md\n"} {
		if inner, ok := strings.CutPrefix(text, fence); ok {
			text = strings.TrimSpace(strings.TrimSuffix(inner, "```"))
		}
	}
	for strings.HasPrefix(text, "---") {
		n := note.Parse([]byte(text))
		if len(n.Props) == 0 || n.Frontmatter.Empty() {
			break
		}
		text = strings.TrimSpace(text[n.Frontmatter.End:])
	}
	return text
}

func (e *editor) apply(edit Edit) error {
	text := withoutFrontmatter(edit.Text)
	switch op := strings.ToLower(strings.TrimSpace(edit.Op)); op {
	case OpAdd:
		if text == "" {
			return fmt.Errorf("%q needs a text", op)
		}
		e.addText(edit.Section, text)
	case OpReplace, OpSupersede:
		at, err := e.locate(edit.Old)
		if err != nil {
			return err
		}
		e.replace(at, content(edit.Old), text)
	default:
		return fmt.Errorf("%q is not an operation: use %s, %s or %s", edit.Op, OpAdd, OpReplace, OpSupersede)
	}
	return nil
}

// addText adds what the page does not say yet. A heading in the text starts
// another section, and a title is dropped.
func (e *editor) addText(section, text string) {
	section = cmp.Or(note.Shorten(strings.Trim(oneLine(strings.Trim(section, "# ")), "# "), 80), e.wording.Notes)
	var block []line
	flush := func() {
		fresh := e.news(section, block, false)
		for i, l := range fresh {
			if says(l) {
				e.proposals = append(e.proposals, &proposal{text: content(l.text), code: l.code})
			}
			if says(l) && !l.code {
				fresh[i].text = e.marked(l.text)
			}
		}
		e.add(section, e.wording, fresh...)
		block = nil
	}
	for _, l := range inertLines(e.reworded(text)) {
		switch {
		case l.level == 1 && len(block) == 0:
		case l.level == 1 || l.level == 2:
			flush()
			section = oneLine(l.heading)
		default:
			block = append(block, l)
		}
	}
	flush()
}

// inertLines reads a text after a blank line, so that no rule in it reads as properties.
func inertLines(text string) []line {
	return parseDocument([]byte("\n<!-- -->\n\n" + inert(text))).lines[3:]
}

// reworded returns a text with what is to stand in the place of its lines.
func (e *editor) reworded(text string) string {
	if len(e.instead) == 0 {
		return text
	}
	var kept []string
	for _, l := range inertLines(text) {
		switch own, ok := e.instead[content(l.text)]; {
		case ok && says(l) && own != "":
			kept = append(kept, bulletOf(l)+own)
		case ok && says(l):
		case isRow(l.text) && !l.code && !says(l) && (len(kept) == 0 || !isRow(kept[len(kept)-1])): // its header has gone
		default:
			kept = append(kept, l.text)
		}
	}
	return strings.Join(kept, "\n")
}

// item is [oneLine] for what follows a bullet, where "[x]" would be a box.
func item(text string) string {
	return strings.TrimSpace(strings.TrimPrefix(oneLine("- "+oneLine(text)), "-"))
}

// says reports whether a line is text, and no heading, rule or fence.
func says(l line) bool {
	return l.level == 0 && !isFence(l.text) && !patterns().rule.MatchString(l.text)
}

// bulletOf returns what stands before the words of a line.
func bulletOf(l line) string {
	if isRow(l.text) && !l.code {
		return "- "
	}
	marker, _, _ := splitLine(l.text)
	return marker
}

// marked returns a line with the mark of its source.
func (e *editor) marked(text string) string {
	marker, text, blockID := splitLine(text)
	if row, ok := strings.CutSuffix(text, "|"); ok && strings.HasPrefix(text, "|") {
		return marker + strings.TrimRight(row, " ") + e.mark + " |" + blockID
	}
	if strings.HasPrefix(text, "$$") || strings.HasPrefix(text, "```") {
		return marker + text + blockID
	}
	return marker + text + e.mark + blockID
}

// normal returns a line as it is matched with a model's quote of it.
func normal(text string) string {
	text = strings.Map(func(c rune) rune {
		if c == '*' || c == '`' {
			return -1
		}
		return c
	}, note.Fold(content(text)))
	return strings.TrimRight(note.OneLine(text), ".。")
}

// locate finds the one line that a model quotes, wholly or in part.
func (e *editor) locate(old string) (int, error) {
	want, inTimeline := normal(old), e.inTimeline()
	if want == "" || strings.Contains(strings.TrimSpace(old), "\n") {
		return 0, fmt.Errorf(`"old" must quote exactly one line of the page, not %q`, note.Shorten(old, 80))
	}
	var whole, part, fixed []int
	for i, l := range e.lines {
		switch have := normal(l.text); {
		case facts.IndexWords(have, want) < 0 || isSourceNote(l.text):
		case l.code || l.level > 0 || inTimeline[i] || patterns().rule.MatchString(l.text):
			fixed = append(fixed, i)
		case have == want:
			whole = append(whole, i)
		default:
			part = append(part, i)
		}
	}
	switch {
	case len(whole) > 0:
		return whole[0], nil
	case len(part) == 1:
		return part[0], nil
	case len(part) > 1:
		return 0, fmt.Errorf("%q is in %d lines, such as %q and %q: quote the whole line",
			old, len(part), content(e.lines[part[0]].text), content(e.lines[part[1]].text))
	case len(fixed) > 0:
		return 0, fmt.Errorf("%q is in a heading, code, a comment or the timeline, which stay as they are: add a line instead", old)
	}
	return 0, fmt.Errorf("no line of the page says %q: copy the line exactly, or add a new one", old)
}

// replace puts text in the place of old in a line, or takes old out if text is
// empty. The line as it was goes to the timeline, with its own source.
func (e *editor) replace(at int, old, text string) {
	marker, was, blockID := splitLine(e.lines[at].text)
	plain := unmarked(was)
	first, more, _ := strings.Cut(text, "\n")
	first = content(first)
	if i := facts.IndexWords(plain, old); i >= 0 && normal(old) != normal(plain) {
		// Unless the new text restates the rest of the line, that rest stays.
		rest := facts.Read(plain[:i] + " " + plain[i+len(old):])
		if len(rest.Words) == 0 || 2*facts.Read(first).Shared(rest) <= len(rest.Words) {
			first = strings.TrimSpace(plain[:i] + first + plain[i+len(old):])
		}
	}
	if normal(first) == normal(plain) && more == "" {
		return
	}
	if first == "" {
		e.lines, was = slices.Delete(e.lines, at, at+1), was+blockID
	} else {
		var lines []line
		for text := range strings.SplitSeq(first+"\n"+more, "\n") {
			if len(lines) > 0 {
				text = content(text)
			}
			text = item(text)
			if own, reworded := e.instead[text]; reworded {
				text = item(own)
			}
			if text != "" {
				e.proposals = append(e.proposals, &proposal{text: text, was: plain})
				lines, blockID = append(lines, line{text: e.marked(marker + text + blockID)}), ""
			}
		}
		if len(lines) == 0 { // the source gives no cause
			return
		}
		e.lines[at].text = lines[0].text
		if len(lines) > 1 {
			e.insert(at+1, lines[1:]...)
		}
	}
	entry := "- " + e.today + " — " + e.wording.Superseded
	if first == "" {
		entry += e.mark
	}
	e.add(e.wording.Timeline, e.wording, line{text: entry + ": " + was})
}

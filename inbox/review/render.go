package review

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/somora/somora/vault/note"
)

// guard is an invisible character. It parts what would read as a tag or as
// Templater code, and is taken out of an edited text again.
const guard = "\u200b"

// inert makes any text safe for the note. Nothing in the result is a tag.
func inert(text string) string {
	return apart(note.Inert(apart(strings.ReplaceAll(text, "<%", "<"+guard+"%"), "%")), "%")
}

// apart keeps a sign from standing twice in a row.
func apart(text, sign string) string {
	for range 2 { // the second time for longer runs
		text = strings.ReplaceAll(text, sign+sign, sign+guard+sign)
	}
	return text
}

// oneLine makes any text safe for the middle of a line.
func oneLine(text string) string {
	const lead = "a " // so that nothing in text is at the start of a line
	text = apart(note.OneLine(text), "~")
	text = note.OneLine(strings.TrimPrefix(inert(lead+text), lead))
	text = apart(text, "~")           // again, since control characters between them have gone
	if strings.HasPrefix(text, "@") { // after a box, it would start a request
		return `\` + text
	}
	return text
}

func quoted(text string) string {
	lines := strings.Split(inert(strings.TrimSpace(text)), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight("> "+line, " ")
	}
	return strings.Join(lines, "\n")
}

func textBlock(text string) string {
	// Control characters go first, or their removal could join up a fence.
	text = strings.Map(func(r rune) rune {
		if r == '\ufeff' || r != '\n' && r != '\t' && r != '\r' && (r < ' ' || r >= 0x7f && r < 0xa0) {
			return -1
		}
		return r
	}, text)
	return inert(fenced("text", strings.Trim(text, "\r\n")))
}

// bare reduces a text to what editors and linters leave alone.
func bare(text string) string {
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(text)) {
		lines = append(lines, strings.TrimRight(line, " \t\r\n"))
	}
	return norm.NFC.String(strings.Join(lines, "\n"))
}

func tag(id string) string { return " %%" + id + "%%" }

// skeleton is a note that has been given no finding yet.
func (b *Board) skeleton(s *sheet) []byte {
	var out strings.Builder
	fmt.Fprintf(&out, "---\nreview: %q\ncreated: %s\n", s.ID, s.Created.Format(time.DateOnly))
	if s.Series.Private {
		out.WriteString("somora: local\n")
	}
	out.WriteString("---\n")
	if intro := strings.TrimSpace(s.Series.Intro); intro != "" {
		out.WriteString(inert(intro) + "\n\n")
	}
	if len(s.entries) > 0 && b.permit(s.entries[0]) { // which no box for all allows
		fmt.Fprintf(&out, "%s\n\n- [ ] **%s**%s\n", b.words.permitHelp, b.words.refuseRest, tag(s.ID+"-rest-0"))
		return []byte(out.String())
	}
	out.WriteString(b.words.help)
	for _, e := range s.entries {
		if len(e.Members) > 0 {
			out.WriteString(" " + b.words.groupHelp)
			break
		}
	}
	fmt.Fprintf(&out, "\n\n- [ ] **%s**%s\n\n- [ ] **%s**%s\n", b.words.all, tag(s.ID+"-all-0"), b.words.rest, tag(s.ID+"-rest-0"))
	return []byte(out.String())
}

// markFor is what the box of a finding says beside a new outcome.
func markFor(state State) mark {
	switch state {
	case Pending:
		return blank
	case Ticked, Applying, Applied:
		return yes
	default:
		return no
	}
}

// section is a finding as it first appears, with a blank line after it.
func (b *Board) section(e *entry) string {
	lines := []string{"- [" + string(markFor(e.State)) + "] " + oneLine(e.Title) + tag(e.id())}
	if e.Outcomes > 0 {
		lines = append(lines, b.outcome(e))
	}
	for i, m := range e.Members {
		lines = append(lines, "\t- [ ] "+oneLine(m.Title)+tag(e.id()+"."+strconv.Itoa(i+1)))
	}
	if strings.TrimSpace(e.Body) != "" {
		lines = append(lines, "", quoted(e.Body))
	}
	if e.Text != "" {
		text := e.Text
		if e.Edit != "" {
			text = e.Edit
		}
		lines = append(lines, "", textBlock(text))
	}
	return strings.Join(lines, "\n") + "\n"
}

func (b *Board) state(e *entry) string {
	switch {
	case e.Undone:
		return b.words.undone
	case b.permit(e) && e.State == Applied:
		return b.words.allowed
	case b.permit(e) && e.State == Dismissed:
		return b.words.refused
	}
	return b.words.states[e.State]
}

func (b *Board) outcome(e *entry) string {
	line := "\t- **" + b.state(e) + "** " + e.Changed.Format("2006-01-02 15:04")
	if said := strings.TrimRight(oneLine(e.Outcome), "."); said != "" {
		line += ": " + said
	}
	line += "."
	if e.State == Pending {
		line += " " + b.words.again
	}
	if (e.State == Applied || e.State == Pending) && e.Wrote && !e.Undone {
		line += " " + b.words.undo + " `somora undo " + e.Run.ID + "`"
	}
	return line + tag(e.id()+"="+strconv.Itoa(e.Outcomes))
}

// render returns the page as the record would have it: with the findings that
// it has not been given, and the latest outcome of each. Every tick that the
// page shows must be on record.
func (b *Board) render(p *page, s *sheet) []byte {
	ranked, next := s.ranked(), len(p.lines)
	if p.rest.mark != missing {
		next = p.rest.line
	}
	// A new finding goes before the next best that the page has.
	places := make([]int, len(ranked))
	for i, e := range slices.Backward(ranked) {
		if own := p.findings[e.Seq]; own.mark != missing {
			next = own.line
		}
		places[i] = next
	}
	for _, e := range ranked {
		own := p.findings[e.Seq]
		switch {
		case own.mark == missing, e.State == Ticked, e.State == Applying:
		case !p.shows(e) && e.Outcomes > 0:
			if old := p.outcomes[e.Seq]; old.mark != missing {
				p.lines[old.line] = ""
			}
			p.set(own, markFor(e.State))
			p.insert(own.line+1, b.outcome(e))
		case b.standing(e) && e.State == Pending:
			p.set(own, p.markOf(e, b.kinds[e.Kind].Alone))
		}
	}
	for i, e := range ranked {
		if e.Seq > p.knows {
			p.insert(places[i], b.section(e))
		}
	}
	// A box for all has done its work, and must not decide what comes later.
	for name, own := range map[string]box{"-all-": p.all, "-rest-": p.rest} {
		if own.mark != missing && s.open() {
			p.set(own, blank)
			p.lines[own.line] = strings.Replace(p.lines[own.line], s.ID+name+strconv.Itoa(own.number), s.ID+name+strconv.Itoa(s.last()), 1)
		}
	}
	return p.bytes()
}

// disown answers the ticks in a note that is not on record.
func (b *Board) disown(p *page) []byte {
	for seq, own := range p.findings {
		if p.markOf(&entry{Seq: seq}, false) == yes && p.outcomes[seq].mark == missing {
			p.insert(own.line+1, p.under(own)+"- "+b.words.lost+tag(p.id+"-"+strconv.Itoa(seq)+"=0"))
		}
	}
	return p.bytes()
}

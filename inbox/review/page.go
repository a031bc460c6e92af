package review

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/somora/somora/vault/note"
)

// Each line that somora looks for carries a tag, as a comment that readers do
// not see. For the note k3f9x they are:
//
//	%%k3f9x-2%%       the box of finding 2
//	%%k3f9x-2.5%%     the box of its fifth member
//	%%k3f9x-2=1%%     its first outcome
//	%%k3f9x-all-7%%   the box that applies findings 1 to 7
//	%%k3f9x-rest-7%%  the box that dismisses them
//
// Nothing else in the line matters, so plugins may add to it.
var (
	tagPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`%% ?([a-z0-9]{5})-(all-|rest-)?(\d{1,9})(?:([.=])(\d{1,9}))? ?%%`)
	})
	boxPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[\s>\x{a0}\x{feff}]*(?:[-*+]|\d+[.)])[\s\x{a0}]*\[([^\]]{0,4})\]`)
	})
)

// A mark is what a box says.
type mark string

const (
	blank   mark = " " // also any mark that means neither yes nor no
	yes     mark = "x"
	no      mark = "-"
	missing mark = "" // the line is not there
)

// A box is a tagged line.
type box struct {
	line     int
	mark     mark
	from, to int // what is between the brackets; both 0 if there are none
	number   int // the last one in its tag
}

type memberOf struct{ seq, index int }

// A page is one version of a review note, and the changes to be made to it.
type page struct {
	id    string
	lines []string // with their endings
	eol   string

	findings, outcomes map[int]box
	members            map[memberOf]box
	all, rest          box
	// knows is the last finding that this version of the note has been given.
	knows int
	heads []int // the lines at which the part of a finding ends

	above map[int][]string // new lines, by the line that they go before
}

func parse(src []byte) *page { return parseFor("", src) }

// parse reads a version of the sheet's note, where a block may stand among others.
func (s *sheet) parse(src []byte) *page {
	if s.inline() {
		return parseFor(s.ID, src)
	}
	return parse(src)
}

// parseFor reads only the tags with an id; with none, those like the first.
func parseFor(id string, src []byte) *page {
	p := &page{
		lines: note.SplitLines(string(src)), eol: note.LineEnding(src),
		findings: map[int]box{}, outcomes: map[int]box{}, members: map[memberOf]box{}, above: map[int][]string{},
	}
	inside := false // a block's lines count only in their callout, and not as a quote of it
	for i, line := range p.lines {
		text, quoted := strings.CutPrefix(strings.TrimLeft(line, " \t\ufeff"), ">")
		inside = quoted && (inside || strings.HasPrefix(strings.ToLower(strings.TrimSpace(text)), calloutMark))
		if strings.Contains(line, "%%") && (id == "" || inside) {
			p.read(i, line, id)
		}
	}
	return p
}

func (p *page) read(i int, line, id string) {
	tag := tagPattern().FindStringSubmatch(line[max(0, strings.Index(line, "%%")):]) // a search from the start is slow on long lines
	if tag == nil || id != "" && tag[1] != id || p.id != "" && tag[1] != p.id {
		return
	}
	p.id = tag[1]
	seq, _ := strconv.Atoi(tag[3]) // the pattern lets only digits through
	b := box{line: i, mark: blank, number: seq}
	if tag[4] != "" {
		b.number, _ = strconv.Atoi(tag[5])
	}
	if at := boxPattern().FindStringSubmatchIndex(line); at != nil {
		b.from, b.to = at[2], at[3]
		switch strings.Trim(line[b.from:b.to], " \u00a0\ufe0f") {
		case "x", "X", "✓", "✔":
			b.mark = yes
		case "-", "–", "—":
			b.mark = no
		}
	}
	p.knows = max(p.knows, seq)
	switch {
	case tag[2] == "all-":
		p.all = either(p.all, b)
	case tag[2] == "rest-":
		p.rest, p.heads = either(p.rest, b), append(p.heads, i)
	case tag[4] == "=":
		if b.number >= p.outcomes[seq].number {
			p.outcomes[seq] = b
		}
	case tag[4] == ".":
		if strings.Count(line, "~~") >= 2 {
			b.mark = no
		}
		m := memberOf{seq, b.number - 1}
		p.members[m] = either(p.members[m], b)
	default:
		p.findings[seq], p.heads = either(p.findings[seq], b), append(p.heads, i)
	}
}

// either chooses between two copies of a line, as a merge may leave them: a
// mark wins over none, and no over yes.
func either(a, b box) box {
	order := []mark{missing, blank, yes, no}
	if slices.Index(order, b.mark) > slices.Index(order, a.mark) {
		return b
	}
	return a
}

// shows reports whether the page has a finding with its latest outcome.
func (p *page) shows(e *entry) bool {
	return p.findings[e.Seq].mark != missing && p.outcomes[e.Seq].number == e.Outcomes
}

// markOf returns what the user has said of a finding, in its own box or else in
// one of those for all.
func (p *page) markOf(e *entry, alone bool) mark {
	own := p.findings[e.Seq].mark
	switch {
	case own != blank:
		return own
	case p.all.mark == yes && e.Seq <= p.all.number && !alone:
		return yes
	case (p.rest.mark == yes || p.rest.mark == no) && e.Seq <= p.rest.number:
		return no
	}
	return blank
}

// struck lists the members that the user has left out: those that are struck or
// deleted and, if some are ticked, all that are not.
func (p *page) struck(e *entry) []int {
	chosen := false
	for i := range e.Members {
		chosen = chosen || p.members[memberOf{e.Seq, i}].mark == yes
	}
	var struck []int
	for i := range e.Members {
		if m := p.members[memberOf{e.Seq, i}].mark; m != yes && (chosen || m != blank) {
			struck = append(struck, i)
		}
	}
	return struck
}

// block finds the lines that open and close a finding's editable text.
func (p *page) block(e *entry) (first, last int, ok bool) {
	from, to := p.findings[e.Seq].line, len(p.lines)
	if i, _ := slices.BinarySearch(p.heads, from+1); i < len(p.heads) {
		to = p.heads[i]
	}
	fence := ""
	for i := from + 1; i < to; i++ {
		line := strings.TrimSpace(p.lines[i])
		switch rest := strings.TrimLeft(line, "`"); {
		case fence == "" && len(line)-len(rest) >= 3:
			first, fence = i, line[:len(line)-len(rest)]
		case fence != "" && rest == "" && len(line) >= len(fence):
			return first, i, true
		}
	}
	return 0, 0, false
}

var (
	errNoBlock  = errors.New("its text is no longer in a code block under its box: put a line of ```` above and below the text")
	errNoText   = errors.New("its text is empty: write one, or dismiss it")
	errEncoding = errors.New("the note is not saved as UTF-8: save it as that, and check the text")
	errNobody   = errors.New("all of its members are struck out: leave one in, or dismiss it")
)

// edit returns a finding's text if the user has changed it, and else nothing.
func (p *page) edit(e *entry) (string, error) {
	if e.Text == "" {
		return "", nil
	}
	first, last, ok := p.block(e)
	if !ok {
		return "", errNoBlock
	}
	indent, _, _ := strings.Cut(p.lines[first], "`")
	var lines []string
	for _, line := range p.lines[first+1 : last] {
		lines = append(lines, strings.TrimRight(strings.TrimPrefix(line, indent), "\r\n"))
	}
	text := strings.ReplaceAll(strings.Join(lines, "\n"), guard, "")
	shown := strings.Split(strings.ReplaceAll(textBlock(e.Text), guard, ""), "\n")
	switch bare(text) {
	case "":
		return "", errNoText
	case bare(strings.Join(shown[1:len(shown)-1], "\n")):
		return "", nil
	}
	if !utf8.ValidString(text) {
		return "", errEncoding
	}
	return strings.Trim(text, "\n"), nil
}

// set changes what a box says. A line that has lost its brackets stays as it is.
func (p *page) set(b box, m mark) {
	if b.to > 0 && b.mark != m {
		p.lines[b.line] = p.lines[b.line][:b.from] + string(m) + p.lines[b.line][b.to:]
	}
}

// under returns what starts a line that belongs to a box, in a callout or not.
func (p *page) under(b box) string {
	line := p.lines[b.line]
	if lead := line[:len(line)-len(strings.TrimLeft(line, "> \t"))]; strings.Contains(lead, ">") {
		return lead + "  "
	}
	return "\t"
}

// insert adds text before a line, or at the end.
func (p *page) insert(before int, text string) {
	p.above[before] = append(p.above[before], strings.ReplaceAll(text+"\n", "\n", p.eol))
}

func (p *page) bytes() []byte {
	var out []byte
	for i := range len(p.lines) + 1 {
		for _, text := range p.above[i] {
			if len(out) > 0 && out[len(out)-1] != '\n' && out[len(out)-1] != '\r' {
				out = append(out, p.eol...)
			}
			out = append(out, text...)
		}
		if i < len(p.lines) {
			out = append(out, p.lines[i]...)
		}
	}
	return out
}

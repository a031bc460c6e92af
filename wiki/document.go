package wiki

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/somora/somora/vault/note"
)

const bom = "\ufeff"

// The places of the usual sections; see [standardSection].
const (
	currentSection = iota
	propertiesSection
	timelineSection
	notesSection
)

type linePatterns struct{ marker, mark, blockID, listed, rule *regexp.Regexp }

var patterns = sync.OnceValue(func() linePatterns {
	return linePatterns{
		marker:  regexp.MustCompile(`^[ \t>]*(?:(?:[-*+]|\d{1,3}\))[ \t]+(?:\[.\][ \t]+)?|\d\.[ \t]+)?`),
		mark:    regexp.MustCompile(` ?\[\^src-[0-9a-f]+\]`),
		blockID: regexp.MustCompile(`[ \t]\^[A-Za-z0-9-]+$`),
		listed:  regexp.MustCompile(`^## |^- (?:\d{4}-\d\d-\d\d: )?(?:\[\[.*\]\]|\[.*\]\(.*\))(?: —|$)`), // a line of the index
		rule:    regexp.MustCompile(`^[-|: \t*_=]*$`),
	}
})

// isSourceNote reports whether a line is the footnote that names a source.
func isSourceNote(line string) bool {
	mark, _, ok := strings.Cut(line, "]:")
	return ok && strings.HasPrefix(mark, "[^src-") && !strings.Contains(mark, "]")
}

func unmarked(line string) string {
	if !strings.Contains(line, "[^src-") {
		return line
	}
	return patterns().mark.ReplaceAllString(line, "")
}

// content returns what a line says: without its bullet, sources and block id.
func content(line string) string {
	_, text, _ := splitLine(unmarked(line))
	return text
}

func splitLine(line string) (marker, text, blockID string) {
	line = strings.TrimRight(strings.TrimPrefix(line, bom), " \t\r\n")
	if marker = patterns().marker.FindString(line); strings.Contains(marker, ".") && startsWithDate(line[len(marker):]) {
		marker = marker[:strings.IndexAny(marker, "0123456789")]
	}
	if strings.Contains(line, "^") {
		blockID = patterns().blockID.FindString(line[len(marker):])
	}
	return marker, line[len(marker) : len(line)-len(blockID)], blockID
}

// startsWithDate tells "4. März" from the fourth item of a list.
func startsWithDate(rest string) bool {
	word, _, _ := strings.Cut(rest, " ")
	return slices.Contains(WordingFor("de").Months, strings.TrimRight(word, ".,:"))
}

// A document is a page's body as lines, for edits that leave every other byte alone.
type document struct {
	head  string // the BOM and the properties
	lines []line
	eol   string

	normals map[string]string
}

type line struct {
	text, end string
	level     int    // of a heading
	heading   string // its words
	code      bool   // inside a code block or a comment
}

func (l line) blank() bool { return strings.TrimSpace(l.text) == "" }

func parseDocument(src []byte) *document {
	n := note.Parse(src)
	at := n.Frontmatter.End
	if at == 0 && strings.HasPrefix(string(src), bom) {
		at = len(bom)
	}
	d := &document{head: string(src[:at]), eol: "\n", normals: map[string]string{}}
	if first, _, _ := strings.Cut(string(src), "\n"); strings.HasSuffix(first, "\r") {
		d.eol = "\r\n"
	}
	first := n.LineAt(at)
	for rest := string(src[at:]); rest != ""; {
		text, end := rest, ""
		if i := strings.IndexAny(rest, "\r\n"); i >= 0 {
			if text, end = rest[:i], rest[i:i+1]; strings.HasPrefix(rest[i:], "\r\n") {
				end = "\r\n"
			}
		}
		d.lines, rest = append(d.lines, line{text: text, end: end}), rest[len(text)+len(end):]
	}
	for _, l := range n.Lines {
		if i := l.No - first; l.Kind == note.Heading && i >= 0 && i < len(d.lines) {
			d.lines[i].level, d.lines[i].heading = l.Level, l.Text
		}
	}
	for _, span := range slices.Concat(n.Code, n.Comments) {
		if from, to := n.LineAt(span.Start)-first, n.LineAt(span.End-1)-first; from < to {
			for i := max(from, 0); i <= min(to, len(d.lines)-1); i++ {
				d.lines[i].code = true
			}
		}
	}
	return d
}

func (d *document) bytes() []byte {
	out := []byte(d.head)
	for _, l := range d.lines {
		out = append(append(out, l.text...), l.end...)
	}
	return out
}

func (d *document) insert(at int, lines ...line) {
	if at > 0 && d.lines[at-1].end == "" {
		d.lines[at-1].end = d.eol
	} else if at == 0 && strings.HasSuffix(d.head, "---") {
		d.head += d.eol
	}
	for i := range lines {
		lines[i].end = d.eol
	}
	d.lines = slices.Insert(d.lines, at, lines...)
}

// find returns the line of a heading, or -1. The usual sections are found in
// either language.
func (d *document) find(heading string) int {
	standard := standardSection(heading)
	return slices.IndexFunc(d.lines, func(l line) bool {
		return l.level > 1 && (note.Fold(l.heading) == note.Fold(heading) || standard >= 0 && standardSection(l.heading) == standard)
	})
}

// end returns the place after the last text that stands directly under the
// heading at from, or of the whole page if from is -1. Source notes stay last.
func (d *document) end(from int) int {
	end := len(d.lines)
	if next := slices.IndexFunc(d.lines[from+1:], func(l line) bool { return l.level > 0 }); from >= 0 && next >= 0 {
		end = from + 1 + next
	}
	for end > from+1 && (d.lines[end-1].blank() || isSourceNote(d.lines[end-1].text)) {
		end--
	}
	return end
}

// section returns the line of a heading, and adds the heading if need be: the
// usual ones in their order, others before the timeline.
func (d *document) section(heading string, w *Wording) int {
	if at := d.find(heading); at >= 0 {
		return at
	}
	rank := standardSection(heading)
	if rank >= 0 {
		heading = w.sections()[rank]
	} else {
		rank = propertiesSection
	}
	at := slices.IndexFunc(d.lines, func(l line) bool { return l.level == 2 && standardSection(l.heading) > rank })
	if at < 0 {
		at = d.end(-1)
	}
	return d.insertBlock(at, line{text: "## " + heading, level: 2, heading: heading})
}

// insertBlock inserts lines with a blank one on each side, and returns where they start.
func (d *document) insertBlock(at int, lines ...line) int {
	if at < len(d.lines) && !d.lines[at].blank() {
		d.insert(at, line{})
	}
	if at > 0 && !d.lines[at-1].blank() {
		d.insert(at, line{})
		at++
	}
	d.insert(at, lines...)
	return at
}

// add puts lines at the end of a section. Items and rows join the list or table there.
func (d *document) add(heading string, w *Wording, lines ...line) {
	if len(lines) == 0 {
		return
	}
	at := d.end(d.section(heading, w))
	last, first := strings.TrimSpace(d.lines[at-1].text), lines[0].text
	isItem := func(text string) bool { return strings.Trim(patterns().marker.FindString(text), " \t>") != "" }
	if isItem(last) && isItem(first) || strings.HasPrefix(last, "|") && strings.HasPrefix(first, "|") {
		d.insert(at, lines...)
	} else {
		d.insertBlock(at, lines...)
	}
}

// inTimeline reports for each line whether it stands under the timeline's heading.
func (d *document) inTimeline() []bool {
	in, level := make([]bool, len(d.lines)), 0
	for i, l := range d.lines {
		if l.level > 0 && (level == 0 || l.level <= level) {
			if level = 0; standardSection(l.heading) == timelineSection {
				level = l.level
			}
		}
		in[i] = level > 0
	}
	return in
}

// addSourceNote puts a footnote at the end, unless it is there.
func (d *document) addSourceNote(text string) {
	mark, _, _ := strings.Cut(text, ":")
	if slices.ContainsFunc(d.lines, func(l line) bool { return strings.HasPrefix(l.text, mark+":") }) {
		return
	}
	if end := len(d.lines); end > 0 && isSourceNote(d.lines[end-1].text) {
		d.insert(end, line{text: text})
	} else {
		d.insertBlock(end, line{text: text})
	}
}

package wiki

import (
	"strings"

	"github.com/somora/somora/vault/note"
)

// A place is what a line stands under, and so may be about: "pays 50" says one
// thing under "Anna" and another under "Bob".
type place struct {
	heading string // unless it is one of the usual sections
	item    string // that it is indented under
	top     int    // the outermost such item, or else the line itself
}

func places(lines []line) []place {
	all, heading := make([]place, len(lines)), ""
	var open []int // lines that the next may be indented under
	indent := func(i int) int { return len(lines[i].text) - len(strings.TrimLeft(lines[i].text, " \t")) }
	for i, l := range lines {
		if l.level > 0 {
			if heading, open = l.heading, nil; standardSection(heading) >= 0 {
				heading = ""
			}
		}
		if all[i] = (place{heading: heading, top: i}); l.blank() || l.code || l.level > 0 {
			continue
		}
		for len(open) > 0 && indent(open[len(open)-1]) >= indent(i) {
			open = open[:len(open)-1]
		}
		if len(open) > 0 {
			all[i].item, all[i].top = content(lines[open[len(open)-1]].text), open[0]
		}
		open = append(open, i)
	}
	return all
}

// news returns the lines of a block that a section does not say yet, in its place
// or a usual one. An item stays whole with what is indented under it, and so does
// a table; a block with nothing new gives none. With repeats, the block may say a thing twice.
func (d *document) news(section string, block []line, repeats bool) (fresh []line) {
	type saying struct{ heading, item, text string }
	key := func(p place, l line) saying {
		if l.code {
			return saying{text: l.text}
		}
		return saying{note.Fold(p.heading), d.normal(p.item), d.normal(l.text)}
	}
	known, title := make(map[saying]bool, len(d.lines)), ""
	for i, p := range places(d.lines) {
		if d.lines[i].level == 1 && title == "" {
			title = p.heading
		}
		if p.heading == title {
			p.heading = ""
		}
		k := key(p, d.lines[i])
		known[k] = true
		if at := strings.LastIndex(k.text, " ^"); at >= 0 { // it also has the line without its block id
			k.text = k.text[:at]
			known[k] = true
		}
	}
	lines := append([]line{{level: 2, heading: section}}, block...)
	at, wanted := places(lines), map[int]bool{}
	for i := 1; i < len(lines); i++ {
		l := lines[i]
		if isRow(l.text) && isRow(lines[i-1].text) || l.code && lines[i-1].code {
			at[i].top = at[i-1].top
		}
		if !l.blank() && !known[key(at[i], l)] {
			wanted[at[i].top], known[key(at[i], l)] = true, !repeats
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	for i, l := range lines {
		if i > 0 && (wanted[at[i].top] || l.level > 0 || l.blank() && len(fresh) > 0 && !fresh[len(fresh)-1].blank()) {
			fresh = append(fresh, l)
		}
	}
	for fresh[len(fresh)-1].blank() {
		fresh = fresh[:len(fresh)-1]
	}
	return fresh
}

// normal is that of a line with its checkbox and block id, which a link may
// need. Each is worked out once, for all the edits of a change.
func (d *document) normal(text string) string {
	key, ok := d.normals[text]
	if !ok {
		marker, _, blockID := splitLine(text)
		_, box, _ := strings.Cut(marker, "[")
		key = box + normal(text) + blockID
		d.normals[text] = key
	}
	return key
}

func isRow(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "|") }

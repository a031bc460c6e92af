package notes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// A change is all that one turn proposes for one note. It is a finding's payload.
type change struct {
	Path   string `json:"path"`
	Create bool   `json:"create,omitempty"`
	// Here says that the note holds the request, so that the change follows a rename.
	Here bool `json:"here,omitempty"`
	// Private says that the note must be private once it has the change.
	Private bool `json:"private,omitempty"`
	// Marks says that the diff shows it being made so.
	Marks bool `json:"marks,omitempty"`

	// Before and After are the body of its page.
	Before     []string   `json:"before,omitempty"`
	After      []string   `json:"after,omitempty"`
	Properties []property `json:"properties,omitempty"`
	Tags       []string   `json:"tags,omitempty"` // to add
}

type property struct {
	Key   string `json:"key"`
	Value string `json:"value"` // as the model gave it
	Was   string `json:"was"`
}

// A fitting is a change made in a note as it is now.
type fitting struct {
	text   []byte
	made   int      // parts that it changed
	missed []string // names of those that no longer fit
	marked bool     // it had to be made private
}

// fit makes the parts of a change that still fit, and that the note lacks.
func (n *Notes) fit(c *change, src []byte) (f fitting, err error) {
	f.text = f.fitBody(c, n.parse(src))
	for _, p := range c.Properties {
		next, err := setProperty(f.text, p.Key, p.Value)
		switch now := valueOf(f.text, p.Key); {
		case err != nil:
			return f, err
		case now == valueOf(next, p.Key):
		case now != p.Was:
			f.missed = append(f.missed, "`"+p.Key+"`")
		default:
			f.text, f.made = next, f.made+1
		}
	}
	for _, tag := range c.Tags {
		if parsed := note.Parse(f.text); !slices.Contains(parsed.Tags, strings.ToLower(tag)) {
			if f.text, err = note.SetProperty(f.text, "tags", append(tagsOf(parsed), tag)); err != nil {
				return f, err
			}
			f.made++
		}
	}
	if f.marked = c.Private && f.made > 0 && !n.private(c.Path, f.text); f.marked {
		f.text, err = note.SetProperty(f.text, "somora", "local")
	}
	return f, err
}

func (n *Notes) private(file string, src []byte) bool {
	return n.LocalOnly.Covers(file, note.Parse(src))
}

// fitBody places the hunks of a change by the lines that the user has left alone.
func (f *fitting) fitBody(c *change, p *page) []byte {
	at, theirs := align(c.Before, p.body, seen)
	for i, line := range at {
		if line >= 0 {
			at[i] = p.at[line]
		}
	}
	var fits []vault.Hunk
	lost := map[string]bool{} // lines that find no place
	_, ours := align(c.Before, c.After, strings.Clone)
	for _, group := range grouped(c.Before, ours) {
		open := slices.DeleteFunc(slices.Clone(group), func(h vault.Hunk) bool { return done(c.Before, at, h, theirs) })
		if i := slices.IndexFunc(open, func(h vault.Hunk) bool { return clashes(c.Before, h, theirs) || place(h, at, p) < 0 }); i >= 0 {
			f.missed = append(f.missed, name(c.Before, open[i]))
			for _, h := range open {
				for _, line := range h.Lines {
					lost[strings.TrimSpace(line)] = !blank(line)
				}
			}
		} else {
			fits = append(fits, open...)
		}
	}
	added, removed := map[int][]string{}, map[int]bool{}
	for _, h := range fits {
		// A line that was to move stays, if it cannot arrive.
		if slices.ContainsFunc(c.Before[h.Start:h.End], func(line string) bool { return lost[strings.TrimSpace(line)] }) {
			f.missed = append(f.missed, name(c.Before, h))
			continue
		}
		f.made++
		added[place(h, at, p)] = append(added[place(h, at, p)], h.Lines...)
		for _, line := range at[h.Start:h.End] {
			removed[line] = true
		}
	}
	return p.with(added, removed)
}

// grouped joins the hunks that only blank lines divide: a diff pairs rewritten
// paragraphs by chance, so they fit together or not at all.
func grouped(lines []string, hunks []vault.Hunk) (groups [][]vault.Hunk) {
	for i, h := range hunks {
		if i == 0 || !blank(join(lines[hunks[i-1].End:h.Start])) {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], h)
	}
	return groups
}

// done reports whether the note has a hunk already.
func done(lines []string, at []int, h vault.Hunk, theirs []vault.Hunk) bool {
	stays := func(from, to int) bool { // a line with words does
		for i := from; i < to; i++ {
			if at[i] >= 0 && !blank(lines[i]) {
				return true
			}
		}
		return false
	}
	if stays(h.Start, h.End) {
		return false
	}
	near := slices.DeleteFunc(slices.Clone(theirs), func(t vault.Hunk) bool {
		return stays(t.End, h.Start) || stays(h.End, t.Start)
	})
	var added []string
	for _, t := range near {
		for _, line := range t.Lines {
			added = append(added, seen(line))
		}
	}
	if blank(join(h.Lines)) { // only what is gone can show it
		return len(near) > 0 && blank(join(added))
	}
	return !slices.ContainsFunc(h.Lines, func(line string) bool { return !blank(line) && !slices.Contains(added, seen(line)) })
}

// clashes reports whether the user has changed more than blank lines within a hunk.
func clashes(lines []string, h vault.Hunk, theirs []vault.Hunk) bool {
	return slices.ContainsFunc(theirs, func(t vault.Hunk) bool {
		return t.Start < h.End && h.Start < t.End && !blank(join(lines[max(t.Start, h.Start):min(t.End, h.End)])+join(t.Lines))
	})
}

// place returns the line of the page before which a hunk's lines go, or -1.
func place(h vault.Hunk, at []int, p *page) int {
	switch i := slices.IndexFunc(at[h.Start:h.End], func(line int) bool { return line >= 0 }); {
	case i >= 0:
		return at[h.Start+i]
	case h.Start == len(at) && len(p.at) > 0: // the end stays the end
		return p.at[len(p.at)-1] + 1
	case h.Start == 0, h.Start == len(at):
		return 0
	case at[h.Start-1] >= 0:
		return at[h.Start-1] + 1
	case h.End < len(at):
		return at[h.End]
	}
	return -1
}

// name quotes the start of a hunk.
func name(lines []string, h vault.Hunk) string {
	words := strings.Fields(join(lines[h.Start:h.End]))
	if len(words) == 0 {
		words = strings.Fields(join(h.Lines))
	}
	const most = 6
	if len(words) > most {
		words = append(words[:most], "…")
	}
	return fmt.Sprintf("“%s”", strings.Join(words, " "))
}

// with returns the note with lines added before some of its own, and others removed.
func (p *page) with(added map[int][]string, removed map[int]bool) []byte {
	out := []byte(p.front)
	write := func(line string) {
		if text := strings.TrimPrefix(string(out[max(0, len(out)-4):]), "\ufeff"); text != "" && !strings.ContainsAny(text[len(text)-1:], "\r\n") {
			out = append(out, p.eol...)
		}
		out = append(out, line...)
	}
	for i := range len(p.lines) + 1 {
		for _, line := range added[i] {
			write(line + p.eol)
		}
		// New text keeps its distance from a request that stood alone.
		if lines := added[i]; len(lines) > 0 && i < len(p.lines) && p.ours[i] && !blank(lines[len(lines)-1]) && (i == 0 || blank(p.lines[i-1])) {
			write(p.eol)
		}
		if i < len(p.lines) && !removed[i] {
			write(p.lines[i])
		}
	}
	return out
}

package wiki

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/somora/somora/vault/note"
	"github.com/somora/somora/wiki/facts"
)

// The kinds of [Loss], besides those of package facts.
const (
	LostLine     = "line"
	LostProperty = "property"
	StaleDate    = "stale" // a date that the source corrects is still stated
)

// A Loss is something that a change would drop from a page, or leave out of its source.
type Loss struct {
	Kind     string `json:"kind"`
	Text     string `json:"text"`
	Line     string `json:"line"` // that holds it
	OfSource bool   `json:"ofSource,omitempty"`
}

// String says what is missing and what to do about it.
func (l Loss) String() string {
	switch {
	case l.Kind == StaleDate:
		return fmt.Sprintf("The note corrects the date %q, but the page would still say %q: replace that line, and write only the new date.", l.Text, l.Line)
	case l.Kind == LostProperty:
		return fmt.Sprintf("The page's property %q would lose %q: keep it.", l.Line, l.Text)
	case !l.OfSource:
		return fmt.Sprintf("The page would lose the line %q: keep it, or move it to the timeline as superseded.", l.Line)
	case l.Kind == LostLine:
		return fmt.Sprintf("The note's line %q is left out: add it, in the note's own words.", l.Line)
	}
	return fmt.Sprintf("The %s %q from the note's line %q is left out: add it.", l.Kind, l.Text, l.Line)
}

// A statement is a line that says something.
type statement struct {
	text, key  string
	heading    bool
	inTimeline bool
	read       *facts.Text
}

func (s *statement) facts() *facts.Text {
	if s.read == nil {
		s.read = facts.Read(s.text)
	}
	return s.read
}

func statements(src []byte) (list []*statement) {
	d := parseDocument(src)
	for i, inTimeline := range d.inTimeline() {
		if l := d.lines[i]; !isSourceNote(l.text) && !patterns().rule.MatchString(l.text) {
			list = append(list, &statement{text: content(l.text), key: normal(l.text), heading: l.level > 0, inTimeline: inTimeline})
		}
	}
	return list
}

// Lost compares a page before and after a change that was to bring in source;
// before and source may be empty. It returns each line or property of the page
// that is gone and not in the timeline, and each line, number, date, name and
// link of the source that the page does not state.
func Lost(before, after []byte, source string) (losses []Loss) {
	old, now := statements(before), statements(after)
	had, has := map[string]bool{}, map[string]bool{}
	for _, s := range old {
		had[s.key] = true
	}
	var added []*statement
	for _, s := range now {
		if has[s.key] = true; !had[s.key] {
			added = append(added, s)
		}
	}
	for _, s := range old {
		if !has[s.key] && !slices.ContainsFunc(added, s.survivesIn) {
			losses = append(losses, Loss{Kind: LostLine, Text: s.text, Line: s.text})
		}
	}
	losses = append(losses, lostProperties(before, after)...)
	said := statements([]byte(source))
	v := newView(now, had)
	for _, s := range said {
		if !has[s.key] {
			losses = append(losses, s.leftOut(v)...)
		}
	}
	for _, loss := range dropped(said, now, added, had) {
		if !slices.ContainsFunc(losses, func(l Loss) bool { return l.OfSource && strings.Contains(l.Line, loss.Line) }) {
			losses = append(losses, loss)
		}
	}
	return append(losses, staleDates(said, old, now, had)...)
}

// survivesIn reports whether a line lives on in another: quoted in the
// timeline, or with all its words and facts and not turned into its opposite.
func (s *statement) survivesIn(other *statement) bool {
	if other.inTimeline && facts.IndexWords(other.key, s.key) >= 0 {
		return true
	}
	a, b := s.facts(), other.facts()
	return len(a.Words)+len(a.Facts) > 0 && b.Covers(a) && a.Negated == b.Negated && !facts.Twisted(s.text, other.text)
}

// A view is a changed page, sorted for looking facts up.
type view struct {
	fresh facts.Text   // its new lines
	near  facts.Text   // those and its headings
	kept  []*statement // all others
}

func newView(now []*statement, had map[string]bool) *view {
	v := &view{}
	for _, s := range now {
		if had[s.key] && !s.heading {
			v.kept = append(v.kept, s)
			continue
		}
		v.near.Include(s.facts())
		if v.near.Negated = v.near.Negated || s.facts().Negated; !s.heading {
			v.fresh.Include(s.facts())
		}
	}
	return v
}

// leftOut returns what the page does not state of a source's line. A number or
// date counts only in a new line, or in an old one about the same thing.
func (s *statement) leftOut(v *view) (losses []Loss) {
	said := s.facts()
	var near facts.Text
	near.IncludeFor(&v.near, said)
	negated := v.near.Negated
	if !near.Covers(said) || said.Negated && !negated {
		for _, other := range v.kept {
			if other.facts().Shared(said) > 0 || len(said.Words) == 0 {
				near.IncludeFor(other.facts(), said)
				negated = negated || other.facts().Negated
			}
		}
	}
	correction := false
	for i, f := range said.Facts {
		if f.Kind == facts.Unit && !near.States(said.Facts[i-1]) {
			continue // its number is missing already
		}
		correction = correction || f.Denied
		anywhere := func(o *statement) bool { return o.facts().States(f) }
		stated := near.States(f) || (f.Kind == facts.Name || f.Kind == facts.Link) && slices.ContainsFunc(v.kept, anywhere)
		if !f.Denied && !stated && (!s.heading || f.Kind != facts.Name) {
			losses = append(losses, Loss{Kind: f.Kind, Text: f.Text, Line: s.text, OfSource: true})
		}
	}
	if s.heading || v.fresh.Translates(said) || correction && len(losses) == 0 {
		return losses
	}
	// Names are on the page anyway, so it is the other words that must be there.
	words, shared := len(said.Words), near.Shared(said)
	for _, f := range said.Facts {
		if f.Kind == facts.Name && near.States(f) && shared > 0 {
			words, shared = words-1, shared-1
		}
	}
	if 2*shared < words && len(losses) == 0 && (shared > 0 || words > 1 || !hasFigure(said)) || said.Negated && !negated && !hasFigure(said) {
		losses = append(losses, Loss{Kind: LostLine, Text: s.text, Line: s.text, OfSource: true})
	}
	return losses
}

func hasFigure(t *facts.Text) bool {
	return slices.ContainsFunc(t.Facts, func(f facts.Fact) bool { return f.Kind == facts.Number || f.Kind == facts.Date })
}

// staleDates finds where the page would go on stating a date that the source
// denies: in a new line, in a line about the same thing, or in all it did before.
func staleDates(said, old, now []*statement, had map[string]bool) (losses []Loss) {
	for _, s := range said {
		for _, f := range s.facts().Facts {
			if !f.Denied {
				continue
			}
			stating := func(list []*statement) []*statement {
				return slices.DeleteFunc(slices.Clone(list), func(o *statement) bool { return o.inTimeline || o.heading || !o.facts().States(f) })
			}
			dates := slices.DeleteFunc(slices.Clone(s.facts().Facts), func(o facts.Fact) bool { return o.Kind != facts.Date || o.Denied })
			before, after := stating(old), stating(now)
			for _, o := range after {
				if len(dates) > 0 && (!had[o.key] || len(after) >= len(before) || o.facts().Shared(s.facts()) > 1) {
					losses = append(losses, Loss{Kind: StaleDate, Text: f.Text, Line: o.text, OfSource: true})
				}
			}
		}
	}
	return losses
}

func lostProperties(before, after []byte) (losses []Loss) {
	old, now := note.Parse(before), note.Parse(after)
	for _, key := range slices.Sorted(maps.Keys(old.Props)) {
		for _, value := range old.Strings(key) {
			if !strings.EqualFold(key, "updated") && !strings.EqualFold(key, "slug") && !slices.Contains(now.Strings(key), value) {
				losses = append(losses, Loss{Kind: LostProperty, Text: value, Line: key})
			}
		}
	}
	return losses
}

package deep

import (
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/wiki"
)

// keepNewer lets a change replace only the lines that are older than its note.
// What it says against a newer one is history, and goes to the timeline.
func (r *run) keepNewer(s *wiki.Snapshot, p piece, page *wiki.Page, c *wiki.Change) {
	c.Edits = slices.Clone(c.Edits)
	for i := range c.Edits {
		edit := &c.Edits[i]
		if edit.Op == wiki.OpAdd {
			continue
		}
		if line, ok := page.Locate(edit.Old); !ok || r.newer(p, page, line) {
			continue
		}
		text := strings.TrimLeft(edit.Text, "-* ")
		if text == "" || wiki.Corrects(p.text) {
			// The note's own words, because the line that they deny has to stay.
			c.Edits, c.Verbatim = []wiki.Edit{entry(s, p, p.text)}, true
			return
		}
		*edit = entry(s, p, text)
	}
}

func entry(s *wiki.Snapshot, p piece, text string) wiki.Edit {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, "- "+p.origin.Said.Format(time.DateOnly)+" — "+strings.TrimSpace(strings.TrimPrefix(strings.TrimLeft(line, "# "), "- ")))
	}
	return wiki.Edit{Op: wiki.OpAdd, Section: s.Wording.Timeline, Text: strings.Join(lines, "\n")}
}

// newer reports whether the piece was said after a line was. Pages give only
// days, so within one it goes by what is on record for the page.
func (r *run) newer(p piece, page *wiki.Page, line wiki.Statement) bool {
	since, said := r.since(page, line), p.origin.Said
	if said.Before(since) && since.Before(r.Now().Add(24*time.Hour)) { // a later time is from a wrong clock
		return false
	}
	for _, m := range r.record.Records {
		for _, f := range m.Filings {
			if f.Page == page.Slug && f.Said.After(said) && f.Said.Format(time.DateOnly) == line.Said.Format(time.DateOnly) {
				return false
			}
		}
	}
	return true
}

// since returns when a line was said. The history tells one that the user typed
// or changed, which counts from the time of that save.
func (r *run) since(page *wiki.Page, line wiki.Statement) time.Time {
	has := func(src []byte) bool {
		return slices.ContainsFunc(page.With(src).Statements(), func(s wiki.Statement) bool { return s.Plain == line.Plain })
	}
	oldest, saved := page, r.modified[page.Path]
	versions, _ := r.Vault.Versions(page.Path) // without them, the page's own dates count
	for _, v := range versions {
		if v.Undone || len(v.After) == 0 {
			continue
		}
		if !has(v.After) {
			return saved
		}
		if v.Run != r.Undo.ID {
			saved = v.Time
		}
		if !has(v.Before) {
			if line.Said.IsZero() {
				return saved
			}
			break
		}
		oldest = page.With(v.Before)
	}
	if !line.Said.IsZero() {
		return line.Said
	}
	if at, ok := parseTime(oldest.Property("updated")); ok {
		return at
	}
	return saved
}

package wiki

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
	"github.com/somora/somora/wiki/facts"
)

// A Source is what a change brings into the wiki, and where that was said.
type Source struct {
	// Text is the note whose facts the page must state afterwards. If it is
	// empty, only the page's own facts are checked.
	Text string `json:"text,omitempty"`
	// ID joins the page's `sources`: "<agent>/<memory note>" or "wiki:<slug>".
	ID string `json:"id,omitempty"`

	Said    time.Time `json:"said,omitzero"`
	Agent   string    `json:"agent,omitempty"`
	Note    string    `json:"note,omitempty"` // the vault path of the note in which it was said
	Session string    `json:"session,omitempty"`
	Line    int       `json:"line,omitempty"` // of the session's file, or else of the note
}

func (src Source) day(today string) string {
	if src.Said.IsZero() {
		return today
	}
	return src.Said.Format(time.DateOnly)
}

// footnote returns the mark for the source's lines and the note that explains it.
func (src Source) footnote(w *Wording, today string) (mark, text string) {
	parts := []string{src.day(today)}
	if src.Agent != "" {
		parts = append(parts, oneLine(src.Agent))
	}
	if src.Note != "" {
		parts = append(parts, links.Wikilink(src.Note, ""))
	}
	if src.Session != "" {
		parts = append(parts, w.Session+" "+oneLine(src.Session))
	}
	if src.Line > 0 {
		parts[len(parts)-1] += fmt.Sprintf(", %s %d", w.Line, src.Line)
	}
	if src.Note == "" && src.Session == "" && src.ID != "" {
		parts = append(parts, oneLine(src.ID))
	}
	text = strings.Join(parts, " · ")
	mark = "[^src-" + vault.Digest(text, 6) + "]"
	return mark, mark + ": " + text
}

// A Change is what a model proposes for one page.
type Change struct {
	Edits   []Edit   `json:"edits"`
	Related []string `json:"related,omitempty"` // slugs; those that name no page are dropped
	Source  Source   `json:"source"`
	// Verbatim adds the source's lines that the edits leave out to the notes,
	// word for word, where the change would be refused. It suits a last attempt.
	Verbatim bool `json:"verbatim,omitempty"`
	// Base, if set, is the [Page.Hash] that the change was made for. A page that
	// has another by now gives [vault.ErrChanged].
	Base string `json:"base,omitempty"`
}

// A Result is what a change did to a page, or would do.
type Result struct {
	Slug, Path    string
	Before, After []byte // Before is nil for a new page
}

// Changed reports whether anything is different.
func (r Result) Changed() bool { return !bytes.Equal(r.Before, r.After) }

// Merge applies a change to a page as it is on disk at that moment. A change
// that cannot be applied or would lose a fact gives a [*Refusal]. Applying the
// same change again adds nothing.
func (w *Wiki) Merge(run vault.Run, slug string, c Change) (Result, error) {
	return w.edit(run, slug, func(s *Snapshot, p *Page, old []byte) ([]byte, error) { return s.change(p.Slug, old, c) })
}

// PreviewMerge returns what [Wiki.Merge] would do.
func (s *Snapshot) PreviewMerge(slug string, c Change) (Result, error) {
	p, err := s.Page(slug)
	if err != nil {
		return Result{}, err
	}
	after, err := s.change(p.Slug, p.Source, c)
	return Result{p.Slug, p.Path, p.Source, after}, err
}

// ChangeList adds values to a list property of a page, and takes others out.
func (w *Wiki) ChangeList(run vault.Run, slug, key string, add, remove []string) (Result, error) {
	return w.edit(run, slug, func(_ *Snapshot, _ *Page, old []byte) ([]byte, error) {
		have := note.Parse(old).Strings(key)
		among := func(list []string, value string) bool {
			return slices.ContainsFunc(list, func(other string) bool { return note.Fold(cleanSlug(other)) == note.Fold(cleanSlug(value)) })
		}
		values := slices.DeleteFunc(slices.Clone(have), func(value string) bool { return among(remove, value) })
		for _, value := range add {
			if value = oneLine(value); value != "" && !among(values, value) {
				values = append(values, value)
			}
		}
		if slices.Equal(values, have) {
			return old, nil
		}
		return setList(old, key, values)
	})
}

func (w *Wiki) edit(run vault.Run, slug string, edit func(*Snapshot, *Page, []byte) ([]byte, error)) (Result, error) {
	w.writing.Lock()
	defer w.writing.Unlock()
	s, err := w.Snapshot()
	if err != nil {
		return Result{}, err
	}
	p, err := s.Page(slug)
	if err != nil {
		return Result{}, err
	}
	r := Result{Slug: p.Slug, Path: p.Path}
	err = w.vault.Edit(run, p.Path, func(old []byte) (_ []byte, err error) {
		r.Before = old
		r.After, err = edit(s, p, old)
		return r.After, err
	})
	if err = errors.Join(err, w.wrote(p.Path)); err != nil {
		return Result{}, err
	}
	return r, nil
}

func (s *Snapshot) change(slug string, old []byte, c Change) ([]byte, error) {
	if c.Base != "" && c.Base != vault.Digest(old, 16) {
		return nil, fmt.Errorf("%s: %w", slug, vault.ErrChanged)
	}
	size := 0
	for _, edit := range c.Edits {
		size += len(edit.Text) + len(edit.Old)
	}
	if len(c.Edits) > MaxEdits || size > MaxEditText || len(c.Source.Text) > MaxEditText {
		return nil, refuse("the change is too large: at most %d edits, and %d KB of text in them and in the note", MaxEdits, MaxEditText>>10)
	}
	mark, footnote := c.Source.footnote(s.Wording, s.today())
	e, err := s.edited(slug, old, c, " "+mark)
	if err != nil {
		return nil, err
	}
	after := e.bytes()
	if bytes.Equal(after, old) {
		return old, nil
	}
	if bytes.Contains(after, []byte(mark)) {
		e.addSourceNote(footnote)
	}
	after = e.bytes()
	if swallowed(old, after) {
		return nil, refuse("%s ends inside a code block or comment that is never closed: close it first", slug)
	}
	var related []string
	for _, name := range c.Related {
		if p, err := s.Page(name); err == nil && p.Slug != slug && !p.Private {
			related = append(related, p.Slug)
		}
	}
	return s.stamp(after, map[string][]string{"sources": {oneLine(c.Source.ID)}, "related": related}), nil
}

// edited applies a change twice: as the model has it, and then, if that leaves
// nothing out, with the source's own words where the model's are in doubt.
func (s *Snapshot) edited(slug string, old []byte, c Change, mark string) (*editor, error) {
	source := "\n" + inert(withoutFrontmatter(c.Source.Text))
	try := func(instead map[string]string, quotes []string) (*editor, error) {
		e := &editor{document: parseDocument(old), wording: wordingOf(old, s.Wording), today: s.today(), mark: mark, instead: instead}
		refusal := &Refusal{}
		for i, edit := range c.Edits {
			if err := e.apply(edit); err != nil && e.done(edit) {
				e.repeated = true
			} else if err != nil {
				refusal.Reasons = append(refusal.Reasons, fmt.Sprintf("Edit %d: %v.", i+1, err))
			}
		}
		if refusal.Reasons != nil {
			return nil, refusal
		}
		e.quote(c.Source.day(s.today()), quotes)
		losses := Lost(old, e.bytes(), source)
		if c.Verbatim && len(losses) > 0 {
			e.keep(losses)
			losses = slices.DeleteFunc(Lost(old, e.bytes(), source), func(l Loss) bool { return l.Kind == StaleDate })
		}
		if refusal.Missing = losses; len(losses) == 0 {
			return e, nil
		}
		for _, loss := range losses[:min(len(losses), 20)] {
			refusal.Reasons = append(refusal.Reasons, loss.String())
		}
		return nil, refusal
	}
	e, err := try(nil, nil)
	if err != nil || strings.TrimSpace(source) == "" || e.repeated && bytes.Equal(e.bytes(), old) {
		return e, err
	}
	title := parsePage(s.Dir, s.Dir+"/"+slug+".md", old, s.options.Private).Title
	switch instead, quotes, reasons := e.ownWords(parseDocument(old), title, source, c.Verbatim); {
	case len(reasons) > 0:
		return nil, &Refusal{Reasons: reasons[:min(len(reasons), 20)], Missing: []Loss{{Kind: LostLine, OfSource: true}}}
	case len(instead)+len(quotes) > 0:
		return try(instead, quotes)
	}
	return e, nil
}

// quote puts sentences of the source in the timeline.
func (e *editor) quote(day string, sentences []string) {
	var text strings.Builder
	for _, s := range sentences {
		text.WriteString("- " + day + " — " + s + "\n")
	}
	e.addText(e.wording.Timeline, text.String())
}

// swallowed reports whether added source notes fell into code or a comment.
func swallowed(old, after []byte) bool {
	hidden := func(l line) bool { return l.code && strings.Contains(l.text, "[^src-") }
	return slices.ContainsFunc(parseDocument(after).lines, hidden) && !slices.ContainsFunc(parseDocument(old).lines, hidden)
}

// wordingOf returns the wording of the sections that a page has, or else usual.
func wordingOf(src []byte, usual *Wording) *Wording {
	for _, w := range append([]*Wording{usual}, wordings()[0], wordings()[1]) {
		if slices.ContainsFunc(w.sections(), func(name string) bool { return bytes.Contains(src, []byte("# "+name)) }) {
			return w
		}
	}
	return usual
}

// done reports whether an earlier run has made this replacement, as before a crash.
func (e *editor) done(edit Edit) bool {
	inTimeline, retired, stated := e.inTimeline(), false, strings.TrimSpace(edit.Text) == ""
	for i, l := range e.lines {
		have := normal(l.text)
		retired = retired || inTimeline[i] && strings.Contains(have, e.wording.Superseded+":") && facts.IndexWords(have, normal(edit.Old)) >= 0
		stated = stated || !inTimeline[i] && facts.IndexWords(have, normal(edit.Text)) >= 0
	}
	return retired && stated
}

// keep adds the source's lines that are missing. A correction goes to the timeline.
func (e *editor) keep(losses []Loss) {
	var corrections []string
	var notes strings.Builder
	for _, loss := range losses {
		switch text := strings.TrimLeft(loss.Line, "# "); {
		case !loss.OfSource || loss.Kind == StaleDate:
		case Corrects(text):
			corrections = append(corrections, text)
		default:
			notes.WriteString("- " + text + "\n")
		}
	}
	e.quote(e.today, corrections)
	e.addText(e.wording.Notes, notes.String())
}

// stamp sets `updated` and adds to list properties. Properties that are broken
// stay as they are: the body matters more.
func (s *Snapshot) stamp(src []byte, lists map[string][]string) []byte {
	today, _ := time.Parse(time.DateOnly, s.today())
	n := note.Parse(src)
	if cmp.Or(n.Strings("updated")...) != s.today() {
		if changed, err := note.SetProperty(src, "updated", today); err == nil {
			src = changed
		}
	}
	for _, key := range []string{"sources", "related", "aliases", "tags"} {
		have := n.Strings(key)
		values := slices.Clone(have)
		for _, value := range lists[key] {
			if value != "" && !slices.ContainsFunc(values, func(v string) bool { return note.Fold(cleanSlug(v)) == note.Fold(value) }) {
				values = append(values, value)
			}
		}
		if len(values) == len(have) {
			continue
		}
		if changed, err := setList(src, key, values); err == nil {
			src = changed
		}
	}
	return src
}

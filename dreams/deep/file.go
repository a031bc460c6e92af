package deep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/somora/somora/dreams"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki"
	"github.com/somora/somora/wiki/facts"
)

// maxExcerpt is how many bytes of a page the model is shown, if it has room.
const maxExcerpt = 12_000

// file skips, promotes or merges one piece.
func (r *run) file(ctx context.Context, p piece) error {
	t, err := r.route(ctx, p)
	if err != nil {
		return err
	}
	if t.skip != "" {
		r.counts[skipped]++
		r.Say("%s: skipped: %s", p.id, t.skip)
		return r.rest(p, skip{})
	}
	for range attempts {
		var a editAnswer
		s, again := r.reread(&t)
		if again == nil {
			again = r.ask(ctx, p, r.editQuestion(s, p, t), err, &a)
		}
		if again != nil {
			return again
		}
		err = r.write(s, p, t, a, false)
		// A model that cannot do it in two runs is helped out with the note's own lines.
		if refusal, ok := errors.AsType[*wiki.Refusal](err); ok && r.refusedBefore(p) && mendable(refusal) {
			err = r.write(s, p, t, a, true)
		}
		switch refusal, ok := errors.AsType[*wiki.Refusal](err); {
		case ok && refusal.Twin != nil:
			t.page, err = refusal.Twin, nil
		case !ok && !errors.Is(err, vault.ErrChanged) && !errors.Is(err, fs.ErrExist):
			return err
		}
	}
	return cmp.Or(err, vault.ErrChanged)
}

// mendable reports whether adding lines is enough; it is not for a wrong date that would stay.
func mendable(r *wiki.Refusal) bool {
	return len(r.Missing) > 0 && !slices.ContainsFunc(r.Missing, func(l wiki.Loss) bool { return l.Kind == wiki.StaleDate })
}

// reread brings the target's page up to date with the disk, its privacy included.
func (r *run) reread(t *target) (*wiki.Snapshot, error) {
	if t.page == nil {
		return r.view()
	}
	listing, err := r.Vault.Scan(t.page.Path)
	if err != nil {
		return nil, fatal{err}
	}
	for i, f := range listing.Files {
		listing.Files[i].Touched = true
		if !slices.Contains(r.written, t.page.Slug) {
			r.modified[f.Path] = f.ModTime
		}
	}
	r.Wiki.Update(listing)
	s, err := r.view()
	if err != nil {
		return nil, err
	}
	if t.page = s.PageAt(t.page.Path); t.page == nil {
		return nil, errors.New("its page was moved or made private meanwhile")
	}
	return s, nil
}

func (r *run) editQuestion(s *wiki.Snapshot, p piece, t target) dreams.Question {
	w, text, ops := s.Wording, p.text, dreams.Choice(wiki.OpAdd, wiki.OpReplace, wiki.OpSupersede)
	page := "# " + t.draft.Title
	if t.page != nil {
		page = r.excerpt(t.page, p)
		if p.replaces != "" {
			text += "(It corrects: " + dreams.Clip(p.replaces, 300) + ")"
		}
	}
	edit := map[string]any{"op": ops, "section": dreams.Choice(), "text": dreams.Choice()}
	if t.page != nil {
		edit["old"] = dreams.Choice()
	} else {
		edit["op"] = dreams.Choice(wiki.OpAdd)
	}
	fields := map[string]any{"edits": map[string]any{"type": "array", "items": dreams.Object(edit, "op", "text")}, "summary": dreams.Choice()}
	if len(t.related) > 0 {
		fields["related"] = map[string]any{"type": "array", "items": dreams.Choice(), "description": "those closely related, if any, of: " + strings.Join(t.related, ", ")}
	}
	return dreams.Question{
		System:  templates.Prompt("deep-edit", "language", w.LanguageName, "sections", fmt.Sprintf("%q, %q or %q", w.Current, w.Properties, w.Timeline)),
		Prompt:  templates.Prompt("deep-edit-input", "page", page, "note", text),
		Schema:  dreams.Object(fields, "edits"),
		Private: t.page != nil && t.page.Private,
	}
}

// excerpt returns a page or, of a long one, the headings and the lines closest to
// the note. Edits leave the unseen lines alone.
func (r *run) excerpt(page *wiki.Page, p piece) string {
	text, room := page.Text(), min(maxExcerpt, r.worker.Room()*2/5)
	if len(text) <= room {
		return text
	}
	lines, said := strings.Split(text, "\n"), facts.Read(strings.ReplaceAll(p.text+p.replaces, "\n", " "))
	order, worth, shown := make([]int, len(lines)), make([]int, len(lines)), make([]bool, len(lines))
	for i, line := range lines {
		if order[i], worth[i] = i, 2*said.Shared(facts.Read(line)); strings.HasPrefix(line, "#") {
			worth[i] += 3
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return worth[b] - worth[a] })
	for _, i := range order {
		if size := len(lines[i]) + len("\n…\n"); size <= room {
			shown[i], room = true, room-size
		}
	}
	var b strings.Builder
	for i, line := range lines {
		if shown[i] {
			b.WriteString(line + "\n")
		} else if i == 0 || shown[i-1] {
			b.WriteString("…\n")
		}
	}
	return b.String()
}

// write checks an answer and carries it out.
func (r *run) write(s *wiki.Snapshot, p piece, t target, a editAnswer, verbatim bool) error {
	c := wiki.Change{Edits: a.Edits, Related: a.Related, Source: p.origin, Verbatim: verbatim}
	c.Source.Text = p.text
	given := []string{p.text, p.origin.Said.Format(time.DateOnly), r.Now().Format(time.DateOnly)}
	if t.page != nil {
		given = append(given, t.page.Text())
	}
	if err := wiki.Invented(c.Edits, given...); err != nil {
		return err
	}
	if t.page == nil {
		t.draft.Change = c
		return r.promote(p, t.draft, a.Summary)
	}
	c.Base = t.page.Hash()
	r.keepNewer(s, p, t.page, &c)
	result, err := s.PreviewMerge(t.page.Slug, c)
	if err != nil {
		return err
	}
	page := t.page
	if result.Changed() && r.oversized(page) && !page.Private && !slices.ContainsFunc(c.Edits, func(e wiki.Edit) bool { return e.Op != wiki.OpAdd }) {
		// The check has passed for the page, so its part needs no second attempt.
		c.Verbatim, c.Base, c.Related = true, "", append(c.Related, page.Slug)
		next, draft := r.continuation(s, page)
		if _, err := s.Home(page.Folder(), ""); next == nil && err == nil {
			draft.Change = c
			return r.promote(p, draft, a.Summary)
		}
		page = cmp.Or(next, page)
		c.Base = page.Hash()
		if result, err = s.PreviewMerge(page.Slug, c); err != nil {
			return err
		}
	}
	return r.commit(p, result, a.Summary, func() (wiki.Result, error) { return r.Wiki.Merge(r.Undo, page.Slug, c) })
}

func (r *run) promote(p piece, d wiki.Draft, summary string) error {
	s, err := r.Wiki.Snapshot()
	if err != nil {
		return fatal{err}
	}
	// The model is not told that a private page has the name.
	title := d.Title
	for n := 2; slices.ContainsFunc(s.Twins(d.Title), func(p *wiki.Page) bool { return p.Private }); n++ {
		d.Title = fmt.Sprint(title, " ", n)
	}
	result, err := s.PreviewCreate(d)
	if err != nil {
		return err
	}
	return r.commit(p, result, summary, func() (wiki.Result, error) { return r.Wiki.Create(r.Undo, d) })
}

func (r *run) oversized(p *wiki.Page) bool {
	return r.Config.MaxPageChars > 0 && utf8.RuneCountInString(p.Text()) > r.Config.MaxPageChars
}

// continuation returns the page that takes what an oversized one cannot, or else a draft of it.
func (r *run) continuation(s *wiki.Snapshot, full *wiki.Page) (*wiki.Page, wiki.Draft) {
	for n := 2; ; n++ {
		title := fmt.Sprintf("%s (%d)", full.Title, n)
		if parts := s.Twins(title); len(parts) == 0 {
			return nil, wiki.Draft{Folder: full.Folder(), Title: title, Type: full.Type}
		} else if !r.oversized(parts[0]) && !parts[0].Private {
			return parts[0], wiki.Draft{}
		}
	}
}

// commit records a write, makes it, and records that it was made.
func (r *run) commit(p piece, result wiki.Result, summary string, write func() (wiki.Result, error)) error {
	outcome, told := merged, "merged into"
	if result.Before == nil {
		outcome, told = promoted, "promoted to"
	} else if !result.Changed() {
		told = "was already on"
	}
	if r.DryRun {
		r.counts[outcome]++
		r.Say("%s: %s %s\n%s", p.id, told, result.Slug, strings.TrimSpace(vault.Diff(result.Before, result.After)))
		return nil
	}
	m := r.memo(p.path)
	f := &filing{
		Units: p.digests, Page: result.Slug, Run: r.Undo.ID, At: r.Now(), Said: p.origin.Said, Promoted: outcome == promoted,
		Summary: dreams.Clip(cmp.Or(strings.TrimSpace(summary), p.id), 300), Logged: !result.Changed(), Proof: proofOf(result),
	}
	if len(f.Proof) == 0 {
		f.Proof = []string{"none"} // nothing is written, so a crash loses nothing
	}
	m.Filings = append(m.Filings, f)
	if err := r.save(p.path); err != nil {
		return err
	}
	made, err := write()
	if err != nil {
		// It may have failed after the page was replaced.
		return cmp.Or(r.Wiki.Refresh(result.Path), r.recover(), err)
	}
	f.Page, f.Proof, r.written = made.Slug, nil, append(r.written, made.Slug)
	delete(m.Skips, p.key())
	r.counts[outcome]++
	r.Say("%s: %s %s", p.id, told, made.Slug)
	return r.save(p.path)
}

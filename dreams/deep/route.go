package deep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/somora/somora/dreams"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault/note"
	"github.com/somora/somora/wiki"
)

const (
	// attempts is how often one question is put.
	attempts      = 3
	maxCandidates = 8
)

// A target is the page that a piece goes to: one that exists, or else a draft.
type target struct {
	page    *wiki.Page
	draft   wiki.Draft
	related []string
	skip    string // why it goes nowhere
}

// view returns the wiki as the worker may see it.
func (r *run) view() (*wiki.Snapshot, error) {
	s, err := r.Wiki.Snapshot()
	if err != nil {
		return nil, fatal{err}
	}
	return s.For(r.worker.Local()), nil
}

func (r *run) ask(ctx context.Context, p piece, q dreams.Question, last error, out any) error {
	if _, ok := errors.AsType[*wiki.Refusal](last); ok {
		q.Prompt += "\n\n" + templates.Prompt("dream-refused", "reasons", dreams.Clip(last.Error(), r.worker.Room()/8))
	}
	if q.Agent = p.origin.Agent; q.Private {
		r.MarkPrivate()
	}
	err := r.worker.Decide(ctx, q, out)
	if dreams.Fatal(err) {
		return fatal{err}
	}
	return err
}

// route has the model choose a page, and holds its choice against the wiki.
func (r *run) route(ctx context.Context, p piece) (t target, err error) {
	s, err := r.view()
	if err != nil {
		return t, err
	}
	pages, err := r.candidates(ctx, s, p)
	if err != nil {
		return t, fatal{err}
	}
	var list strings.Builder
	for _, page := range pages {
		fmt.Fprintf(&list, "- %s: %s. %s\n", page.Slug, page.Title, page.Description())
	}
	q := dreams.Question{
		System: templates.Prompt("deep-route", "language", s.Wording.LanguageName),
		Prompt: templates.Prompt("deep-route-input", "map", dreams.Clip(s.Public().Map(), r.worker.Room()/3),
			"pages", cmp.Or(strings.TrimSpace(list.String()), "(none)"), "note", p.text),
		Private: slices.ContainsFunc(pages, func(page *wiki.Page) bool { return page.Private }),
	}
	for attempt := range attempts {
		var a routeAnswer
		q.Schema = routeSchema(s.Public(), pages, attempt > 0)
		if err := r.ask(ctx, p, q, err, &a); err != nil {
			return t, err
		}
		if t, err = r.check(ctx, s, p, a, attempt == 0); !errors.As(err, new(*wiki.Refusal)) {
			break
		}
	}
	for _, page := range pages {
		if page != t.page && !page.Private {
			t.related = append(t.related, page.Slug)
		}
	}
	return t, err
}

// candidates returns the pages that the note names, then those that recall finds.
func (r *run) candidates(ctx context.Context, s *wiki.Snapshot, p piece) ([]*wiki.Page, error) {
	text := path.Base(p.id) + "\n" + p.text + p.replaces
	pages := s.Named(text)
	pages = pages[:min(len(pages), maxCandidates/2)]
	hits, err := dreams.Related(ctx, r.Index, recall.Query{Text: text, Limit: maxCandidates, PublicOnly: !r.worker.Local()})
	add := func(page *wiki.Page) {
		if page != nil && !slices.Contains(pages, page) && len(pages) < maxCandidates {
			pages = append(pages, page)
		}
	}
	// The index lags behind this run.
	for _, slug := range r.written[max(0, len(r.written)-2):] {
		page, _ := s.Page(slug) // nil if the user has removed it
		add(page)
	}
	for _, hit := range hits {
		add(s.PageAt(hit.Path))
	}
	return pages, err
}

func (r *run) check(ctx context.Context, s *wiki.Snapshot, p piece, a routeAnswer, first bool) (target, error) {
	title := strings.TrimSpace(a.About)
	if a.Action == "skip" {
		return target{skip: cmp.Or(dreams.Clip(note.OneLine(a.Reason), 200), "no lasting fact")}, nil
	}
	twins := s.Called(title)
	if page, err := s.Page(a.Page); err == nil && a.Action == "merge" && (len(twins) == 0 || slices.Contains(twins, page)) {
		// Small models take any listed page, so one that the note does not name must be chosen twice.
		if named := s.Public().Named(p.text); first && len(named) > 0 && !slices.Contains(s.Named(p.text), page) && len(twins) == 0 {
			return target{}, refusal("The note names %s, and not %s. Choose the page that the note is about.", named[0].Slug, page.Slug)
		}
		return target{page: page}, nil
	}
	if len(twins) > 0 {
		return target{page: s.Survivor(twins)}, nil
	}
	if a.Action == "merge" {
		return target{}, refusal("There is no page %q: name a listed one, or promote the note.", a.Page)
	}
	if wiki.Slug(title) == "" || strings.ContainsAny(title, "\n") || len(title) > 120 {
		return target{}, refusal(`"about" must be the short title of a page.`)
	}
	if entity := s.Entity(title); entity != nil {
		var answer struct{ Is string }
		q := dreams.Question{
			System: templates.Prompt("deep-entity"), Private: entity.Private, Schema: dreams.Object(map[string]any{"is": dreams.Choice("detail", "own")}, "is"),
			Prompt: templates.Prompt("deep-edit-input", "page", r.excerpt(entity, p), "note", "# "+title+"\n"+p.text),
		}
		if err := r.ask(ctx, p, q, nil, &answer); err != nil || answer.Is == "detail" {
			return target{page: entity}, err
		}
	}
	folder, err := s.Public().Home(a.Folder, a.Purpose)
	if err != nil {
		return target{}, err
	}
	draft := wiki.Draft{Folder: folder, Purpose: a.Purpose, Title: title, Type: a.Type}
	return target{draft: draft}, nil
}

func refusal(format string, args ...any) error {
	return &wiki.Refusal{Reasons: []string{fmt.Sprintf(format, args...)}}
}

// routeSchema leaves a model that was refused only the folders that take pages.
// Servers write the fields in the order of their names, so "about" comes first.
func routeSchema(s *wiki.Snapshot, pages []*wiki.Page, narrow bool) any {
	text := dreams.Choice()
	fields := map[string]any{
		"about": text, "action": dreams.Choice("merge", "promote", "skip"), "folder": text, "page": text, "reason": text, "type": text,
		"purpose": map[string]any{"type": "string", "description": "only for a new folder: what kind of page it holds"},
	}
	if len(pages) == 0 {
		delete(fields, "page")
	}
	if !narrow {
		return dreams.Object(fields, "about", "action")
	}
	var folders []string
	for _, f := range s.Folders() {
		if f.Purpose != "" {
			folders = append(folders, f.Path)
		}
	}
	slugs := []string{""}
	for _, page := range pages {
		slugs = append(slugs, page.Slug)
	}
	if fields["folder"], fields["page"] = dreams.Choice(folders...), dreams.Choice(slugs...); len(pages) == 0 {
		fields["action"] = dreams.Choice("promote", "skip")
	}
	return dreams.Object(fields, "about", "action", "folder")
}

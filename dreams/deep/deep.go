// Package deep files the agents' memory notes in the wiki.
//
// For each note a model chooses a page, and then proposes edits to it. Code
// checks both, and the package promises:
//
//   - A note leaves its folder only when all of it is on a page, and only as it
//     was read. It goes to a history that is never pruned.
//   - No line of a note is filed twice, whatever ends a run.
//   - A page is written only as the model saw it; otherwise the model sees it again.
//   - A line is replaced only by what was said later.
//   - A private note is never filed, and a private page goes only to local models.
//   - A note that was skipped costs no further call until it changes.
//
// What has been filed, or is about to be, is in the home's deep.jsonl.
package deep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/dreams"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/book"
	"github.com/somora/somora/vault/note"
	"github.com/somora/somora/wiki"
)

// Options are what Deep needs.
type Options struct {
	Vault   *vault.Vault
	Wiki    *wiki.Wiki
	Index   dreams.Searcher
	Config  dreams.DeepConfig
	Private func(path string, n *note.Note) bool
}

// Phase returns Deep.
func Phase(o Options) dreams.Phase {
	return dreams.Phase{Name: "deep", Title: "Deep", Every: o.Config.Every(), Run: func(ctx context.Context, r *dreams.Run) error {
		r.Undo.Keep = true
		return (&run{Options: o, Run: r, modified: map[string]time.Time{}, counts: map[string]int{}}).all(ctx)
	}}
}

// What becomes of a note, in the order of the summary.
const (
	promoted = "promoted"
	merged   = "merged"
	skipped  = "skipped"
	refused  = "refused"
)

type run struct {
	Options
	*dreams.Run
	worker *dreams.Worker
	record *book.Book[*memo]

	written  []string             // slugs, which the index may not have yet
	modified map[string]time.Time // of pages, before this run wrote them
	counts   map[string]int
}

func (r *run) all(ctx context.Context) (err error) {
	if r.record, err = book.Open[*memo](filepath.Join(r.Vault.Home(), "deep.jsonl"), r.DryRun); err != nil {
		return err
	}
	if err := r.Wiki.Refresh(); err != nil {
		return err
	}
	notes, err := r.notes()
	if err = cmp.Or(err, r.recover()); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, r.finish()) }()
	if len(notes) == 0 {
		return nil
	}
	if r.worker, err = r.Worker(r.Config.Models); err != nil {
		return err
	}
	notes = r.due(notes)
	for i, n := range notes {
		r.Step(i, len(notes), n.id)
		if err := cmp.Or(ctx.Err(), r.Vault.Check()); err != nil {
			return err
		}
		if err := r.consolidate(ctx, n); errors.As(err, new(fatal)) || vault.Halts(err) {
			return err
		} else if err != nil {
			r.Fail(n.path, err)
		}
	}
	return nil
}

// A fatal error would meet the next note too.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

// consolidate files what is left of a note, and removes it if that was all.
func (r *run) consolidate(ctx context.Context, n *memory) error {
	var failed error
	for _, p := range r.pieces(n) {
		if !n.again && r.resting(p) {
			continue
		}
		switch err := r.file(ctx, p); {
		case errors.As(err, new(fatal)), vault.Halts(err):
			return err
		case err != nil:
			r.counts[refused]++
			failed = errors.Join(failed, r.refuse(p, err))
		}
	}
	if failed != nil || r.DryRun || len(r.pieces(n)) > 0 {
		return failed
	}
	if err := r.Vault.Remove(r.Undo, n.path, n.source); errors.Is(err, vault.ErrChanged) {
		r.Say("%s: changed meanwhile, so it stays; its new lines are filed next time", n.id)
		return nil
	} else if err != nil {
		return err
	}
	r.Wrote()
	m := r.memo(n.path)
	for _, f := range m.Filings {
		f.DrainedBy = cmp.Or(f.DrainedBy, r.Undo.ID)
	}
	return r.save(n.path)
}

// finish writes the log, the index and the structure file, also for what a run
// that was cut off has filed.
func (r *run) finish() error {
	var counts []string
	for _, outcome := range []string{promoted, merged, skipped, refused} {
		if r.counts[outcome] > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", r.counts[outcome], outcome))
		}
	}
	r.Summarise("%s", strings.Join(counts, ", "))
	if r.DryRun {
		return nil
	}
	var (
		unlogged []*filing
		entries  []wiki.Entry
		keys     []string
	)
	for path, m := range r.record.Records {
		for _, f := range m.Filings {
			if !f.Logged && f.Proof == nil {
				unlogged, keys = append(unlogged, f), append(keys, path)
			}
		}
	}
	slices.SortFunc(unlogged, func(a, b *filing) int { return a.At.Compare(b.At) })
	for _, f := range unlogged {
		if f.Logged = true; !r.Vault.Undone(f.Run) {
			entries = append(entries, wiki.Entry{Slug: f.Page, Summary: f.Summary, Promoted: f.Promoted})
		}
		f.Summary = ""
	}
	// With nothing filed, the index follows the user's edits, but not against an undo,
	// and a run that has only failed leaves the wiki as it was.
	if len(entries) > 0 || r.counts[refused] == 0 && !r.lastRunUndone() {
		if err := r.Wiki.Record(r.Undo, entries...); err != nil {
			return err
		}
	}
	if changes, _ := r.Vault.Changes(r.Undo.ID); len(changes) > 0 { // a run that wrote nothing is unknown
		r.Wrote()
	}
	return r.save(keys...)
}

func (r *run) lastRunUndone() bool {
	var last *filing
	for _, m := range r.record.Records {
		for _, f := range m.Filings {
			if last == nil || f.At.After(last.At) {
				last = f
			}
		}
	}
	return last != nil && r.Vault.Undone(last.Run)
}

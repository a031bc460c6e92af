package wiki

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

// A MoveError says which moves of a plan failed, by the vault paths they start from.
type MoveError struct{ Causes map[string]error }

func (e *MoveError) Error() string { return errors.Join(e.Unwrap()...).Error() }

func (e *MoveError) Unwrap() []error { return slices.Collect(maps.Values(e.Causes)) }

// Apply carries out a plan: the moves, the edits inside the wiki and, if the
// user has approved them, those outside. A file that has changed since gets its
// edits worked out afresh. If a move fails, those made are taken back and no
// link changes. After a crash, undo the run.
func (w *Wiki) Apply(run vault.Run, p *Plan, outside bool) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	return w.apply(run, p, outside)
}

func (w *Wiki) apply(run vault.Run, p *Plan, outside bool) error {
	batch := w.vault.Batch(run)
	var touched []string
	for _, m := range p.Moves {
		batch.Move(m.From, m.To)
		touched = append(touched, m.From, m.To)
	}
	if errs := batch.Commit(); errors.Join(errs...) != nil {
		failed := &MoveError{Causes: map[string]error{}}
		for i, m := range slices.Backward(p.Moves) {
			if errs[i] == nil {
				batch.Move(m.To, m.From)
			} else {
				failed.Causes[m.From] = errs[i]
			}
		}
		return errors.Join(append(batch.Commit(), failed, w.wrote(touched...))...)
	}
	moved := make(map[string]*Page, len(p.Moves))
	for _, m := range p.Moves {
		moved[m.To] = p.snapshot.parsed[m.From]
	}
	w.mu.Lock()
	w.moved = moved
	w.mu.Unlock()
	edits := p.Inside
	if outside {
		edits = slices.Concat(edits, p.Outside)
	}
	for _, e := range edits {
		touched = append(touched, e.NewPath)
		batch.Edit(e.NewPath, func(old []byte) ([]byte, error) {
			if bytes.Equal(old, e.Before) {
				return e.After(), nil
			}
			return links.Apply(old, p.edits(e.Path, e.NewPath, old)), nil
		})
	}
	for _, m := range p.Moves {
		if m.Into != "" {
			batch.Edit(m.To, func(old []byte) ([]byte, error) { return p.snapshot.archived(old, m), nil })
		}
	}
	return errors.Join(append(batch.Commit(), w.wrote(touched...))...)
}

// archived notes in a folded page where it came from and went.
func (s *Snapshot) archived(src []byte, m FileMove) []byte {
	today, _ := time.Parse(time.DateOnly, s.today())
	for i, value := range []any{slugOf(s.Dir, m.From), slugOf(s.Dir, m.Into), today} {
		if changed, err := note.SetProperty(src, []string{"original_path", "merged_into", "archived"}[i], value); err == nil {
			src = changed
		}
	}
	return src
}

// Move moves one page, and changes links outside the wiki only if outside is
// set. The plan that it returns says what was done, and what was left.
func (w *Wiki) Move(run vault.Run, from, to string, outside bool) (p *Plan, err error) {
	err = w.write(func(s *Snapshot) error {
		if p = s.Plan(Move{From: from, To: to}); len(p.Skipped) > 0 {
			return refuse("%s cannot move: %s", from, p.Skipped[0].Reason)
		}
		return w.apply(run, p, outside)
	})
	return p, err
}

// Fold unites two pages with no model: into gains every line of from that it
// lacks, from goes whole to the archive, and the links to it lead to into.
func (w *Wiki) Fold(run vault.Run, from, into string, outside bool) (p *Plan, err error) {
	var move Move
	err = w.write(func(s *Snapshot) error {
		a, errFrom := s.Page(from)
		b, errInto := s.Page(into)
		if err := cmp.Or(errFrom, errInto); err != nil {
			return err
		}
		move = Move{From: a.Slug, To: s.Archive(a.Slug), Into: b.Slug}
		trial := &Plan{snapshot: s}
		if trial.choose([]Move{move}); len(trial.Skipped) > 0 {
			return refuse("%s cannot be folded: %s", from, trial.Skipped[0].Reason)
		}
		err := w.vault.Edit(run, b.Path, func(old []byte) ([]byte, error) { return s.Unite(b, old, a) })
		if err = cmp.Or(err, w.wrote(b.Path)); err != nil {
			return err
		}
		if s, err = w.Snapshot(); err != nil {
			return err
		}
		p = s.Plan(move)
		return w.apply(run, p, outside)
	})
	return p, err
}

// Carried returns a page's bytes with its links spelled so that they lead to
// the same files from the page into.
func (s *Snapshot) Carried(from, into *Page) []byte {
	rewriter := links.Rewriter{Before: s.resolver, After: s.resolver, Base: s.Dir}
	return links.Apply(from.Source, rewriter.Edits(from.Source, from.refs, from.Path, into.Path))
}

// Unite returns src, the bytes of the page into, with each block of from that
// it lacks added word for word under the same heading.
func (s *Snapshot) Unite(into *Page, src []byte, from *Page) ([]byte, error) {
	if from.Private && !into.Private {
		return nil, refuse("%s is private and %s is not: make both private first", from.Slug, into.Slug)
	}
	carried := s.Carried(from, into)
	d, words := parseDocument(src), wordingOf(src, s.Wording)
	section, block := words.Current, []line(nil)
	flush := func() {
		d.add(section, words, d.news(section, block, true)...)
		block = nil
	}
	for _, l := range parseDocument(carried).lines {
		switch {
		case l.code:
			block = append(block, l)
		case isSourceNote(l.text):
			d.addSourceNote(l.text)
		case l.level == 1 && l.heading == from.Title:
		case l.level == 1 || l.level == 2:
			flush()
			section = l.heading
		default:
			block = append(block, l)
		}
	}
	flush()
	n := note.Parse(carried)
	lists := map[string][]string{"sources": append(n.Strings("sources"), "wiki:"+from.Slug), "aliases": n.Aliases, "tags": n.Strings("tags")}
	if lists["related"] = n.Strings("related"); from.Title != into.Title && from.Title != from.Name() {
		lists["aliases"] = append(lists["aliases"], from.Title)
	}
	united := s.stamp(d.bytes(), lists)
	if losses := Lost(src, united, ""); len(losses) > 0 {
		return nil, &Refusal{Reasons: []string{fmt.Sprint(losses[0])}, Missing: losses}
	}
	return united, nil
}

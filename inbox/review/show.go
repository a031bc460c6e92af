package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
)

// List returns the notes that have open findings, oldest first. With closed, it
// also returns the others of the past 90 days.
func (b *Board) List(closed bool) []Note {
	defer b.lock()()
	var notes []Note
	for _, s := range b.record.all() {
		// A note or block that the user has deleted asks for nothing.
		if closed || s.open() && (!s.Written || b.vault.Exists(s.Path)) {
			if n := b.noteOf(s, nil); closed || !s.inline() || n.Problem == "" {
				notes = append(notes, n)
			}
		}
	}
	return notes
}

// Show returns the note with an id. Given a finding's id, it holds that one alone.
func (b *Board) Show(id string) (Note, error) {
	defer b.lock()()
	s, e, err := b.record.lookUp(id)
	if err != nil {
		return Note{}, err
	}
	return b.noteOf(s, e), nil
}

// Wait returns a finding once it is closed.
func (b *Board) Wait(ctx context.Context, id string) (Item, error) {
	for {
		unlock := b.lock()
		s, e, err := b.record.lookUp(id)
		changed, it := b.changed, Item{}
		if e != nil && e.State.Closed() {
			it = b.item(s, e, nil)
		}
		unlock()
		switch {
		case err != nil || it.ID != "":
			return it, err
		case e == nil:
			return it, fmt.Errorf("%w: %s is a note, not a finding", ErrRefused, id)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return it, ctx.Err()
		}
	}
}

func (b *Board) noteOf(s *sheet, only *entry) Note {
	n := Note{ID: s.ID, Path: s.Path, Series: s.Series, Created: s.Created}
	var p *page
	if s.open() {
		src, err := b.vault.Read(s.Path)
		if p = s.parse(src); err != nil || p.id != s.ID {
			p, n.Problem = nil, unreadable(s, err).Error()
		}
	}
	for _, e := range s.ranked() {
		if !e.State.Closed() {
			n.Open++
		}
		if only == nil || e == only {
			n.Items = append(n.Items, b.item(s, e, p))
		}
	}
	return n
}

func unreadable(s *sheet, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s was deleted or moved out of its folder: put it back to decide on its findings", s.Path)
	case err != nil:
		return err
	case s.inline():
		return fmt.Errorf("its callout is not in %s: put it back, or ask again", s.Path)
	}
	return fmt.Errorf("%s has lost the %%%%…%%%% comments that name its boxes, or is not saved as UTF-8: restore an earlier version", s.Path)
}

// item joins the record of a finding with what the page, if any, says of it.
func (b *Board) item(s *sheet, e *entry, p *page) Item {
	it := Item{Finding: e.Finding, ID: e.id(), Note: s.ID, Path: s.Path, State: e.State, Outcome: e.Outcome}
	if e.Wrote {
		it.Run = e.Run.ID
	}
	edit, struck := e.Edit, e.Struck
	if p != nil && e.State == Pending && p.findings[e.Seq].mark != missing {
		edit, _ = p.edit(e) // a text that cannot be read is reported when it is ticked
		struck = p.struck(e)
		if b.standing(e) {
			it.State = cmp.Or(map[mark]State{yes: Ticked, no: Dismissed}[p.markOf(e, b.kinds[e.Kind].Alone)], Pending)
		}
	}
	it.Text, it.Members = cmp.Or(edit, e.Text), marked(e.Members, struck)
	return it
}

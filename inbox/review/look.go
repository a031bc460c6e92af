package review

import (
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

const doneDir = "done"

// errUndecided means that a note shows a tick that is not on record yet.
var errUndecided = errors.New("the note keeps changing")

// decisions returns the findings as the ticks on a page would change them.
func (b *Board) decisions(p *page, s *sheet) []entry {
	var decided []entry
	for _, e := range s.entries {
		if !p.shows(e) || b.standing(e) {
			continue
		}
		k := b.kinds[e.Kind]
		switch said := p.markOf(e, k != nil && k.Alone); {
		case e.State == Pending && (said == no || s.inline() && (p.rest.mark == yes || p.rest.mark == no)):
			decided = append(decided, e.with(Dismissed, ""))
		case e.State == Pending && said == yes,
			(e.State == Dismissed || e.State == PutAway) && p.findings[e.Seq].mark == yes: // a change of mind
			decided = append(decided, b.ticked(p, e))
		}
	}
	return decided
}

// ticked returns a finding as it is to be applied, or with the reason why it cannot be.
func (b *Board) ticked(p *page, e *entry) entry {
	next := *e
	var err error
	next.Edit, err = p.edit(e)
	next.Struck, next.Run, next.Wrote, next.Undone = p.struck(e), vault.Run{}, false, false
	switch {
	case b.kinds[e.Kind] == nil:
		err = fmt.Errorf("this somora does not know findings of the kind %q", e.Kind)
	case len(e.Members) > 0 && len(next.Struck) == len(e.Members):
		err = errNobody
	case b.kinds[e.Kind].Exact && !p.holds(e.Body):
		err = errors.New(b.words.altered)
	}
	if err != nil {
		return next.with(Pending, err.Error())
	}
	next.State, next.Run = Ticked, vault.NewRun("Review: "+note.ShortLine(e.Title, 100))
	return next
}

// look records the ticks in a file, and brings it up to date. It is the one
// path for a save, a start, a new finding and a new outcome. The caller holds b.mu.
func (b *Board) look(file string) error {
	switch {
	case vault.Within(file, b.dir):
		return b.lookFor(file, "")
	case b.mayHost(file):
		return b.lookInline(file)
	}
	return nil
}

// lookFor looks at the block with an id or, with none, at a review note.
func (b *Board) lookFor(file, id string) error {
	const tries = 10
	for range tries {
		var (
			p       *page
			s       *sheet
			decided []entry
		)
		// The note is somora's and loses nothing here, so it keeps no history:
		// undoing a finding must not bring its tick back.
		err := b.vault.Edit(vault.Run{}, file, func(src []byte) ([]byte, error) {
			p = parseFor(id, src)
			if s = b.record.sheets[p.id]; s != nil && s.inline() != (id != "") {
				s = nil // a copy in the wrong place
				return src, nil
			} else if s == nil {
				return b.disown(p), nil
			}
			if decided = b.decisions(p, s); len(decided) == 0 && s.inline() && len(s.entries) > 0 {
				decided = b.reopened(p, s, file, src)
			}
			if len(decided) > 0 {
				return nil, errUndecided
			}
			if s.inline() {
				return b.renderInline(p, s), nil
			}
			return b.render(p, s), nil
		})
		switch {
		case errors.Is(err, errUndecided):
			if s.inline() {
				if err := b.follow(s, file, true); err != nil {
					return err
				}
			}
			if err := b.put(decided...); err != nil {
				return err
			}
		case errors.Is(err, fs.ErrNotExist), err == nil && s == nil:
			return nil
		case err != nil:
			return err
		case s.inline():
			return b.follow(s, file, false)
		case b.orphans(p, s) != nil:
			if err := b.put(b.orphans(p, s)...); err != nil {
				return err
			}
		default:
			return b.shelve(s, file)
		}
	}
	return fmt.Errorf("%s: %w", file, errUndecided)
}

// orphans returns, as put away, the findings that the user has deleted from a
// note, once they alone keep it open. Without its last box a note may be half saved.
func (b *Board) orphans(p *page, s *sheet) []entry {
	var gone []entry
	for _, e := range s.entries {
		if e.State == Pending && p.rest.mark != missing && e.Seq <= p.knows && p.findings[e.Seq].mark == missing {
			gone = append(gone, e.with(PutAway, ""))
		} else if !e.State.Closed() {
			return nil
		}
	}
	return gone
}

// shelve follows a note that was renamed, and moves one with nothing open to done/.
func (b *Board) shelve(s *sheet, file string) error {
	done := path.Join(b.dir, doneDir)
	if !s.open() && !vault.Within(file, done) {
		// An older copy that came back may now be the same as the note.
		if src, err := b.vault.Read(s.Path); err == nil && file != s.Path && b.vault.Remove(vault.Run{}, file, src) == nil {
			return nil
		}
		to := b.freeName(done, vault.BareName(file))
		if err := b.vault.Move(vault.Run{}, file, to); err != nil {
			return err
		}
		file = to
	}
	if file != s.Path && b.vault.Exists(s.Path) {
		return nil // a copy
	}
	return b.record.place(s, file)
}

// show brings a note's own file up to date, and writes it if it never was.
func (b *Board) show(s *sheet) error {
	if !s.Written && !s.inline() && !b.vault.Exists(s.Path) {
		if err := b.vault.Create(vault.Run{}, s.Path, b.render(parse(b.skeleton(s)), s)); err != nil {
			return err
		}
	}
	return b.look(s.Path)
}

func (b *Board) freeName(dir, name string) string {
	for n, file := 2, path.Join(dir, name+".md"); ; n++ {
		if !b.vault.Exists(file) {
			return file
		}
		file = path.Join(dir, fmt.Sprintf("%s %d.md", name, n))
	}
}

package review

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/vault/note"
)

// The limits of a note.
const (
	MaxFindings = 1000
	MaxMembers  = 100_000
	// MaxText is the size in bytes of all the text of one call's findings.
	MaxText = 16 << 20
)

// Propose adds findings to today's note of a series, and returns an id for
// each: an empty one for those that are open already or were dismissed. Once it
// has returned ids the findings are on record, and if it also returns an error,
// their note is written later.
func (b *Board) Propose(series Series, findings ...Finding) (ids []string, err error) {
	defer b.lock()()
	if err := cmp.Or(b.vault.Check(), b.check(series, findings)); err != nil {
		return nil, err
	}
	s := b.sheetFor(series, len(findings))
	var (
		taken = b.record.taken(b.now())
		rows  []row
	)
	ids = make([]string, len(findings))
	for i, f := range findings {
		if f.Key != "" && taken[keyOf(f)] {
			continue
		}
		if strings.TrimSpace(f.Text) == "" {
			f.Text = ""
		}
		e := &entry{Finding: f, Note: s.ID, Seq: s.last() + len(rows) + 1, State: Pending, Changed: b.now()}
		rows, ids[i], taken[keyOf(f)] = append(rows, row{Finding: e}), e.id(), true
	}
	if len(rows) == 0 {
		return ids, nil
	}
	if err := b.record.write(append([]row{{Note: s}}, rows...)...); err != nil {
		return nil, err
	}
	if s.inline() {
		b.tell(series.Beneath.Job)
		b.hints.add() // to time it
		return ids, nil
	}
	defer b.hints.add(s.Path) // to try again, to apply ticks that were found, and to time the note
	return ids, b.show(s)
}

func (b *Board) check(series Series, findings []Finding) error {
	members, size := 0, len(series.Intro)
	for _, f := range findings {
		switch {
		case b.kinds[f.Kind] == nil:
			return fmt.Errorf("%w: the kind of finding %q is not registered", ErrRefused, f.Kind)
		case series.Beneath.Job != "" && (len(findings) > 1 || f.Text != "" || len(f.Members) > 0):
			return fmt.Errorf("%w: beneath a request, findings stand alone and have no text or members", ErrRefused)
		case strings.TrimSpace(f.Title) == "":
			return fmt.Errorf("%w: a finding needs a title", ErrRefused)
		case len(f.Payload) > 0 && !json.Valid(f.Payload):
			return fmt.Errorf("%w: the payload of %q is not JSON", ErrRefused, f.Title)
		}
		members, size = members+len(f.Members), size+len(f.Title)+len(f.Body)+len(f.Text)
		for _, m := range f.Members {
			size += len(m.Title)
		}
	}
	if len(findings) > MaxFindings || members > MaxMembers || size > MaxText {
		return fmt.Errorf("%w: a review note holds at most %d findings, %d members and %d MiB; propose fewer at once",
			ErrRefused, MaxFindings, MaxMembers, MaxText>>20)
	}
	return nil
}

// sheetFor returns today's open note of a series if it has room, or a new one.
func (b *Board) sheetFor(series Series, room int) *sheet {
	now := b.now()
	day := now.Format(time.DateOnly)
	for _, s := range slices.Backward(b.record.all()) {
		same := s.Series.Name == series.Name && s.Series.Private == series.Private && !s.Series.Apart && !series.Apart &&
			!s.inline() && series.Beneath.Job == ""
		if same && s.Created.Format(time.DateOnly) == day && s.open() && len(s.entries)+room <= MaxFindings && b.intact(s) {
			return s
		}
	}
	name := strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`/#|^[]%\:*"<>?`, r) {
			return '-'
		}
		return r
	}, strings.TrimSpace(day+" "+note.Shorten(series.Name, 50)))
	s := &sheet{Series: series, Created: now, Path: b.freeName(b.dir, strings.TrimRight(name, ". "))}
	if s.inline() {
		s.Path = series.Beneath.Path
	}
	for s.ID == "" || b.record.sheets[s.ID] != nil {
		s.ID = strings.ToLower(rand.Text()[:5])
	}
	return s
}

// intact reports whether a note can take more findings where the user sees them.
func (b *Board) intact(s *sheet) bool {
	src, err := b.vault.Read(s.Path)
	return !s.Written || err == nil && len(src) < MaxText && parse(src).id == s.ID && path.Base(path.Dir(s.Path)) != doneDir
}

// Settle closes findings on their proposer's word: as [Applied] once a standing
// approval has been acted on, or as [Withdrawn] when the matter has gone away.
// It passes over those that are closed, or that a tick is being applied to.
func (b *Board) Settle(state State, outcome string, ids ...string) error {
	if !state.Closed() {
		return fmt.Errorf("%w: %q does not close a finding", ErrRefused, state)
	}
	defer b.lock()()
	var (
		settled []entry
		sheets  []*sheet
	)
	for _, id := range ids {
		s, one, err := b.record.lookUp(id)
		if err != nil {
			return err
		}
		for _, e := range s.entries {
			if (one == nil || e == one) && e.State == Pending {
				settled = append(settled, e.with(state, outcome))
			}
		}
		if !slices.Contains(sheets, s) {
			sheets = append(sheets, s)
		}
	}
	err := b.put(settled...)
	for _, s := range sheets {
		err = cmp.Or(err, b.show(s))
		b.hints.add(s.Path)
	}
	return err
}

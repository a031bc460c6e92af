package review

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/somora/somora/vault"
)

// A Choice is what the user has said of a finding, or of a whole note.
type Choice struct {
	// ID names a finding. That of a note stands for its box that applies all,
	// or the one that dismisses the rest.
	ID      string `json:"id"`
	Dismiss bool   `json:"dismiss,omitempty"`
	// Text, if set, first replaces the finding's editable text.
	Text string `json:"text,omitempty"`
	// Strike first strikes out the members with these keys.
	Strike []string `json:"strike,omitempty"`
	// Restore first takes struck members back in.
	Restore []string `json:"restore,omitempty"`
}

// Tick marks a box in its note as the user would, and returns once the tick has
// been acted on, with the note as [Board.Show] gives it. An item that is still
// open says why in its Outcome. The caller must have the user's word for it.
func (b *Board) Tick(ctx context.Context, c Choice) (Note, error) {
	kinds, err := b.mark(c)
	for name, k := range kinds {
		// A caller that hangs up must not leave a finding half applied.
		err = errors.Join(err, b.apply(context.WithoutCancel(ctx), name, k))
	}
	if err != nil {
		return Note{}, err
	}
	return b.Show(c.ID)
}

func (b *Board) mark(c Choice) (map[string]*kind, error) {
	defer b.lock()()
	s, e, err := b.record.lookUp(c.ID)
	if err != nil {
		return nil, err
	}
	if err := b.show(s); err != nil {
		return nil, err
	}
	switch {
	case e == nil && (c.Text != "" || len(c.Strike) > 0):
		return nil, fmt.Errorf("%w: name one finding to edit, such as %s-1", ErrRefused, s.ID)
	case e != nil && e.State.Closed() && e.State != Dismissed && e.State != PutAway && (c.Dismiss || e.State != Applied || c.Text != "" || len(c.Strike) > 0):
		return nil, fmt.Errorf("%w: %s is %s already", ErrRefused, e.id(), e.State)
	}
	err = b.vault.Edit(vault.Run{}, s.Path, func(src []byte) ([]byte, error) {
		p := s.parse(src)
		if p.id != s.ID {
			return nil, fmt.Errorf("%w: %w", ErrRefused, unreadable(s, nil))
		}
		if e == nil {
			b.markAll(p, s, c.Dismiss)
		} else if err := markOne(p, e, c); err != nil {
			return nil, fmt.Errorf("%w: %s: %w", ErrRefused, e.id(), err)
		}
		return p.bytes(), nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w: %w", ErrRefused, unreadable(s, err))
	}
	if err == nil {
		err = b.look(s.Path)
	}
	return b.owing(s), err
}

func (b *Board) markAll(p *page, s *sheet, dismiss bool) {
	for _, e := range s.entries {
		own, k := p.findings[e.Seq], b.kinds[e.Kind]
		switch {
		case e.State != Pending || own.mark != blank:
		case dismiss:
			p.set(own, no)
		case k == nil || !k.Alone:
			p.set(own, yes)
		}
	}
}

func markOne(p *page, e *entry, c Choice) error {
	own := p.findings[e.Seq]
	if own.to == 0 {
		return errors.New("its box was deleted from the note")
	}
	for n, key := range slices.Concat(c.Restore, c.Strike) {
		i := slices.IndexFunc(e.Members, func(m Member) bool { return m.Key == key })
		if i < 0 {
			return fmt.Errorf("it has no member %q", key)
		}
		if n < len(c.Restore) {
			p.set(p.members[memberOf{e.Seq, i}], blank)
		} else {
			p.set(p.members[memberOf{e.Seq, i}], no)
		}
	}
	if c.Text != "" {
		first, last, ok := p.block(e)
		if e.Text == "" || !ok {
			return errors.New("it has no text to edit")
		}
		if strings.TrimSpace(c.Text) == "" {
			return errNoText
		}
		clear(p.lines[first : last+1])
		p.insert(first, textBlock(c.Text))
	}
	if c.Dismiss {
		p.set(own, no)
	} else {
		p.set(own, yes)
	}
	return nil
}

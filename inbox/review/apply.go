package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// showEvery is how often a note is rewritten while many ticks are applied.
const showEvery = time.Second

// apply acts on the recorded ticks of one kind.
func (b *Board) apply(ctx context.Context, name string, k *kind) error {
	k.busy <- struct{}{}
	defer func() { <-k.busy }()
	defer b.lock()()
	for _, s := range b.record.all() {
		shown, owed := time.Now(), false
		show := func() {
			if shown, owed = time.Now(), false; b.show(s) != nil {
				b.hints.add(s.Path) // Run reports it, and tries again
			}
		}
		for _, e := range s.ranked() {
			if e.Kind != name || e.State != Ticked && e.State != Applying || ctx.Err() != nil {
				continue
			}
			if err := b.applyOne(ctx, k, e); err != nil {
				return err
			}
			if owed = true; time.Since(shown) >= showEvery {
				show()
			}
		}
		if owed {
			show()
		}
	}
	return nil
}

// applyOne lets go of b.mu while the applier runs. Nothing else changes a
// finding that is being applied, so one that is found so was cut off.
func (b *Board) applyOne(ctx context.Context, k *kind, e *entry) error {
	if err := b.vault.Check(); err != nil {
		return err
	}
	outcome, err := "", errors.New(b.words.cutOff)
	if e.State == Ticked || k.Repeatable {
		started := *e
		started.State = Applying
		if err := b.put(started); err != nil {
			return err
		}
		tick := e.tick(b.record.sheets[e.Note].Path)
		b.mu.Unlock()
		outcome, err = b.call(ctx, k, tick)
		b.mu.Lock()
	}
	next := e.with(Applied, note.Shorten(outcome, 1000))
	switch {
	case errors.Is(err, ErrMoot):
		next.State = Withdrawn
	case err != nil && ctx.Err() != nil && k.Repeatable:
		return nil // the next start finishes it
	case vault.Halts(err) && k.Repeatable:
		return err // the next try finishes it
	case err != nil && ctx.Err() != nil:
		next = e.with(Pending, b.words.cutOff)
	case err != nil:
		next = e.with(Pending, note.Shorten(err.Error(), 1000))
	}
	changes, _ := b.vault.Changes(e.Run.ID) // a run that wrote nothing is unknown
	next.Wrote = len(changes) > 0
	return b.put(next)
}

func (b *Board) call(ctx context.Context, k *kind, tick Tick) (_ string, err error) {
	defer func() {
		if r := recover(); r != nil {
			b.log.Error("review: an applier panicked", "finding", tick.ID, "panic", r, "stack", string(debug.Stack()))
			err = fmt.Errorf("a fault in somora (%v): the log has the details", r)
		}
	}()
	return k.Apply(ctx, tick)
}

func (e *entry) tick(file string) Tick {
	t := Tick{Finding: e.Finding, ID: e.id(), Path: file, Edited: e.Edit != "", Run: e.Run}
	t.Text = cmp.Or(e.Edit, e.Text)
	t.Members = slices.DeleteFunc(marked(e.Members, e.Struck), func(m Member) bool { return m.Struck })
	return t
}

// marked returns a copy of members that says which are struck.
func marked(members []Member, struck []int) []Member {
	members = slices.Clone(members)
	for _, i := range struck {
		members[i].Struck = true
	}
	return members
}

// owing returns the kinds that have ticks to apply. The caller holds b.mu.
func (b *Board) owing(sheets ...*sheet) map[string]*kind {
	kinds := map[string]*kind{}
	for _, s := range sheets {
		for _, e := range s.entries {
			if k := b.kinds[e.Kind]; k != nil && k.Apply != nil && (e.State == Ticked || e.State == Applying) {
				kinds[e.Kind] = k
			}
		}
	}
	return kinds
}

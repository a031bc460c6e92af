package review

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/somora/somora/inbox/alarm"
	"github.com/somora/somora/vault"
)

// hints are the files that may have changed.
type hints struct {
	mu     sync.Mutex
	due    map[string]bool
	listed vault.Mirror
	wake   alarm.Bell
}

func newHints() *hints {
	return &hints{due: map[string]bool{}, wake: alarm.NewBell()}
}

func (h *hints) add(files ...string) {
	h.mu.Lock()
	for _, file := range files {
		h.due[file] = true
	}
	h.mu.Unlock()
	h.wake.Ring()
}

func (h *hints) take() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	defer clear(h.due)
	return slices.Sorted(maps.Keys(h.due))
}

// Sync tells the board of a listing. It reads no file: [Board.Run] does that.
func (b *Board) Sync(l *vault.Listing) {
	h := b.hints
	h.mu.Lock()
	changed := h.listed.Sync(l, func(file string) bool {
		if !vault.Within(file, b.dir) || !vault.IsMarkdown(file) {
			return false
		}
		place := b.vault.Classify(file)
		return !place.Conflict && place.Zone != vault.Hidden
	})
	h.mu.Unlock()
	// A full listing also stands in for the timer, which stops while a laptop sleeps.
	if len(changed) > 0 || l.Full() {
		h.add(changed...)
	}
}

// After a failure the board tries again, each time after twice the wait.
const firstRetry, lastRetry = 250 * time.Millisecond, 5 * time.Minute

// applyRetry is how often a tick is tried while a disk cannot be written.
const applyRetry = 20 * time.Second

// Run applies ticks and puts old findings away until ctx is done.
func (b *Board) Run(ctx context.Context) error {
	var (
		appliers sync.WaitGroup
		failed   []string
	)
	defer appliers.Wait()
	for retry := firstRetry; ; {
		var (
			kinds map[string]*kind
			next  time.Time
			err   error
		)
		failed, kinds, next, err = b.round(append(failed, b.hints.take()...))
		for name, k := range kinds {
			appliers.Go(func() {
				if err := b.apply(ctx, name, k); err != nil {
					b.log.Warn("review: will try again", "kind", name, "error", err)
					select {
					case <-ctx.Done():
					case <-time.After(applyRetry):
						b.hints.add()
					}
				}
			})
		}
		var timer <-chan time.Time
		switch {
		case err != nil:
			if retry == firstRetry {
				b.log.Warn("review: will try again", "error", err)
			}
			timer, retry = time.After(retry), min(2*retry, lastRetry)
		case !next.IsZero():
			timer, retry = time.After(next.Sub(b.now())), firstRetry
		default:
			retry = firstRetry
		}
		select {
		case <-ctx.Done():
			return nil
		case <-b.hints.wake:
		case <-timer:
		}
	}
}

// round looks at files, and puts away what is too old. It returns the files to
// look at again, the kinds with ticks to apply, and when the next finding is too old.
func (b *Board) round(files []string) (failed []string, kinds map[string]*kind, next time.Time, err error) {
	defer b.lock()()
	slices.Sort(files)
	if files = slices.Compact(files); b.vault.Check() != nil {
		return files, nil, next, nil // the listing that shows it back wakes us
	}
	recorded := map[string]bool{}
	for _, s := range b.record.all() {
		recorded[s.Path] = true
	}
	for _, file := range files {
		// Years of notes in done/ are not worth reading at each start.
		if recorded[file] || !vault.Within(file, path.Join(b.dir, doneDir)) {
			if cause := b.look(file); cause != nil {
				failed, err = append(failed, file), errors.Join(err, cause)
			}
		}
	}
	if b.undos.Swap(false) {
		unshown, cause := b.followUndos()
		failed, err = append(failed, unshown...), errors.Join(err, cause)
	}
	for _, s := range b.record.all() {
		due, cause := b.age(s)
		if !due.IsZero() && (next.IsZero() || due.Before(next)) {
			next = due
		}
		if cause != nil {
			failed, err = append(failed, s.Path), errors.Join(err, cause)
		}
	}
	return failed, b.owing(b.record.all()...), next, errors.Join(err, b.record.shorten(b.now()))
}

// followUndos has applied findings say whether their runs still stand. It
// returns the files that do not show that yet.
func (b *Board) followUndos() (failed []string, err error) {
	for _, s := range b.record.all() {
		var changed []entry
		for _, e := range s.entries {
			if e.State == Applied && e.Wrote && b.vault.Undone(e.Run.ID) != e.Undone {
				next := e.with(Applied, e.Outcome)
				next.Undone = !e.Undone
				changed = append(changed, next)
			}
		}
		if len(changed) == 0 {
			continue
		}
		if cause := b.put(changed...); cause != nil {
			b.undos.Store(true)
			return failed, errors.Join(err, cause)
		}
		if cause := b.show(s); cause != nil {
			failed, err = append(failed, s.Path), errors.Join(err, cause)
		}
	}
	return failed, err
}

// age puts away a note's findings that are too old, and returns when the next is.
func (b *Board) age(s *sheet) (next time.Time, err error) {
	tooOld := func(e *entry) bool { return e.State == Pending && !b.now().Before(e.Changed.Add(Patience)) }
	if !s.Written && !s.inline() && s.open() || slices.ContainsFunc(s.entries, tooOld) {
		if err := b.show(s); err != nil { // a tick made in time still counts
			return next, err
		}
	}
	var old []entry
	for _, e := range s.entries {
		if due := e.Changed.Add(Patience); tooOld(e) {
			old = append(old, e.with(PutAway, ""))
		} else if e.State == Pending && (next.IsZero() || due.Before(next)) {
			next = due
		}
	}
	if len(old) == 0 {
		return next, nil
	}
	if err := b.put(old...); err != nil {
		return next, err
	}
	return next, b.show(s)
}

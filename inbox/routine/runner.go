package routine

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/alarm"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
)

const (
	// editPause is longer than Obsidian's autosave, so that no half-typed routine runs.
	editPause  = 5 * time.Second
	retryAfter = time.Minute
)

// Options are what a Runner needs.
type Options struct {
	Vault *vault.Vault
	Inbox *inbox.Inbox
	Index *recall.Index
	Log   *slog.Logger
	// Changed is told when [Runner.List] may have changed. It must not block.
	Changed func()

	Now func() time.Time // in the user's zone; [alarm.Now] if nil
	// Until waits for a time or the end of ctx, and may return early. It is
	// [alarm.Until] if nil.
	Until func(ctx context.Context, at time.Time)
}

// A Runner is the routines of all agents. It is safe for concurrent use.
type Runner struct {
	Options
	wake alarm.Bell

	heard    sync.Mutex
	listings []*vault.Listing

	mu       sync.Mutex
	notes    []entry
	rules    uint64
	zone     *time.Location // in which the notes were read
	states   map[string]*state
	saved    []byte
	activity activity
}

// New starts nothing, and reads nothing.
func New(o Options) *Runner {
	r := &Runner{Options: o, wake: alarm.NewBell()}
	r.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	if r.Now == nil {
		r.Now = alarm.Now
	}
	if r.Changed == nil {
		r.Changed = func() {}
	}
	if r.Until == nil {
		r.Until = alarm.Until
	}
	return r
}

// now drops the monotonic reading, which does not count sleep.
func (r *Runner) now() time.Time { return r.Now().Round(0) }

// Sync tells [Runner.Run] of a listing that the index has taken in. The first
// must be full.
func (r *Runner) Sync(l *vault.Listing) {
	r.heard.Lock()
	r.listings = append(r.listings, l)
	r.heard.Unlock()
	r.wake.Ring()
}

// Run fires routines until ctx ends. Only the home's owner may call it.
func (r *Runner) Run(ctx context.Context) error {
	defer r.Inbox.Subscribe(func(w inbox.Work) {
		if w.Origin == inbox.OriginRoutine {
			r.wake.Ring()
		}
	})()
	for ctx.Err() == nil {
		r.wake.Wait(ctx, r.step(ctx), r.Until)
	}
	return nil
}

// step does all that is due, and returns when more will be.
func (r *Runner) step(ctx context.Context) (next time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.now()
	if err := r.load(); err != nil {
		r.Log.Error("routines wait until their record can be read", "cause", err)
		return now.Add(retryAfter)
	}
	r.heard.Lock()
	listings := r.listings
	r.listings = nil
	r.heard.Unlock()
	for _, l := range listings {
		r.hear(l, now)
	}
	if r.activity.changes == nil || r.Vault.Check() != nil {
		return time.Time{} // a listing ends that
	}
	if r.zone != now.Location() {
		r.reread(now)
	}
	for _, p := range slices.Sorted(maps.Keys(r.states)) {
		s := r.states[p]
		at, err := r.attend(ctx, s, now)
		if err != nil && ctx.Err() == nil {
			r.Log.Warn("a routine will be tried again", "path", p, "cause", err)
			at, s.retry = now.Add(retryAfter), now.Add(retryAfter)
		}
		next = earliest(next, at)
	}
	if err := r.save(); err != nil {
		r.Log.Error("cannot record routines", "cause", err)
		next = earliest(next, now.Add(retryAfter))
	}
	return next
}

// attend does what is due for one routine, and returns when more will be.
func (r *Runner) attend(ctx context.Context, s *state, now time.Time) (time.Time, error) {
	e, exists := r.entry(s.Path)
	if e.runs() {
		s.rewind(e.Routine, now)
	}
	if now.Before(s.retry) {
		return s.retry, nil
	}
	if s.Open != nil {
		if err := r.follow(ctx, e, s, now); err != nil || s.Open != nil {
			return time.Time{}, err // the job's end brings us back
		}
	}
	switch {
	case !exists:
		delete(r.states, s.Path)
	case e.err == nil && e.Off, s.Paused != "" && e.runs() && e.schedule != nil: // a paused watch keeps its notes for later
		s.Armed, s.Seen, s.Missed = "", nil, time.Time{}
	}
	if !e.runs() || s.Paused != "" {
		return time.Time{}, nil
	}
	if s.Armed != e.armed() {
		if e.schedule == nil && r.Index.Status().Pending > 0 {
			return now.Add(editPause), nil // the notes that were there before are not all known yet
		}
		if err := r.arm(ctx, e, s, now); err != nil {
			return time.Time{}, err
		}
	}
	if at := r.next(e, s, now); at.IsZero() || at.After(now) {
		return at, nil
	}
	var err error
	if e.schedule != nil {
		s.tick(e.Routine, now)
	} else {
		err = r.watch(ctx, e, s, now)
	}
	if err != nil {
		return time.Time{}, err
	}
	return r.attend(ctx, s, now)
}

// next is when a routine has something to do and may do it.
func (r *Runner) next(e entry, s *state, now time.Time) time.Time {
	at := s.look
	if e.schedule != nil {
		at = e.schedule.next(s.Last)
	}
	if at.IsZero() {
		return at
	}
	if r.spent(e, s, now) {
		year, month, day := now.Date()
		at = latest(at, reached(time.Date(year, month, day+1, 0, 0, 0, 0, time.UTC), now.Location()))
	}
	return latest(at, s.edited.Add(editPause), s.Fired.Add(e.cooldown))
}

// spent reports whether a daily limit is reached.
func (r *Runner) spent(e entry, s *state, now time.Time) bool {
	all := 0
	for _, other := range r.states {
		all += other.today(now)
	}
	return all >= maxPerDay || e.perDay > 0 && s.today(now) >= e.perDay
}

package inbox

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/somora/somora/inbox/alarm"
)

// An agenda is the set of paths that a door must look at, now or later. It
// holds no timer while it is empty.
type agenda struct {
	mu   sync.Mutex
	due  map[string]time.Time
	wake alarm.Bell
}

func newAgenda() *agenda {
	return &agenda{due: map[string]time.Time{}, wake: alarm.NewBell()}
}

// now asks for a look at the paths, all in one batch.
func (a *agenda) now(paths ...string) { a.after(0, paths...) }

// after asks for a look after d at the latest. Each look asks anew for the
// next that it needs, so only the earliest is kept.
func (a *agenda) after(d time.Duration, paths ...string) {
	if len(paths) == 0 {
		return
	}
	at := time.Now().Add(d)
	a.mu.Lock()
	for _, path := range paths {
		if due, ok := a.due[path]; !ok || at.Before(due) {
			a.due[path] = at
		}
	}
	a.mu.Unlock()
	a.wake.Ring()
}

// take removes the paths that are due, and returns the time of the next.
func (a *agenda) take() (paths []string, next time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	for path, at := range a.due {
		if !at.After(now) {
			paths = append(paths, path)
			delete(a.due, path)
		} else if next.IsZero() || at.Before(next) {
			next = at
		}
	}
	slices.Sort(paths)
	return paths, next
}

// wait returns the next paths that are due, or none once ctx is done.
func (a *agenda) wait(ctx context.Context) []string {
	for ctx.Err() == nil {
		paths, next := a.take()
		if len(paths) > 0 {
			return paths
		}
		var timer <-chan time.Time
		if !next.IsZero() {
			timer = time.After(time.Until(next))
		}
		select {
		case <-ctx.Done():
		case <-a.wake:
		case <-timer:
		}
	}
	return nil
}

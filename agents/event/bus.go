package event

import (
	"context"
	"iter"
	"strings"
	"sync"
)

// maxBacklog is how many events a watcher may fall behind. Deltas count as one.
const maxBacklog = 4096

// A Bus hands events to watchers. Its zero value is ready for concurrent use.
type Bus struct {
	mu       sync.Mutex
	watchers map[*watcher]bool
}

type watcher struct {
	agent, session string
	backlog        []Event
	wake           chan struct{} // closed when it is cut off
}

// Publish tells the watchers of the event's session.
func (b *Bus) Publish(e Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for w := range b.watchers {
		if w.agent != "" && !strings.EqualFold(w.agent, e.Agent) || w.session != "" && !strings.EqualFold(w.session, e.Session) {
			continue
		}
		if last := len(w.backlog) - 1; last >= 0 && continues(w.backlog[last], e) {
			w.backlog[last].Delta += e.Delta
			continue
		}
		if len(w.backlog) == maxBacklog {
			delete(b.watchers, w)
			close(w.wake)
			continue
		}
		w.backlog = append(w.backlog, e)
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}

func continues(last, next Event) bool {
	return next.State == Delta && !next.Restart && last.State == Delta && last.Type == next.Type && last.Turn == next.Turn
}

// Watch returns the events of a session from now on, until ctx ends or the
// watcher is cut off. An empty session or agent means all.
func (b *Bus) Watch(ctx context.Context, agent, session string) iter.Seq[Event] {
	w := &watcher{agent: agent, session: session, wake: make(chan struct{}, 1)}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.watchers == nil {
		b.watchers = map[*watcher]bool{}
	}
	b.watchers[w] = true
	leave := func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.watchers, w)
	}
	context.AfterFunc(ctx, leave)
	return func(yield func(Event) bool) {
		defer leave()
		for open := true; open; {
			select {
			case <-ctx.Done():
				open = false
			case _, open = <-w.wake:
			}
			b.mu.Lock()
			events := w.backlog
			w.backlog = nil
			b.mu.Unlock()
			for _, e := range events {
				if !yield(e) {
					return
				}
			}
		}
	}
}

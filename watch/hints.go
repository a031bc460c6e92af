package watch

import (
	"cmp"
	"context"
	"maps"
	"path"
	"sync"
	"time"

	"github.com/somora/somora/vault"
)

// A batch is a set of places to look at.
type batch struct {
	scopes  vault.PathSet
	touched vault.PathSet // named by an event
	left    vault.PathSet // renamed or removed, so watches under them are stale
	restart error         // why the watches as a whole can no longer be trusted
}

func newBatch() batch {
	return batch{scopes: vault.PathSet{}, touched: vault.PathSet{}, left: vault.PathSet{}}
}

func (b *batch) absorb(other batch) {
	maps.Copy(b.scopes, other.scopes)
	maps.Copy(b.touched, other.touched)
	b.left, b.restart = other.left, other.restart
}

// hints gather a batch while the watcher is busy elsewhere.
type hints struct {
	wake chan struct{}

	mu          sync.Mutex
	batch       batch
	first, last time.Time
}

func newHints() *hints { return &hints{wake: make(chan struct{}, 1), batch: newBatch()} }

func (h *hints) add(change func(*batch)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change(&h.batch)
	if h.last = time.Now(); h.first.IsZero() {
		h.first = h.last
	}
	select {
	case h.wake <- struct{}{}:
	default:
	}
}

// event takes in a file event for the vault path p; left says that p was renamed or removed.
func (h *hints) event(v *vault.Vault, p string, left bool) {
	if p == "" && left {
		h.restart()
		return
	}
	if name, ok := vault.PlaceholderFor(path.Base(p)); ok {
		p = path.Join(vault.Parent(p), name)
	}
	if p != "" && v.Classify(p).Zone == vault.Hidden && !vault.HoldsSettings(p) {
		return
	}
	h.add(func(b *batch) {
		b.scopes[p], b.touched[p] = true, true
		if left {
			b.left[p] = true
		}
	})
}

func (h *hints) touch(path string) {
	h.add(func(b *batch) { b.scopes[path], b.touched[path] = true, true })
}

func (h *hints) restart() { h.add(func(b *batch) { b.restart = cmp.Or(b.restart, errRestart) }) }

func (h *hints) overflow() { h.add(func(b *batch) { b.restart = errOverflow }) }

func (h *hints) covers(path string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.batch.restart != nil || h.batch.scopes.Covers(path)
}

// take returns the hints so far, once they have gone quiet.
func (h *hints) take(ctx context.Context, t timing) batch {
	h.mu.Lock()
	defer h.mu.Unlock()
	for ctx.Err() == nil && !h.first.IsZero() {
		wait := min(t.quiet-time.Since(h.last), t.maxWait-time.Since(h.first))
		if wait <= 0 {
			break
		}
		h.mu.Unlock()
		sleep(ctx, wait, nil)
		h.mu.Lock()
	}
	select {
	case <-h.wake:
	default:
	}
	b := h.batch
	h.batch, h.first = newBatch(), time.Time{}
	return b
}

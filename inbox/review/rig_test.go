package review_test

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/somora/somora/inbox/internal/desk"
	"github.com/somora/somora/inbox/review"
)

// The fake clock starts on this day.
const (
	open = "agents/_review/2000-01-01 Facts.md"
	done = "agents/_review/done/2000-01-01 Facts.md"
)

// A rig is a running board on a real vault and a fake clock.
type rig struct {
	*desk.Desk
	board *review.Board

	mu    sync.Mutex
	ticks []review.Tick
	apply func(context.Context, review.Tick) (string, error)
}

func run(t *testing.T, test func(*rig)) {
	t.Helper()
	desk.Run(t, func(d *desk.Desk) {
		r := &rig{Desk: d}
		time.Sleep(12 * time.Hour) // so that it is the same day in most time zones
		r.start()
		test(r)
	})
}

func (r *rig) start() {
	r.OpenVault()
	var err error
	r.board, err = review.Open(review.Options{Vault: r.Vault, Now: func() time.Time { return time.Now().UTC() }})
	r.Must(err)
	r.board.Register("fact", review.Kind{Apply: r.applied})
	r.board.Register("safe", review.Kind{Apply: r.applied, Repeatable: true})
	r.board.Register("call", review.Kind{Apply: r.applied, Alone: true})
	r.board.Register("plan", review.Kind{})
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func(b *review.Board) { ended <- b.Run(ctx) }(r.board)
	r.Stop = sync.OnceFunc(func() {
		cancel()
		r.Must(<-ended)
	})
	r.pass(0)
}

func (r *rig) applied(ctx context.Context, tick review.Tick) (string, error) {
	r.mu.Lock()
	r.ticks = append(r.ticks, tick)
	apply := r.apply
	r.mu.Unlock()
	if apply != nil {
		return apply(ctx, tick)
	}
	return "stored " + tick.Key, nil
}

func (r *rig) applyWith(apply func(context.Context, review.Tick) (string, error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.apply = apply
}

// ran checks the keys of all ticks so far, and returns them.
func (r *rig) ran(want ...string) []review.Tick {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	var keys []string
	for _, tick := range r.ticks {
		keys = append(keys, tick.Key)
	}
	equal(r, keys, want)
	return slices.Clone(r.ticks)
}

// pass shows the board the disk before and after some time.
func (r *rig) pass(d time.Duration) {
	for _, wait := range []time.Duration{d + time.Second, time.Second} {
		r.board.Sync(r.Scan())
		time.Sleep(wait)
		synctest.Wait()
	}
}

func fact(key string) review.Finding {
	return review.Finding{Kind: "fact", Key: key, Title: "About " + key}
}

func (r *rig) propose(findings ...review.Finding) []string {
	r.Helper()
	ids, err := r.board.Propose(review.Series{Name: "Facts"}, findings...)
	r.Must(err)
	r.pass(0)
	return ids
}

func (r *rig) save(path, text string) {
	r.Helper()
	r.Put(path, text)
	r.pass(0)
}

// marked returns a note with a mark in the box whose line starts with title.
func marked(text, title, mark string) string {
	return regexp.MustCompile(`\[.\] (\**`+regexp.QuoteMeta(title)+`)`).ReplaceAllString(text, "["+mark+"] $1")
}

func (r *rig) tick(title, mark string) {
	r.Helper()
	r.save(open, marked(r.Read(open), title, mark))
}

func (r *rig) has(path string, parts ...string) {
	r.Helper()
	rest := r.Read(path)
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			r.Fatalf("%s lacks %q, or has it too early:\n%s", path, part, r.Read(path))
		}
	}
}

func (r *rig) gone(path string) {
	r.Helper()
	if _, err := os.Stat(r.Abs(path)); err == nil {
		r.Fatalf("%s is there:\n%s", path, r.Read(path))
	}
}

func equal[T any](r *rig, got, want T) {
	r.Helper()
	r.Equal("it", got, want)
}

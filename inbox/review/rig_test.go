package review_test

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
)

// The fake clock starts on this day.
const (
	open = "agents/_review/2000-01-01 Facts.md"
	done = "agents/_review/done/2000-01-01 Facts.md"
)

// A rig is a running board on a real vault and a fake clock.
type rig struct {
	*testing.T
	root, home string
	vault      *vault.Vault
	board      *review.Board
	stop       func()

	mu    sync.Mutex
	ticks []review.Tick
	apply func(context.Context, review.Tick) (string, error)
}

func run(t *testing.T, test func(*rig)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, root: t.TempDir(), home: t.TempDir()}
		time.Sleep(12 * time.Hour) // so that it is the same day in most time zones
		r.start()
		defer func() {
			r.stop()
			time.Sleep(time.Hour) // for the vault to let go of displaced files
		}()
		test(r)
	})
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) start() {
	var err error
	r.vault, err = vault.Open(vault.Config{Root: r.root, Home: r.home})
	r.must(err)
	r.board, err = review.Open(review.Options{Vault: r.vault, Now: func() time.Time { return time.Now().UTC() }})
	r.must(err)
	r.board.Register("fact", review.Kind{Apply: r.applied})
	r.board.Register("safe", review.Kind{Apply: r.applied, Repeatable: true})
	r.board.Register("call", review.Kind{Apply: r.applied, Alone: true})
	r.board.Register("plan", review.Kind{})
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func(b *review.Board) { ended <- b.Run(ctx) }(r.board)
	r.stop = sync.OnceFunc(func() {
		cancel()
		r.must(<-ended)
	})
	r.pass(0)
}

// crash goes on with the files as a kill would leave them now.
func (r *rig) crash() {
	root, home := r.TempDir(), r.TempDir()
	r.must(os.CopyFS(root, os.DirFS(r.root)))
	record, err := os.ReadFile(filepath.Join(r.home, "reviews.jsonl"))
	r.must(err)
	r.must(os.WriteFile(filepath.Join(home, "reviews.jsonl"), record, 0o600))
	r.stop()
	r.root, r.home = root, home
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
		l, err := r.vault.Scan()
		r.must(err)
		r.board.Sync(l)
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
	r.must(err)
	r.pass(0)
	return ids
}

func (r *rig) abs(path string) string { return filepath.Join(r.root, filepath.FromSlash(path)) }

func (r *rig) read(path string) string {
	r.Helper()
	data, err := os.ReadFile(r.abs(path))
	r.must(err)
	return string(data)
}

func (r *rig) save(path, text string) {
	r.Helper()
	r.must(os.WriteFile(r.abs(path), []byte(text), 0o644))
	r.must(os.Chtimes(r.abs(path), time.Now(), time.Now()))
	r.pass(0)
}

// marked returns a note with a mark in the box whose line starts with title.
func marked(text, title, mark string) string {
	return regexp.MustCompile(`\[.\] (\**`+regexp.QuoteMeta(title)+`)`).ReplaceAllString(text, "["+mark+"] $1")
}

func (r *rig) tick(title, mark string) {
	r.Helper()
	r.save(open, marked(r.read(open), title, mark))
}

func (r *rig) has(path string, parts ...string) {
	r.Helper()
	rest := r.read(path)
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			r.Fatalf("%s lacks %q, or has it too early:\n%s", path, part, r.read(path))
		}
	}
}

func (r *rig) gone(path string) {
	r.Helper()
	if _, err := os.Stat(r.abs(path)); err == nil {
		r.Fatalf("%s is there:\n%s", path, r.read(path))
	}
}

func equal[T any](r *rig, got, want T) {
	r.Helper()
	if !reflect.DeepEqual(got, want) {
		r.Fatalf("got %#v, want %#v", got, want)
	}
}

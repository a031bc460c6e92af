package routine_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/routine"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
)

const folder = "agents/ann/routines/"

// A rig is routines on a real vault, index and inbox. Its fake clock starts at
// midnight on Saturday, 1 January 2000.
type rig struct {
	*testing.T
	root, home string
	vault      *vault.Vault
	index      *recall.Index
	runner     *routine.Runner
	stop       func()
	skew       atomic.Int64 // how far the wall clock has jumped
	timers     atomic.Int64

	mu    sync.Mutex
	jobs  []inbox.Job
	times []string
	reply func(inbox.Job) error
}

func (*rig) Resolve(name string) (string, bool) { return name, true }
func (*rig) Interrupted(inbox.Job)              {}

func (r *rig) Answer(_ context.Context, job inbox.Job) (string, error) {
	r.mu.Lock()
	r.jobs, r.times = append(r.jobs, job), append(r.times, r.now().Format("2 15:04"))
	reply := r.reply
	r.mu.Unlock()
	if record, _ := os.ReadFile(filepath.Join(r.home, "routines.jsonl")); !strings.Contains(string(record), job.ID) {
		r.Error("a firing acts before it is on record")
	}
	if reply != nil {
		return "the answer", reply(job)
	}
	return "the answer", nil
}

func (r *rig) replyWith(reply func(inbox.Job) error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reply = reply
}

func (r *rig) now() time.Time { return time.Now().UTC().Add(time.Duration(r.skew.Load())) }

func run(t *testing.T, test func(*rig)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, root: t.TempDir(), home: t.TempDir()}
		r.put("agents/ann/AGENTS.md", "Help.")
		r.start()
		defer func() { r.stop() }()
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
	log, cfg := slog.New(slog.DiscardHandler), recall.DefaultConfig()
	cfg.Embedding.Model = "none"
	var err error
	r.vault, err = vault.Open(vault.Config{Root: r.root, Home: r.home})
	r.must(err)
	r.index, err = recall.Open(recall.Options{Dir: filepath.Join(r.home, "index"), Vault: r.vault, Config: cfg, Log: log})
	r.must(err)
	b, err := inbox.Open(r.vault, inbox.DefaultConfig(), r, log)
	r.must(err)
	r.runner = routine.New(routine.Options{Vault: r.vault, Inbox: b, Index: r.index, Now: r.now, Until: func(ctx context.Context, at time.Time) {
		select {
		case <-ctx.Done():
		case <-time.After(at.Sub(r.now())):
			r.timers.Add(1)
		}
	}})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = b.Run(ctx) })
	running.Go(func() { _ = r.runner.Run(ctx) })
	r.stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		r.must(r.index.Close())
		r.vault.Close()
	})
	r.sync()
}

// away stops the service for a while.
func (r *rig) away(d time.Duration) {
	r.stop()
	time.Sleep(d)
	r.start()
	r.pass(time.Minute)
}

func (r *rig) tell() {
	l, err := r.vault.Scan()
	r.must(err)
	r.must(r.index.Sync(context.Background(), l))
	r.runner.Sync(l)
}

func (r *rig) sync() {
	r.tell()
	synctest.Wait()
}

func (r *rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
	r.sync()
}

func (r *rig) jump(d time.Duration) {
	r.skew.Add(int64(d))
	r.sync()
}

func (r *rig) abs(p string) string { return filepath.Join(r.root, filepath.FromSlash(p)) }

func (r *rig) put(p, text string) {
	r.must(os.MkdirAll(filepath.Dir(r.abs(p)), 0o755))
	r.must(os.WriteFile(r.abs(p), []byte(text), 0o644))
	time.Sleep(time.Millisecond)
	r.must(os.Chtimes(r.abs(p), time.Now(), time.Now()))
}

func (r *rig) save(p, text string) {
	r.put(p, text)
	r.sync()
}

func (r *rig) routine(properties string) { r.save(folder+"R.md", "---\n"+properties+"\n---\nDo it.\n") }

// ranAt checks the days and times of all turns so far.
func (r *rig) ranAt(want ...string) {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.times, want) {
		r.Fatalf("it ran at %q, want %q", r.times, want)
	}
}

// ran checks the number of turns so far.
func (r *rig) ran(want int) []inbox.Job {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.jobs) != want {
		r.Fatalf("it ran %d times, want %d: %q", len(r.jobs), want, r.times)
	}
	return slices.Clone(r.jobs)
}

func (r *rig) has(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Fatalf("%q lacks %q", text, part)
		}
	}
}

func (r *rig) says(part string) {
	r.Helper()
	first := r.runner.List(strings.Clone)[0]
	r.has(first.State+first.Problem, part)
}

func (r *rig) read(p string) string {
	r.Helper()
	data, err := os.ReadFile(r.abs(p))
	r.must(err)
	return string(data)
}

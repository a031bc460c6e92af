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
	"github.com/somora/somora/inbox/internal/desk"
	"github.com/somora/somora/inbox/routine"
	"github.com/somora/somora/recall"
)

const folder = "agents/ann/routines/"

// A rig is routines on a real vault, index and inbox. Its fake clock starts at
// midnight on Saturday, 1 January 2000.
type rig struct {
	*desk.Desk
	index  *recall.Index
	runner *routine.Runner
	zone   atomic.Pointer[time.Location]
	skew   atomic.Int64 // how far the wall clock has jumped
	timers atomic.Int64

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
	if record, _ := os.ReadFile(filepath.Join(r.Home, "routines.jsonl")); !strings.Contains(string(record), job.ID) {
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

func (r *rig) now() time.Time { return time.Now().In(r.zone.Load()).Add(time.Duration(r.skew.Load())) }

func run(t *testing.T, test func(*rig)) {
	t.Helper()
	desk.Run(t, func(d *desk.Desk) {
		r := &rig{Desk: d}
		r.zone.Store(time.UTC)
		r.Put("agents/ann/AGENTS.md", "Help.")
		r.start()
		test(r)
	})
}

func (r *rig) start() {
	log, cfg := slog.New(slog.DiscardHandler), recall.DefaultConfig()
	cfg.Embedding.Model = "none"
	r.OpenVault()
	var err error
	r.index, err = recall.Open(recall.Options{Dir: filepath.Join(r.Home, "index"), Vault: r.Vault, Config: cfg, Log: log})
	r.Must(err)
	b, err := inbox.Open(r.Vault, inbox.DefaultConfig(), r, log)
	r.Must(err)
	r.runner = routine.New(routine.Options{Vault: r.Vault, Inbox: b, Index: r.index, Now: r.now, Until: func(ctx context.Context, at time.Time) {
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
	r.Stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		r.Must(r.index.Close())
		r.Vault.Close()
	})
	r.sync()
}

// away stops the service for a while.
func (r *rig) away(d time.Duration) {
	r.Stop()
	time.Sleep(d)
	r.start()
	r.pass(time.Minute)
}

func (r *rig) tell() {
	l := r.Scan()
	r.Must(r.index.Sync(context.Background(), l))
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

func (r *rig) save(p, text string) {
	r.Put(p, text)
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

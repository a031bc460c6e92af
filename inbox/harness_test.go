package inbox_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/internal/desk"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
)

// team answers "answer N" to its Nth job, unless reply says otherwise.
type team struct {
	vault *vault.Vault

	mu          sync.Mutex
	jobs        []inbox.Job
	interrupted []inbox.Job
	delay       time.Duration
	reply       func(context.Context, inbox.Job) (string, error)
}

func (t *team) Resolve(name string) (string, bool) {
	if name = strings.ToLower(name); name == "somora" {
		name = "boss"
	}
	return name, name == "recall" || name == "boss" || slices.Contains(t.vault.Agents(), name)
}

func (t *team) Answer(ctx context.Context, job inbox.Job) (string, error) {
	t.mu.Lock()
	t.jobs = append(t.jobs, job)
	n, delay, reply := len(t.jobs), t.delay, t.reply
	t.mu.Unlock()
	select {
	case <-time.After(delay):
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if reply != nil {
		return reply(ctx, job)
	}
	return fmt.Sprint("answer ", n), nil
}

func (t *team) Interrupted(job inbox.Job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.interrupted = append(t.interrupted, job)
}

// A rig is an inbox on a real vault and a fake clock.
type rig struct {
	*desk.Desk
	cfg      inbox.Config
	language string
	team     *team
	inbox    *inbox.Inbox
}

// run calls test with a vault of two agents, boss and ann, and a running inbox.
func run(t *testing.T, test func(*rig)) {
	t.Helper()
	desk.Run(t, func(d *desk.Desk) {
		r := &rig{Desk: d, cfg: inbox.DefaultConfig(), team: &team{}}
		r.Put("agents/boss/AGENTS.md", "Lead.")
		r.Put("agents/ann/AGENTS.md", "Help.")
		r.start()
		test(r)
	})
}

func (r *rig) open() {
	r.OpenVault()
	var err error
	r.team.vault = r.Vault
	r.inbox, err = inbox.Open(r.Vault, r.cfg, r.team, slog.New(slog.DiscardHandler))
	r.Must(err)
	board, err := review.Open(review.Options{Vault: r.Vault})
	r.Must(err)
	r.inbox.Host(board, r.language)
}

func (r *rig) start() {
	r.begin()
	r.pass(0)
}

// begin runs an inbox that has had no listing yet.
func (r *rig) begin() {
	r.open()
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func(b *inbox.Inbox) { done <- b.Run(ctx) }(r.inbox)
	r.Stop = sync.OnceFunc(func() {
		cancel()
		r.Must(<-done)
	})
}

func (r *rig) restart() {
	r.Stop()
	r.start()
}

// sync shows the inbox the disk, and waits until it has nothing more to do now.
func (r *rig) sync() {
	r.inbox.Sync(r.Scan())
	synctest.Wait()
}

// pass lets time go by, and then shows the inbox its own writes.
func (r *rig) pass(d time.Duration) {
	r.sync()
	time.Sleep(d + 300*time.Millisecond)
	r.sync()
}

func (r *rig) slow(d time.Duration) {
	r.team.mu.Lock()
	defer r.team.mu.Unlock()
	r.team.delay = d
}

func (r *rig) reply(answer string, err error) {
	r.replyWith(func(context.Context, inbox.Job) (string, error) { return answer, err })
}

func (r *rig) replyWith(reply func(context.Context, inbox.Job) (string, error)) {
	r.team.mu.Lock()
	defer r.team.mu.Unlock()
	r.team.reply = reply
}

func (r *rig) save(path, text string) {
	r.Helper()
	r.Put(path, text)
	r.pass(0)
}

// edit replaces the first old in a file.
func (r *rig) edit(path, old, replacement string) {
	r.Helper()
	r.Has(path, old)
	r.save(path, strings.Replace(r.Read(path), old, replacement, 1))
}

// ran checks how many turns have begun, and returns their jobs.
func (r *rig) ran(want int) []inbox.Job {
	r.Helper()
	r.team.mu.Lock()
	defer r.team.mu.Unlock()
	if len(r.team.jobs) != want {
		r.Fatalf("%d turns ran, want %d: %+v", len(r.team.jobs), want, r.team.jobs)
	}
	return slices.Clone(r.team.jobs)
}

// ignores checks that the status gives one reason for a path.
func (r *rig) ignores(path, reason string) {
	r.Helper()
	all := r.inbox.Status().Ignored
	found := slices.DeleteFunc(slices.Clone(all), func(n inbox.Notice) bool { return n.Path != path })
	if len(found) != 1 || !strings.Contains(found[0].Reason, reason) {
		r.Fatalf("ignored: %+v, want %s with %q", all, path, reason)
	}
}

func (r *rig) undo(job inbox.Job) {
	r.Helper()
	result, err := r.Vault.Undo(job.Run.ID)
	if err != nil || len(result.Skipped) > 0 {
		r.Fatalf("undo: %+v, %v", result, err)
	}
}

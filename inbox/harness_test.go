package inbox_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/somora/somora/inbox"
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
	*testing.T
	root, home string
	cfg        inbox.Config
	vault      *vault.Vault
	team       *team
	inbox      *inbox.Inbox
	stop       func()
}

// run calls test with a vault of two agents, boss and ann, and a running inbox.
func run(t *testing.T, test func(*rig)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, root: t.TempDir(), home: t.TempDir(), cfg: inbox.DefaultConfig(), team: &team{}}
		r.put("agents/boss/AGENTS.md", "Lead.")
		r.put("agents/ann/AGENTS.md", "Help.")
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

func (r *rig) open() {
	var err error
	r.vault, err = vault.Open(vault.Config{Root: r.root, Home: r.home})
	r.must(err)
	r.team.vault = r.vault
	r.inbox, err = inbox.Open(r.vault, r.cfg, r.team, slog.New(slog.DiscardHandler))
	r.must(err)
}

func (r *rig) start() {
	r.open()
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func(b *inbox.Inbox) { done <- b.Run(ctx) }(r.inbox)
	r.stop = sync.OnceFunc(func() {
		cancel()
		r.must(<-done)
	})
	r.pass(0)
}

func (r *rig) restart() {
	r.stop()
	r.start()
}

// crash leaves the vault and the home as they are at this moment, as a kill
// would, and goes on with copies of them.
func (r *rig) crash() {
	root, home := r.TempDir(), r.TempDir()
	r.must(os.CopyFS(root, os.DirFS(r.root)))
	record, err := os.ReadFile(filepath.Join(r.home, "work.jsonl"))
	r.must(err)
	r.must(os.WriteFile(filepath.Join(home, "work.jsonl"), record, 0o600))
	r.stop()
	r.root, r.home = root, home
}

// sync shows the inbox the disk, and waits until it has nothing more to do now.
func (r *rig) sync() {
	l, err := r.vault.Scan()
	r.must(err)
	r.inbox.Sync(l)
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

func (r *rig) abs(path string) string { return filepath.Join(r.root, filepath.FromSlash(path)) }

// put writes a file without telling the inbox. Each write has a time of its
// own, however coarse the file system's clock.
func (r *rig) put(path, text string) {
	r.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.abs(path)), 0o755))
	r.must(os.WriteFile(r.abs(path), []byte(text), 0o644))
	time.Sleep(time.Millisecond)
	r.must(os.Chtimes(r.abs(path), time.Now(), time.Now()))
}

func (r *rig) save(path, text string) {
	r.Helper()
	r.put(path, text)
	r.pass(0)
}

// edit replaces the first old in a file.
func (r *rig) edit(path, old, replacement string) {
	r.Helper()
	r.has(path, old)
	r.save(path, strings.Replace(r.read(path), old, replacement, 1))
}

func (r *rig) rename(from, to string) {
	r.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.abs(to)), 0o755))
	r.must(os.Rename(r.abs(from), r.abs(to)))
}

func (r *rig) read(path string) string {
	r.Helper()
	data, err := os.ReadFile(r.abs(path))
	r.must(err)
	return string(data)
}

func (r *rig) is(path, want string) {
	r.Helper()
	if got := r.read(path); got != want {
		r.Fatalf("%s holds\n%q, want\n%q", path, got, want)
	}
}

func (r *rig) has(path string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if got := r.read(path); !strings.Contains(got, part) {
			r.Fatalf("%s lacks %q:\n%s", path, part, got)
		}
	}
}

func (r *rig) lacks(path, part string) {
	r.Helper()
	if got := r.read(path); strings.Contains(got, part) {
		r.Fatalf("%s holds %q:\n%s", path, part, got)
	}
}

// lists checks the names of the files in a folder.
func (r *rig) lists(dir string, want ...string) {
	r.Helper()
	entries, _ := os.ReadDir(r.abs(dir))
	var got []string
	for _, e := range entries {
		if !e.IsDir() && !strings.HasPrefix(e.Name(), ".") {
			got = append(got, e.Name())
		}
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		r.Fatalf("%s holds %q, want %q", dir, got, want)
	}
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
	result, err := r.vault.Undo(job.Run.ID)
	if err != nil || len(result.Skipped) > 0 {
		r.Fatalf("undo: %+v, %v", result, err)
	}
}

func equal[T any](r *rig, what string, got, want T) {
	r.Helper()
	if !reflect.DeepEqual(got, want) {
		r.Fatalf("%s is %v, want %v", what, got, want)
	}
}

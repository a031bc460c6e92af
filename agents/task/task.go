// Package task runs the notes in the agents' _tasks folder.
//
// A note says what is wanted: its text, owner, status and dependencies. The home
// records what the vault cannot be trusted with: who made a task, with which
// rights and marks, and how often it has run. Each look compares the two, so a
// save, a restart and a late sync all take the same path. An attempt is one job
// of the team's, recorded before it is queued.
//
// A note that counts fewer attempts than the home is stale. It gets its result
// back, and does not run.
package task

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/mate"
	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/alarm"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/book"
)

// Errors that are the caller's to correct.
var (
	ErrUnknown = errors.New("there is no task")
	ErrClaimed = errors.New("it is taken")
)

// Config is the key tasks of config.yaml. Zero stands for each default.
type Config struct {
	// QuietMs is how long a note must be left alone before it starts.
	QuietMs int `yaml:"quietMs"`
	// IdleMs is how long a teammate stays without work.
	IdleMs int `yaml:"teammateIdleMs"`
}

// Validate returns the first mistake.
func (c Config) Validate() error {
	const week = 7 * 24 * 3_600_000
	if min(c.QuietMs, c.IdleMs) < 0 || max(c.QuietMs, c.IdleMs) > week {
		return errors.New("tasks: a time is negative or longer than a week; write milliseconds, or leave the key out")
	}
	return nil
}

func (c Config) quiet() time.Duration {
	return time.Duration(cmp.Or(c.QuietMs, 30_000)) * time.Millisecond
}

// Idle returns a teammate's time-out.
func (c Config) Idle() time.Duration {
	return time.Duration(cmp.Or(c.IdleMs, 1_800_000)) * time.Millisecond
}

// Options are what a List needs.
type Options struct {
	Vault  *vault.Vault
	Team   *agents.Team
	Crew   *team.Crew
	Inbox  *inbox.Inbox
	Mates  *mate.Mates
	Config Config
	Log    *slog.Logger
	// Serving makes it act on all tasks, and not only on those that this process's turns have set.
	Serving bool
}

// A List is the tasks of a vault. It is safe for concurrent use.
type List struct {
	opts Options
	dir  string
	news alarm.Bell
	// awaits says that a task runs or waits for room, so that any job's end may matter.
	awaits atomic.Bool
	// tally is the last count, until a task may have changed.
	tally atomic.Pointer[Tally]

	mu    sync.Mutex
	book  book.Book[record]
	pages map[string]*page // by path; nil before the first look
	mine  map[string]bool  // the records that this process's turns have set
	based bool             // the view has been seen or written
}

// New adds tasks to a team. Call [List.Run] next.
func New(o Options) *List {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	l := &List{
		opts: o, dir: path.Join(o.Vault.AgentsDir(), "_tasks"), news: alarm.NewBell(),
		book: book.Book[record]{Path: filepath.Join(o.Vault.Home(), "tasks.jsonl")}, mine: map[string]bool{},
	}
	l.extend()
	l.awaits.Store(true) // until the first look
	o.Inbox.Subscribe(func(w inbox.Work) {
		if w.State != inbox.StateQueued && w.State != inbox.StateRunning && (l.awaits.Load() || mate.Own(w.Session) != "") {
			l.news.Ring() // a task may have ended, or a teammate be free
		}
	})
	return l
}

// Sync hears of changes to the vault. It does not block.
func (l *List) Sync(listing *vault.Listing) {
	// A new agent may be the owner that a task waits for.
	if slices.ContainsFunc(listing.Scopes, func(scope string) bool {
		return vault.Within(scope, l.dir) || vault.Within(l.dir, scope) || path.Base(scope) == "AGENTS.md" || path.Base(scope) == "SOUL.md" ||
			vault.Parent(scope) == l.opts.Vault.AgentsDir() && !vault.IsMarkdown(scope)
	}) {
		l.tally.Store(nil)
		l.news.Ring()
	}
}

// Run starts tasks and writes their results. It holds a timer only while a note
// is settling, or a write has failed.
func (l *List) Run(ctx context.Context) error {
	for due := (<-chan time.Time)(nil); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-l.news:
		case <-due:
		}
		l.mu.Lock()
		due = nil
		if l.opts.Serving || len(l.mine) > 0 {
			if wait := l.advance(ctx); wait > 0 {
				due = time.After(wait)
			}
		}
		l.mu.Unlock()
	}
	return nil
}

// catchUp starts what waited for a task that has just ended. It comes before the
// turn that hears of that end, because the request is over once that turn is, and
// [List.Run] may not have had its look by then.
func (l *List) catchUp(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.awaits.Load() && (l.opts.Serving || len(l.mine) > 0) {
		l.advance(ctx)
		l.news.Ring()
	}
}

// All returns the tasks by path, with why they wait. It changes nothing.
func (l *List) All() ([]Task, error) { return l.all(true) }

// all gives no more than the name and status of an ended task, unless whole is set.
func (l *List) all(whole bool) ([]Task, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	b, err := l.look()
	if err != nil {
		return nil, err
	}
	tasks := []Task{}
	for _, e := range b.entries {
		if whole {
			l.fill(e)
		}
		tasks = append(tasks, l.describe(b, e))
	}
	return tasks, nil
}

// A Tally is how the tasks stand.
type Tally struct {
	Count    map[string]int // by status
	Problems []string       // each with its note
}

// Tally counts the tasks. While serving, it looks at them only after a change.
func (l *List) Tally() (Tally, error) {
	if last := l.tally.Load(); last != nil && last.Count != nil {
		return *last, nil
	}
	counting := new(Tally) // a change meanwhile takes this away
	l.tally.Store(counting)
	tasks, err := l.all(false)
	tally := Tally{Count: map[string]int{}}
	for _, t := range tasks {
		if tally.Count[t.Status]++; t.Problem != "" {
			tally.Problems = append(tally.Problems, t.Path+": "+t.Problem)
		}
	}
	if err == nil && l.opts.Serving {
		l.tally.CompareAndSwap(counting, &tally)
	}
	return tally, err
}

// Get returns one task.
func (l *List) Get(name string) (Task, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.get(name)
}

func (l *List) get(name string) (Task, error) {
	b, e, err := l.find(name)
	if err != nil {
		return Task{}, err
	}
	return l.describe(b, e), nil
}

func (l *List) describe(b *board, e *entry) Task {
	t := e.Task
	t.Status, t.Job, t.Private, t.Untrusted = e.status(), e.rec.job(), e.from().Private, e.from().Untrusted
	if t.Problem == "" && t.Status == Todo {
		_, t.Waits, t.Problem = l.ready(b, e)
	}
	return t
}

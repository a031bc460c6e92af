// Package inbox takes what the user asks through files, has the team answer
// it, and puts the answer where the user asked.
//
// There are three doors for files: a request in a note, a file dropped in an
// agent's inbox/, and a row appended to an agent's queue.jsonl. [Inbox.Submit]
// is the door for the CLI, HTTP and other agents. Each turns what it finds into
// a job, which is recorded in the home's work.jsonl and the agent's queue.jsonl,
// and run by the one runner.
//
// Listings are only hints. A door reads the file and compares it with the
// record, so a start, a lost event, a stale editor buffer and our own write all
// take the same path. Each step is recorded before it is taken, and so:
//
//   - a job runs at most once, and a job that was accepted is never forgotten;
//   - a turn that was cut off ends with an error, and its asker is told;
//   - a job that meets a spend cap or a usage limit waits, and goes on by itself;
//   - an answer that has lost its place goes to the agent's outbox/.
//
// No timer runs unless work is under way, and nothing is done while the vault
// is unavailable. Only the process that owns the home may open its inbox.
package inbox

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
)

// An Inbox is safe for concurrent use.
type Inbox struct {
	vault *vault.Vault
	cfg   Config
	team  Team
	log   *slog.Logger

	work    *work.Log
	runner  *runner
	files   *files
	notices *notices
	notes   *noteDoor
	drops   *dropDoor
	queues  *queueDoor

	flights     sync.Map // of each open job, by its id
	subscribers sync.Map
	holds       holds
	lingers     func(Job) bool
	handover    handover
	naming      sync.Mutex // held while a job with the asker's own id is admitted

	board    *review.Board // nil if no finding goes beneath a request
	language string

	serves                   atomic.Bool // Run was called
	relaunchOnce, repairOnce sync.Once

	// stopping ends when no more turns may start, and turns when those that
	// run must end too.
	stopping, turns context.Context
	stop, cutOff    context.CancelFunc
	closed          chan struct{}
	closeOnce       sync.Once
}

// Open starts nothing, and reads the record of work only once that is needed.
func Open(v *vault.Vault, cfg Config, team Team, log *slog.Logger) (*Inbox, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	record, err := work.Open(filepath.Join(v.Home(), "work.jsonl"))
	if err != nil {
		return nil, err
	}
	b := &Inbox{
		vault: v, cfg: cfg, team: team, log: log,
		work:    record,
		runner:  newRunner(cfg.Concurrency),
		files:   newFiles(),
		notices: newNotices(),
		holds:   holds{spans: map[string]span{}},
		closed:  make(chan struct{}),
	}
	b.stopping, b.stop = context.WithCancel(context.Background())
	b.turns, b.cutOff = context.WithCancel(context.Background())
	b.notes, b.drops, b.queues = newNoteDoor(b), newDropDoor(b), newQueueDoor(b)
	return b, nil
}

// Run takes up the work that was left open, and reacts to what [Inbox.Sync]
// reports until ctx is done. Running turns then get a few seconds to finish,
// and waiting ones stay queued. It may be called once.
func (b *Inbox) Run(ctx context.Context) error {
	defer context.AfterFunc(ctx, b.stop)()
	defer b.Close()
	if b.serves.Store(true); !b.available(ctx) {
		return nil
	}
	b.repair()
	b.notes.recollect()
	for _, job := range b.work.Jobs(func(j *work.Job) bool { return j.LeftOver && j.State != work.Delivered }) {
		// Held jobs are tried too, since the settings may have changed.
		if job.State == work.Accepted {
			b.enqueue(job)
		}
		b.tell(job)
	}

	open, closeDoors := context.WithCancel(context.WithoutCancel(ctx))
	defer closeDoors()
	var doors sync.WaitGroup
	doors.Go(func() { b.keep(open, b.notes.due, b.notes.look) })
	doors.Go(func() { b.keep(open, b.drops.due, b.drops.look) })
	doors.Go(func() { b.keep(open, b.queues.due, b.queues.look) })

	<-ctx.Done()
	b.Close()
	closeDoors()
	doors.Wait()
	return nil
}

// Close starts no more turns, and gives those that run a few seconds to finish.
// [Inbox.Run] calls it as it ends.
func (b *Inbox) Close() {
	b.closeOnce.Do(func() {
		b.stop()
		idle := b.runner.close()
		for range 2 { // once for turns to finish, once for them to notice the cut
			select {
			case <-idle:
			case <-time.After(shutdownGrace):
			}
			b.cutOff()
		}
		b.release(false) // which stops its timer
		close(b.closed)
	})
}

// keep has a door look at each path that falls due, until ctx is done. A look
// compares the files with the record, and acts on the difference.
func (b *Inbox) keep(ctx context.Context, due *agenda, look func(paths []string)) {
	select {
	case <-b.files.listed:
	case <-ctx.Done():
		return
	}
	for paths := due.wait(ctx); paths != nil && b.available(ctx); paths = due.wait(ctx) {
		look(paths)
	}
	// Deliver what the last turns left.
	if paths, _ := due.take(); b.vault.Check() == nil {
		look(paths)
	}
}

// available waits for the vault, and reports false if ctx ends first.
func (b *Inbox) available(ctx context.Context) bool {
	for {
		next := b.files.next()
		if b.vault.Check() == nil {
			return true
		}
		select {
		case <-next:
		case <-ctx.Done():
			return false
		}
	}
}

// retries is how often a look is tried again that the system forbids, unless an
// answer waits. After that it takes a change to the file or a full listing.
const retries = 6

// looked takes the outcome of a door's look at a path. No event says that a disk
// has room again, so a failed look is repeated, at ever longer intervals.
func (b *Inbox) looked(due *agenda, path string, err error) {
	if errors.Is(err, vault.ErrUnavailable) || err != nil && b.vault.Check() != nil {
		due.after(retryAfter, path) // the door then waits for the vault
		return
	}
	failures := b.notices.trouble(path, err)
	if failures == 1 {
		b.log.Warn("inbox: will try again", "path", path, "error", err)
	}
	if failures > 0 && (failures <= retries || !errors.Is(err, fs.ErrPermission) || b.answerWaits(path)) {
		due.after(min(retryAfter<<min(failures-1, 10), lastRetry), path)
	}
}

func (b *Inbox) answerWaits(path string) bool {
	ended := b.work.Jobs(func(j *work.Job) bool { return j.State == work.Ended })
	return slices.ContainsFunc(ended, func(job work.Job) bool { return b.jobOf(job).Path == path })
}

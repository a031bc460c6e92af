// Package recall indexes a vault and finds what answers a question.
//
// Callers hand [Index.Sync] listings of the vault; the index compares them with
// what it holds, so it does not matter which changes were seen before. A note
// is searchable by keyword when Sync returns. Vectors fill in behind, keyed by
// content, so a move, a touch or a small edit embeds almost nothing. Without a
// model everything works on keywords.
//
// There are four sources: the wiki, the user's notes, and the asking agent's own
// memory and sessions. Requests, their answers and somora's other files are
// never indexed. A hit's score means the same for every query, which lets
// [Index.Recall] stay silent when nothing is relevant.
//
// Everything under Options.Dir is derived. If it is missing, damaged or of
// another version it is built again, also while it is open. An Index is safe
// for concurrent use; one process at a time may open a Dir.
package recall

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"github.com/somora/somora/recall/embed"
	"github.com/somora/somora/recall/keyword"
	"github.com/somora/somora/recall/lang"
	"github.com/somora/somora/vault"
)

// format is raised whenever the same file would be indexed differently.
const format = 2

// Errors that are the caller's mistake.
var (
	ErrBadQuery = errors.New("bad query")
	ErrNotFound = errors.New("not found")
)

var errClosed = errors.New("the index is closed")

// Index is the open index of one vault.
type Index struct {
	Options
	fallback lang.Lang // of notes too short to tell

	ctx       context.Context // ends with Close
	stop      context.CancelFunc
	loading   sync.Once
	workers   sync.WaitGroup
	compacted chan struct{}

	// writing is held by whoever changes the keyword index, and is taken before
	// mu. Its holder may read the tables without mu.
	writing  sync.Mutex
	keywords *keyword.Index

	mu      sync.RWMutex
	changed chan struct{} // closed and replaced whenever mu is released by update
	view    *keyword.View // nil once closed
	tables
	scanned bool                  // a full listing has been synced
	unread  int                   // files of the running Sync that are not yet searchable
	slow    map[string]vault.File // files left to the background
	filling
}

// Open opens or creates the index in opts.Dir. It reads nothing until
// [Index.Load] or the first other call.
func Open(opts Options) (*Index, error) {
	if opts.Log == nil {
		opts.Log = slog.New(slog.DiscardHandler)
	}
	if opts.OpenEmbedder == nil {
		opts.OpenEmbedder = embed.Open
	}
	x := &Index{
		Options: opts, fallback: lang.Parse(opts.Language),
		compacted: make(chan struct{}, 1), changed: make(chan struct{}), slow: map[string]vault.File{},
	}
	if err := os.MkdirAll(x.keywordDir(), 0o700); err != nil {
		return nil, fmt.Errorf("create the index: %w", err)
	}
	x.ctx, x.stop = context.WithCancel(context.Background())
	return x, nil
}

// Load begins to load the index in the background. Other calls wait for that.
func (x *Index) Load() { x.loading.Do(x.launch) }

func (x *Index) launch() {
	x.writing.Lock()
	x.mu.Lock()
	x.workers.Go(func() {
		defer x.writing.Unlock()
		defer x.mu.Unlock()
		x.start()
	})
	// The model that ran last loads while the keywords do.
	x.workers.Go(func() { x.runModels(x.lastModel()) })
	x.workers.Go(x.maintain)
	x.workers.Go(x.readSlowFiles)
}

// start loads the keyword index, or else empties it. The caller holds both locks.
func (x *Index) start() {
	if err := x.openKeywords(); err != nil && x.ctx.Err() == nil {
		x.Log.Warn("building the index again", "cause", errors.Join(err, x.resetKeywords()))
	}
	x.chooseModel()
}

// Close stops the background work and saves the index.
func (x *Index) Close() (err error) {
	x.stop()
	x.loading.Do(func() {})
	x.workers.Wait()
	x.writing.Lock()
	defer x.writing.Unlock()
	x.update(func() { err = x.closeKeywords() })
	return err
}

// update makes a change under the lock and wakes all who wait.
func (x *Index) update(change func()) {
	x.mu.Lock()
	defer x.mu.Unlock()
	change()
	close(x.changed)
	x.changed = make(chan struct{})
}

// await returns once done, which is called under the read lock, is true.
func (x *Index) await(ctx context.Context, done func() bool) error {
	x.Load()
	for {
		x.mu.RLock()
		ok, changed := done(), x.changed
		x.mu.RUnlock()
		if ok {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-x.ctx.Done():
			return errClosed
		}
	}
}

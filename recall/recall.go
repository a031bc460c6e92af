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
// another version it is built again. An Index is safe for concurrent use; one
// process at a time may open a Dir.
package recall

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/somora/somora/recall/embed"
	"github.com/somora/somora/recall/keyword"
	"github.com/somora/somora/recall/lang"
	"github.com/somora/somora/recall/vector"
	"github.com/somora/somora/vault"
)

// format is raised whenever the same file would be indexed differently.
const format = 1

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

// Open opens or creates the index in opts.Dir.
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
	if err := x.openKeywords(); err != nil {
		x.Log.Warn("building the index again", "cause", err)
		if err := x.resetKeywords(); err != nil {
			return nil, fmt.Errorf("create the index in %s: %w", x.Dir, err)
		}
	}
	x.chooseModel()
	x.ctx, x.stop = context.WithCancel(context.Background())
	x.workers.Go(x.maintain)
	x.workers.Go(x.readSlowFiles)
	x.workers.Go(x.runModels)
	return x, nil
}

// keywordDir is named after all that shapes its content, so that an outdated
// index is simply not found.
func (x *Index) keywordDir() string {
	settings := vector.KeyOf(fmt.Sprintf("%q %q", x.Language, x.SendMarks))
	return filepath.Join(x.Dir, fmt.Sprintf("keywords-%d-%x", format, settings[:4]))
}

func (x *Index) openKeywords() (err error) {
	dir := x.keywordDir()
	x.removeKeywordDirs(dir)
	wake := func() {
		select {
		case x.compacted <- struct{}{}:
		default:
		}
	}
	x.tables = newTables()
	x.keywords, err = keyword.Open(dir, keyword.Events{Compacted: wake, Failed: func(err error) {
		x.Log.Warn("cannot save the index; search goes on from memory", "cause", err)
		wake()
	}})
	if err != nil {
		return err
	}
	if err = x.load(); err != nil {
		err = errors.Join(err, x.closeKeywords())
	}
	return err
}

func (x *Index) removeKeywordDirs(except string) {
	entries, _ := os.ReadDir(x.Dir) // no folder yet is nothing to remove
	for _, entry := range entries {
		dir := filepath.Join(x.Dir, entry.Name())
		if ours, _ := filepath.Match("keywords-*", entry.Name()); ours && dir != except {
			if err := os.RemoveAll(dir); err != nil {
				x.Log.Warn("cannot remove an old index", "cause", err)
			}
		}
	}
}

func (x *Index) resetKeywords() error {
	x.removeKeywordDirs("")
	return x.openKeywords()
}

func (x *Index) closeKeywords() error {
	var err error
	if x.view != nil {
		err = x.view.Close()
	}
	if x.keywords != nil {
		err = errors.Join(err, x.keywords.Close())
	}
	x.view, x.keywords = nil, nil
	return err
}

// Rebuild forgets all that is indexed and reads the vault again. It returns when
// keywords are complete.
func (x *Index) Rebuild(ctx context.Context) error {
	listing, err := x.Vault.Scan()
	if err != nil {
		return err
	}
	x.writing.Lock()
	x.update(func() {
		if err = x.ctx.Err(); err != nil {
			return
		}
		x.scanned = false
		_ = x.closeKeywords() // its files are about to go
		if err = x.resetKeywords(); err == nil {
			x.forgetVectors()
		}
	})
	x.writing.Unlock()
	if err != nil {
		return fmt.Errorf("create the index in %s: %w", x.Dir, err)
	}
	// The old index is gone, so the caller's leaving must not stop the new one.
	if err := x.Sync(x.ctx, listing); err != nil {
		return err
	}
	return ctx.Err()
}

// maintain lets go of segments that bluge has merged, and builds the index again
// if its folder has been deleted.
func (x *Index) maintain() {
	for {
		select {
		case <-x.ctx.Done():
			return
		case <-x.compacted:
		}
		var err error
		if _, err = os.Stat(x.keywordDir()); errors.Is(err, fs.ErrNotExist) {
			err = x.Rebuild(x.ctx)
		} else {
			x.writing.Lock()
			err = x.publish(func() {})
			x.writing.Unlock()
		}
		if err != nil && x.ctx.Err() == nil {
			x.Log.Warn("cannot refresh the index", "cause", err)
		}
	}
}

// Close stops the background work and saves the index.
func (x *Index) Close() (err error) {
	x.stop()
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

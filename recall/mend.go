package recall

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/somora/somora/recall/keyword"
	"github.com/somora/somora/recall/vector"
)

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
	var failing atomic.Bool
	x.keywords, err = keyword.Open(dir, keyword.Events{
		Compacted: func() { failing.Store(false); wake() },
		Failed: func(err error) {
			if !failing.Swap(true) {
				x.Log.Warn("cannot save the index; search goes on from memory", "cause", err)
			}
			wake()
		},
	})
	if err != nil {
		return err
	}
	if err = x.load(); err != nil {
		err, x.tables = errors.Join(err, x.closeKeywords()), newTables()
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
	x.Load()
	x.writing.Lock()
	defer x.writing.Unlock()
	return errors.Join(x.rebuild(x.forgetVectors), ctx.Err())
}

// rebuild makes the keyword index anew, and calls emptied when the old one is
// gone. From then on a caller's leaving must not stop it. The caller holds x.writing.
func (x *Index) rebuild(emptied func()) error {
	if x.ctx.Err() != nil {
		return errClosed
	}
	listing, err := x.Vault.Scan()
	if err != nil {
		return err
	}
	x.update(func() {
		x.scanned, x.todo = false, nil
		_ = x.closeKeywords() // its files are about to go
		err = x.resetKeywords()
		emptied()
	})
	if err != nil {
		return fmt.Errorf("create the index in %s: %w", x.Dir, err)
	}
	return x.sync(x.ctx, listing)
}

// mend builds the keyword index again if it is damaged or its folder is gone.
// The vectors are in memory, and stay.
func (x *Index) mend() error {
	x.writing.Lock()
	defer x.writing.Unlock()
	if _, err := os.Stat(x.keywordDir()); x.keywords != nil && !x.keywords.Damaged() && !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return x.rebuild(func() {
		x.Log.Warn("building the index again", "cause", "its files were damaged or removed")
		x.saveVectors()
	})
}

// mending calls do, and once more after mending if it has met a broken index.
func mending[T any](x *Index, do func() (T, error)) (T, error) {
	x.Load()
	result, err := do()
	if errors.Is(err, keyword.ErrDamaged) || errors.Is(err, errClosed) {
		if err = x.mend(); err == nil {
			result, err = do()
		}
	}
	if err != nil {
		return *new(T), err
	}
	return result, nil
}

// reading calls read with the tables locked and the keyword index guarded.
func reading[T any](x *Index, read func() (T, error)) (result T, err error) {
	x.Load()
	x.mu.RLock()
	defer x.mu.RUnlock()
	if x.view == nil {
		return result, errClosed
	}
	err = x.view.Read(func() (err error) {
		result, err = read()
		return err
	})
	return result, err
}

// maintain lets go of segments that bluge has merged, and mends what its writes
// have found broken.
func (x *Index) maintain() {
	for {
		select {
		case <-x.ctx.Done():
			return
		case <-x.compacted:
		}
		err := x.mend()
		if err == nil {
			x.writing.Lock()
			err = x.publish(x.saveVectors)
			x.writing.Unlock()
		}
		if err != nil && x.ctx.Err() == nil {
			x.Log.Warn("cannot refresh the index", "cause", err)
		}
	}
}

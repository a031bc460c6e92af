// Package wiki keeps the shared memory: its pages, folders, index and log. It
// calls no model. A model proposes, and this package checks and writes.
//
// A page is named by its slug, the path inside the wiki without ".md". Reading
// goes through an immutable [Snapshot]; writing goes through [Wiki], under a
// [vault.Run] that can be undone. The package promises:
//
//   - A merge loses nothing: a replaced line moves to the timeline, and a change
//     that leaves out a fact of its source is refused with a [Refusal].
//   - A model's text is inert, and no path from a model leaves the wiki.
//   - A link that reached a file still reaches it after a move.
//   - A file is written only if its content changes, and only those bytes change.
//   - No private page is named in the index, the log or a [Snapshot.Public] view.
package wiki

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"maps"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

// ErrNoPage means that a slug names no page.
var ErrNoPage = errors.New("no such wiki page")

// A Refusal says why a proposed change was not made, in sentences that a model
// can act on. Nothing has been written.
type Refusal struct {
	Reasons []string
	Twin    *Page  // the page to merge into instead, if a new one had its name
	Missing []Loss // what the change would have lost
}

func (r *Refusal) Error() string { return strings.Join(r.Reasons, "\n") }

func refuse(format string, args ...any) *Refusal {
	return &Refusal{Reasons: []string{fmt.Sprintf(format, args...)}}
}

// Options configure a wiki. All are optional.
type Options struct {
	// Language is "de" or "en". Without it, a wiki keeps the one it has.
	Language string
	// Examples are the folders for the example slugs in [Snapshot.Map].
	Examples []string
	// Private reports whether only local models may see a note; n is nil for a folder.
	Private func(path string, n *note.Note) bool
	Now     func() time.Time
}

// A Wiki is the wiki of one vault. It is safe for concurrent use.
type Wiki struct {
	vault *vault.Vault
	dir   string

	writing sync.Mutex // so that what a write has checked still holds
	memo    linkMemo

	mu       sync.Mutex
	options  Options
	listed   bool             // the whole vault has been seen
	files    vault.Mirror     // of the whole vault
	folders  map[string]bool  // inside the wiki
	parsed   map[string]*Page // the wiki's markdown files, unless they have changed
	moved    map[string]*Page // by their new paths, so that a move costs no parsing
	resolver *links.Resolver  // as of the last snapshot
	since    map[string]bool  // the files that have changed since, and whether they are there
	snapshot *Snapshot        // nil once anything in the wiki has changed
}

// Open returns the wiki of a vault. It reads and creates nothing yet.
func Open(v *vault.Vault, o Options) *Wiki {
	w := &Wiki{vault: v, dir: v.WikiDir(), folders: map[string]bool{}, memo: linkMemo{seed: maphash.MakeSeed()}}
	w.Reload(o)
	return w
}

// Reload puts other options in force.
func (w *Wiki) Reload(o Options) {
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Private == nil {
		o.Private = func(string, *note.Note) bool { return false }
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.options, w.parsed, w.snapshot = o, map[string]*Page{}, nil
}

// Update takes note of a listing. It does no I/O: the next [Wiki.Snapshot]
// reads what has changed.
func (w *Wiki) Update(l *vault.Listing) {
	w.mu.Lock()
	defer w.mu.Unlock()
	changed := func(path string) {
		if vault.Within(path, w.dir) {
			delete(w.parsed, path)
			w.snapshot = nil
		}
	}
	for _, path := range w.files.Sync(l, nil) {
		if w.resolver != nil {
			_, w.since[path] = w.files.Get(path)
		}
		w.memo.files.Delete(path)
		changed(path)
	}
	folders := maps.Clone(w.folders)
	maps.DeleteFunc(folders, func(path string, _ bool) bool { return l.Gone(path) })
	for _, f := range l.Folders {
		if f.Path != w.dir && vault.Within(f.Path, w.dir) {
			folders[f.Path] = true
		}
	}
	if !maps.Equal(folders, w.folders) {
		w.folders = folders
		changed(w.dir)
	}
	w.listed = w.listed || l.Full()
}

// Refresh looks at the disk within the given vault paths, or at all of it.
func (w *Wiki) Refresh(paths ...string) error {
	l, err := w.vault.Scan(paths...)
	if err == nil {
		w.Update(l)
	}
	return err
}

// Snapshot returns the wiki as of the last listing, and lists the vault itself
// if there has been none. It parses only the files that have changed.
func (w *Wiki) Snapshot() (*Snapshot, error) {
	w.mu.Lock()
	listed := w.listed
	w.mu.Unlock()
	if !listed {
		if err := w.Refresh(); err != nil {
			return nil, err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	before := w.resolver
	if before == nil || len(w.since) > w.files.Len()/4 {
		w.resolver = links.NewResolver(w.files.Paths())
	} else {
		w.resolver = before.With(w.since)
	}
	w.since = map[string]bool{}
	if w.snapshot != nil {
		if w.resolver != before { // a file has come or gone elsewhere in the vault
			next := *w.snapshot
			next.resolver, next.files = w.resolver, w.files.Paths()
			next.index()
			w.snapshot = &next
		}
		return w.snapshot, nil
	}
	var stale []string
	files := w.files.Paths()
	for _, path := range files {
		if w.parsed[path] == nil && vault.Within(path, w.dir) && vault.IsMarkdown(path) {
			stale = append(stale, path)
		}
	}
	pages := make([]*Page, len(stale))
	parallel(len(stale), func(i int) {
		src, err := w.read(stale[i])
		if old := w.moved[stale[i]]; err == nil && old != nil && bytes.Equal(old.Source, src) {
			pages[i] = old.at(w.dir, stale[i], w.options.Private)
		} else if err == nil {
			pages[i] = parsePage(w.dir, stale[i], src, w.options.Private)
		}
	})
	for _, path := range stale {
		delete(w.moved, path)
	}
	var unreadable []string
	for i, page := range pages {
		if page == nil {
			unreadable = append(unreadable, stale[i])
		} else {
			w.parsed[page.Path] = page
		}
	}
	s := w.newSnapshot(files, unreadable)
	if len(unreadable) == 0 { // otherwise they are tried again
		w.snapshot = s
	}
	return s, nil
}

// Fresh is [Wiki.Snapshot] after a look at the whole vault.
func (w *Wiki) Fresh() (*Snapshot, error) {
	if err := w.Refresh(); err != nil {
		return nil, err
	}
	return w.Snapshot()
}

// read returns a file that is small enough to be edited.
func (w *Wiki) read(path string) ([]byte, error) {
	src, err := w.vault.Read(path)
	if len(src) > vault.MaxEditSize {
		return nil, fmt.Errorf("%s is larger than %d MB: split it", path, vault.MaxEditSize>>20)
	}
	return src, err
}

// put edits a file that need not exist yet; edit then gets nil.
func (w *Wiki) put(run vault.Run, path string, edit func(old []byte) []byte) error {
	change := func(old []byte) ([]byte, error) { return edit(old), nil }
	err := w.vault.Edit(run, path, change)
	if errors.Is(err, fs.ErrNotExist) {
		if err = w.vault.Create(run, path, edit(nil)); errors.Is(err, fs.ErrExist) {
			err = w.vault.Edit(run, path, change)
		}
	}
	return errors.Join(err, w.wrote(path))
}

// wrote brings the next snapshot up to date with our own writes, even if the
// disk's clock is too coarse to show them.
func (w *Wiki) wrote(paths ...string) error {
	w.mu.Lock()
	for _, path := range paths {
		delete(w.parsed, path)
	}
	w.snapshot = nil
	w.mu.Unlock()
	if len(paths) != 1 {
		return w.Refresh()
	}
	return w.Refresh(paths...)
}

func parallel(count int, do func(i int)) {
	var group errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for first := range min(workers, count) {
		group.Go(func() error {
			for i := first; i < count; i += workers {
				do(i)
			}
			return nil
		})
	}
	_ = group.Wait() // none fails
}

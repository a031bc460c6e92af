package inbox

import (
	"path"
	"strings"
	"sync"

	"github.com/somora/somora/vault"
)

// files is the vault as the listings have shown it.
type files struct {
	listed chan struct{} // closed by the first listing

	mu     sync.Mutex
	byPath map[string]vault.File
	rules  uint64
	synced chan struct{} // closed and replaced by each listing
}

func newFiles() *files {
	return &files{listed: make(chan struct{}), synced: make(chan struct{}), byPath: map[string]vault.File{}}
}

func (f *files) get(path string) (vault.File, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	file, ok := f.byPath[path]
	return file, ok
}

// expect makes a recorded file known, so that a listing can show it gone.
func (f *files) expect(path string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.byPath[path] = vault.File{Path: path}
}

// next returns a channel that the next listing closes.
func (f *files) next() <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.synced
}

// sameFile reports whether b can be a under another name.
func sameFile(a, b vault.File) bool {
	return a.Size > 0 && a.Size == b.Size && a.ModTime.Equal(b.ModTime)
}

// Sync tells the inbox of a listing, the first of which must be full. It reads
// no file: the doors do that in [Inbox.Run].
func (b *Inbox) Sync(l *vault.Listing) {
	f := b.files
	f.mu.Lock()
	defer f.mu.Unlock()

	var changed []string
	for known := range f.byPath {
		if l.Gone(known) {
			delete(f.byPath, known)
			changed = append(changed, known)
		}
	}
	for _, file := range l.Files {
		if old, ok := f.byPath[file.Path]; !ok || old.Stamp != file.Stamp || file.Touched {
			f.byPath[file.Path] = file
			changed = append(changed, file.Path)
		}
	}
	if l.Full() {
		changed = append(changed, b.notices.troubled()...)
	}
	if l.Rules != f.rules {
		// A new agent gives meaning to its name and to the files in its folder.
		f.rules = l.Rules
		changed = append(changed, b.notices.paths()...)
		for known := range f.byPath {
			if strings.HasPrefix(known, b.vault.AgentsDir()+"/") {
				changed = append(changed, known)
			}
		}
	}
	b.route(changed)

	close(f.synced)
	f.synced = make(chan struct{})
	select {
	case <-f.listed:
	default:
		close(f.listed)
	}
}

// route hands each path to its door. The caller holds the lock of b.files.
func (b *Inbox) route(paths []string) {
	var notes, drops, queues []string
	for _, p := range paths {
		_, exists := b.files.byPath[p]
		place := b.vault.Classify(p)
		b.notices.place(p, exists, place.Conflict, b.strayReason(p, place))
		switch drop, dropped := b.dropOf(p, place); {
		case place.Zone == vault.Queue && !place.Conflict:
			queues = append(queues, p)
		case dropped:
			drops = append(drops, drop)
		case vault.IsMarkdown(p) && place.Zone != vault.Hidden:
			notes = append(notes, p)
		}
	}
	b.notes.due.now(notes...)
	b.drops.due.now(drops...)
	b.queues.due.now(queues...)
}

// strayReason says why a file that looks meant as a drop is not one.
func (b *Inbox) strayReason(p string, place vault.Place) string {
	if place.Agent == "" || place.Conflict {
		return ""
	}
	parts := strings.Split(strings.TrimPrefix(p, b.vault.AgentsDir()+"/"), "/")
	inbox := path.Join(b.vault.AgentsDir(), place.Agent, "inbox")
	switch {
	case len(parts) == 2 && place.Zone == vault.UserNote:
		return "it lies beside the inbox: to have it answered, move it into " + inbox
	case len(parts) >= 3 && parts[1] != "inbox" && strings.EqualFold(parts[1], "inbox"):
		return "the folder's name must be in lower case: rename it to " + inbox
	}
	return ""
}

// stem is a file's name without its folder and extension.
func stem(p string) string { return strings.TrimSuffix(path.Base(p), path.Ext(p)) }

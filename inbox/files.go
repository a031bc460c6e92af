package inbox

import (
	"path"
	"strings"
	"sync"
	"time"

	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
)

// files is the vault as the listings have shown it.
type files struct {
	listed chan struct{} // closed by the first listing

	mu     sync.Mutex
	all    vault.Mirror
	rules  uint64
	synced chan struct{} // closed and replaced by each listing
}

func newFiles() *files {
	return &files{listed: make(chan struct{}), synced: make(chan struct{})}
}

func (f *files) get(path string) (vault.File, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.all.Get(path)
}

// next returns a channel that the next listing closes.
func (f *files) next() <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.synced
}

// Sync tells the inbox of a listing, the first of which must be full. It reads
// no file: the doors do that in [Inbox.Run].
func (b *Inbox) Sync(l *vault.Listing) {
	f := b.files
	f.mu.Lock()
	defer f.mu.Unlock()

	first := !isClosed(f.listed)
	if first {
		b.expect()
	}
	changed := f.all.Sync(l, nil)
	if l.Full() {
		changed = append(changed, b.notices.troubled()...)
	}
	if l.Rules != f.rules {
		// A new agent gives meaning to its name and to the files in its folder.
		f.rules = l.Rules
		changed = append(changed, b.notices.paths()...)
		for known := range f.all.All() {
			if vault.Within(known.Path, b.vault.AgentsDir()) {
				changed = append(changed, known.Path)
			}
		}
	}
	b.route(changed, first)

	close(f.synced)
	if f.synced = make(chan struct{}); first {
		close(f.listed)
	}
}

// expect makes the files known that the record names, so that the first listing
// can show them gone. The caller holds the lock of b.files.
func (b *Inbox) expect() {
	for _, n := range b.work.Notes() {
		if n.Gone == 0 {
			b.files.all.Put(vault.File{Path: n.Path})
		}
	}
	for _, job := range b.work.Jobs(func(j *work.Job) bool { return standsForDrop(j) && (j.State != work.Delivered || j.Left != "") }) {
		b.files.all.Put(vault.File{Path: job.Path})
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// route hands each path to its door. The caller holds the lock of b.files.
func (b *Inbox) route(paths []string, first bool) {
	var notes, drops, queues []string
	for _, p := range paths {
		file, exists := b.files.all.Get(p)
		place := b.vault.Classify(p)
		b.notices.place(p, exists, place.Conflict, b.strayReason(p, place))
		switch drop, dropped := b.dropOf(p, place); {
		case place.Zone == vault.Queue && !place.Conflict:
			queues = append(queues, p)
		case dropped:
			drops = append(drops, drop)
		case first && exists && place.Zone == vault.Own && time.Since(file.ModTime) > review.Patience:
			// Years of answers and shelved drops are not worth reading at each start.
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

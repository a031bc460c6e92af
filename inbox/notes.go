package inbox

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/somora/somora/inbox/internal/page"
	"github.com/somora/somora/inbox/internal/words"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
)

// MaxNote is the size in bytes of the largest note that can hold a request.
const MaxNote = 16 << 20

// The noteDoor takes the requests in notes. Each look at a note asks, in order:
//
//  1. Which note is this? (identity.go)
//  2. Which of its lines belongs to which of its jobs? (package page)
//  3. Which lines have a mark and no job? They become jobs. (ask.go)
//  4. Which jobs have a line that is behind, or none? They are written there, or
//     to the outbox, or are stopped. (deliver.go)
type noteDoor struct {
	*Inbox
	identities
	due *agenda

	// caughtUp is closed once the renames since the last run are known.
	caughtUp chan struct{}
	quiet    []uint64 // see quiet.go
	// asked holds, by the id of each waiting job, the note as it asked.
	asked sync.Map
	// proposed holds the ids of the jobs that the board has new blocks for.
	proposed sync.Map
}

func newNoteDoor(b *Inbox) *noteDoor {
	return &noteDoor{Inbox: b, due: newAgenda(), caughtUp: make(chan struct{})}
}

// A sighting is a note as one look found it.
type sighting struct {
	*page.Page // empty if the note is gone, cannot be read, or holds no request
	path       string
	place      vault.Place
	file       vault.File
	listed     bool
	unread     bool   // it is listed, but what it holds is not known
	quiet      bool   // it needs nothing until it changes
	source     string // of a web clipping
	err        error
}

func (d *noteDoor) look(paths []string) {
	batch := make([]*sighting, len(paths))
	first := !isClosed(d.caughtUp)
	if first {
		d.quiet = d.readQuiet()
	}
	for i, p := range paths {
		batch[i] = d.sight(p)
	}
	unsaved := d.identify(batch)
	if first {
		close(d.caughtUp)
	}

	// A note that has lost its path to another may still be owed answers.
	owed := map[string]error{}
	for id := range d.gone {
		if _, due := slices.BinarySearch(paths, id.Path); due && d.byPath[id.Path] != id && unsaved == nil {
			owed[id.Path] = errors.Join(owed[id.Path], d.deliver(id, d.nothing(id.Path)))
		}
	}
	for _, s := range batch {
		err := unsaved
		if err == nil || d.byPath[s.path] == nil && len(s.Lines) == 0 {
			err = errors.Join(s.err, owed[s.path], d.ask(s), d.deliver(d.byPath[s.path], s), d.tidy(s))
		}
		d.looked(d.due, s.path, err)
	}
	if first {
		d.writeQuiet(batch)
		d.quiet = nil
	}
}

func (d *noteDoor) nothing(p string) *sighting {
	return &sighting{Page: &page.Page{}, path: p, place: d.vault.Classify(p)}
}

// sight reads a note, and parses it only if it may have to do with a request.
func (d *noteDoor) sight(p string) *sighting {
	s := d.nothing(p)
	s.file, s.listed = d.files.get(p)
	if s.unread = s.listed; !s.listed || s.file.Size > MaxNote {
		return s
	}
	if s.quiet = d.wasQuiet(s); s.quiet {
		return s
	}
	src, err := d.vault.Read(p)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) { // else a listing will tell
			s.err = err
		}
		return s
	}
	if s.unread = false; d.board != nil {
		d.board.Saw(p, src)
	}
	if placeReason(s.place) == "" {
		s.source = clippingSource(p, src)
	}
	holds := func(text string) bool { return bytes.Contains(src, []byte(text)) }
	if id := d.byPath[p]; id != nil && len(id.Keys) > 0 || holds(page.CalloutMark) || holds("@") && slices.ContainsFunc(d.cfg.allMarks(), holds) {
		s.Page = page.Parse(src, d.cfg.SendMark)
	}
	s.quiet = isQuiet(s)
	return s
}

// parse pairs a version of a note with the jobs of its identity.
func (d *noteDoor) parse(src []byte, id string) *page.Page {
	return page.Parse(src, d.cfg.SendMark).Pair(d.work.Of(id))
}

// attach returns the text of a job's note. It runs on the turn's goroutine.
// The text says whether the note is private, so no turn runs without it.
func (d *noteDoor) attach(job work.Job) (text string, err error) {
	select {
	case <-d.caughtUp:
	case <-d.stopping.Done():
		return "", ErrClosed
	}
	src, err := d.vault.Read(d.jobOf(job).Path)
	if asked, ok := d.asked.Load(job.ID); ok && !bytes.Equal(src, asked.([]byte)) && !page.Parse(src, d.cfg.SendMark).Mentions(&job) {
		src, err = asked.([]byte), nil // it is being saved, or has moved
	}
	if (&page.Page{Src: src}).Halts(job.ID) { // while somora was not running
		return "", ErrStopped
	}
	if err == nil {
		text, err = extract.Text(src)
	}
	if err != nil {
		return "", work.Because(words.Unreadable, fmt.Errorf("the note that asked cannot be read (%w)", err))
	}
	return text, nil
}

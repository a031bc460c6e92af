package inbox

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
)

const (
	// MaxNote is the size in bytes of the largest note that can hold a request.
	MaxNote = 16 << 20
	// MaxRequests is how many new requests one note may hold at once.
	MaxRequests = 100
	// keptKeys is how many of a note's requests are remembered with its identity.
	keptKeys = 8
)

// The noteDoor takes the requests in notes.
type noteDoor struct {
	*Inbox
	due *agenda

	byID, byPath map[string]*identity
	unsaved      map[*identity]bool

	// caughtUp is closed once the renames since the last run are known.
	caughtUp chan struct{}
	catchUp  func()
	// asked holds, by the id of each waiting job, the note as it asked.
	asked sync.Map

	board    *review.Board // nil if no finding goes beneath a request
	language string
	proposed sync.Map // the ids of the jobs that the board has new blocks for
}

func newNoteDoor(b *Inbox) *noteDoor {
	d := &noteDoor{
		Inbox: b, due: newAgenda(), caughtUp: make(chan struct{}),
		byID: map[string]*identity{}, byPath: map[string]*identity{}, unsaved: map[*identity]bool{},
	}
	d.catchUp = sync.OnceFunc(func() { close(d.caughtUp) })
	for _, n := range b.work.Notes() {
		id := &identity{Note: n}
		d.byID[n.ID] = id
		if other := d.byPath[n.Path]; other == nil || other.Gone != 0 && (n.Gone == 0 || n.Gone > other.Gone) {
			d.byPath[n.Path] = id
		}
		if n.Gone == 0 {
			b.files.expect(n.Path)
		}
	}
	return d
}

func (d *noteDoor) agenda() *agenda { return d.due }

// A sighting is a note as one look found it.
type sighting struct {
	path   string
	place  vault.Place
	file   vault.File
	listed bool
	unread bool   // it is listed, but what it holds is not known
	page   *page  // without requests if the note is gone or cannot be read
	source string // of a web clipping
	err    error
}

func (d *noteDoor) look(paths []string) {
	batch := make([]*sighting, 0, len(paths))
	for _, p := range paths {
		batch = append(batch, d.sight(p))
	}
	err := d.identify(batch)
	d.catchUp()

	// A note that has lost its path to another may still be owed answers.
	for _, id := range d.byID {
		if _, due := slices.BinarySearch(paths, id.Path); due && id.Gone != 0 && d.byPath[id.Path] != id {
			err = errors.Join(err, d.deliver(id, d.nothing(id.Path)))
		}
	}
	for _, s := range batch {
		if err != nil {
			d.looked(d, s.path, err)
			continue
		}
		d.looked(d, s.path, errors.Join(s.err, d.ask(s), d.deliver(d.byPath[s.path], s)))
	}
}

func (d *noteDoor) nothing(p string) *sighting {
	return &sighting{path: p, place: d.vault.Classify(p), page: &page{}}
}

// sight reads a note, and parses it only if it may have to do with a request.
func (d *noteDoor) sight(p string) *sighting {
	s := d.nothing(p)
	s.file, s.listed = d.files.get(p)
	if s.unread = s.listed; !s.listed || s.file.Size > MaxNote {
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
	if id := d.byPath[p]; id != nil && len(id.Keys) > 0 || d.mayAsk(src) {
		s.page = parsePage(src, d.cfg.SendMark)
	}
	return s
}

// parse pairs a version of a note with the jobs of its identity.
func (d *noteDoor) parse(src []byte, id string) *page {
	return parsePage(src, d.cfg.SendMark).pair(d.work.Of(id))
}

func (d *noteDoor) mayAsk(src []byte) bool {
	return bytes.Contains(src, []byte(calloutMark)) || bytes.IndexByte(src, '@') >= 0 &&
		slices.ContainsFunc(d.cfg.allMarks(), func(mark string) bool { return bytes.Contains(src, []byte(mark)) })
}

// placeReason says why no request runs in a place, if none does.
func placeReason(place vault.Place) string {
	switch {
	case place.Conflict:
		return "it is in a conflict copy: ask in the note itself"
	case place.Template:
		return "it is in a template: each note made from it asks once"
	case place.Zone == vault.Wiki:
		return "it is in the wiki: ask in one of your own notes"
	case place.Zone != vault.UserNote:
		return "it is in one of somora's own files: ask in one of your own notes"
	}
	return ""
}

var hiddenReasons = map[string]string{
	"code":        "it is inside code: move it to a line of ordinary text",
	"quote":       "it is inside a quote or callout: move it to a line that does not start with >",
	"comment":     "it is inside a comment: move it to a line of ordinary text",
	"frontmatter": "it is inside the properties: move it to the text of the note",
}

// ask makes a job of each new request in a note, and lists those that it ignores.
func (d *noteDoor) ask(s *sighting) error {
	var jobs []work.Job
	var arrived []string
	if id := d.byPath[s.path]; id != nil {
		jobs, arrived = d.work.Of(id.ID), slices.Clone(id.Arrived)
	}
	var ignored []Notice
	var fresh []*request
	for _, r := range s.page.pair(jobs).requests {
		if !r.marked() || r.job != nil && !d.sentAgain(r, s.page) {
			continue
		}
		_, known := d.team.Resolve(r.Agent)
		reason := placeReason(s.place)
		switch i := slices.Index(arrived, r.key); {
		case r.Ignored != "" && (reason != "" || !known), reason != "" && !known:
			continue // twice removed from a request, so probably not meant as one
		case reason != "":
		case r.Ignored != "":
			reason = hiddenReasons[r.Ignored]
		case !known:
			reason = d.noAgent(r.Agent)
		case i >= 0 && r.job == nil:
			arrived = slices.Delete(arrived, i, i+1)
			reason = "it came with a web clipping: to send it yourself, change a word"
		default:
			err := check(r.Text)
			if err == nil {
				fresh = append(fresh, r)
				continue
			}
			reason = err.Error()
		}
		ignored = append(ignored, Notice{s.path, r.Line, reason})
	}
	if len(fresh) > MaxRequests {
		reason := fmt.Sprintf("the note holds %d new requests, and %d is the limit: send fewer at once", len(fresh), MaxRequests)
		ignored, fresh = append(ignored, Notice{s.path, fresh[0].Line, reason}), nil
	}
	if s.file.Size > MaxNote && placeReason(s.place) == "" {
		ignored = append(ignored, Notice{Path: s.path, Reason: fmt.Sprintf("requests are not looked for in a note over %d MiB", MaxNote>>20)})
	}
	d.notices.ignore(s.path, ignored...)
	if d.stopping.Err() != nil {
		fresh = nil // the next start takes them
	}
	for _, r := range fresh {
		if err := d.take(s, r); err != nil {
			return err
		}
	}
	return nil
}

// sentAgain reports whether the mark on a failed request is the user's doing.
// Above the callout that tells of the failure, it is. Elsewhere it may be a
// stale buffer's, which must never restart a turn that was cut off.
func (d *noteDoor) sentAgain(r *request, p *page) bool {
	job := *r.job
	switch {
	case job.Error == "" || job.State != work.Delivered || r.pending(job) || job.Left != "" || d.vault.Undone(job.Run.ID):
		return false
	case r.tells(job):
		return true
	}
	typing := digest(p.src) != job.Sum && since(job.Shown) < staleFor
	return !job.CutOff && !job.Stopped && !typing
}

func (d *noteDoor) take(s *sighting, r *request) error {
	id := d.identity(s)
	if id.Session == "" {
		id.Session = sessionName(OriginNote, s.path)
	}
	id.Keys = append(slices.Clone(id.Keys[max(0, len(id.Keys)+1-keptKeys):]), r.key)
	d.unsaved[id] = true
	if err := d.save(); err != nil {
		return err
	}
	agent, _ := d.team.Resolve(r.Agent)
	job := newJob(
		Job{Agent: agent, Session: id.Session, Text: r.Text, Origin: OriginNote, Path: s.path, Untrusted: id.Source != "", UserWords: true},
		fmt.Sprintf("@%s in %s: %s", agent, stem(s.path), r.Text),
	)
	job.Note, job.Key, job.Sum, job.Twins = id.ID, r.key, digest(s.page.src), s.page.twins(r.key)
	job.Language = d.language
	if r.job != nil {
		if err := d.work.Update(func(j *work.Job) { j.Retired = true }, r.job.ID); err != nil {
			return err
		}
	}
	d.asked.Store(job.ID, s.page.src)
	_, err := d.accept(job)
	if err != nil {
		d.asked.Delete(job.ID)
	}
	return err
}

// attach returns the text of a job's note. It runs on the turn's goroutine.
// The text says whether the note is private, so no turn runs without it.
func (d *noteDoor) attach(job work.Job) (string, error) {
	select {
	case <-d.caughtUp:
	case <-d.stopping.Done():
		return "", ErrClosed
	}
	p := d.jobOf(job).Path
	asked, remembered := d.asked.Load(job.ID)
	src, err := d.vault.Read(p)
	if remembered && (err != nil || !parsePage(src, d.cfg.SendMark).mentions(job)) {
		src, err = asked.([]byte), nil // it is being saved, or has moved
	}
	if err != nil {
		return "", fmt.Errorf("the note that asked cannot be read (%w)", err)
	}
	if halts(src, job) { // while somora was not running
		return "", ErrStopped
	}
	text, err := extract.Text(src)
	if err != nil {
		return "", fmt.Errorf("the note that asked cannot be read (%w)", err)
	}
	return text, nil
}

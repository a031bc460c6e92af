package inbox

import (
	"maps"
	"path"
	"slices"
	"time"

	"github.com/somora/somora/inbox/internal/page"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
)

// keptKeys is how many of a note's requests are remembered with its identity.
const keptKeys = 8

// An identity is a note that has asked something, or is a web clipping.
type identity struct {
	work.Note
	seen vault.File // as this process last saw it
}

// deleted reports whether the note has been gone for longer than a save takes.
func (id *identity) deleted() bool { return id.Gone != 0 && work.Age(id.Gone) >= missingAfter }

// identities answer the door's first question: which note is this? It is the one
// that had the path, unless that was deleted; or else one that has left its path.
// No event tells of a rename, and one may happen while somora is not running.
type identities struct {
	byPath  map[string]*identity
	byKey   map[string]map[*identity]bool // by the requests that they have held
	gone    map[*identity]bool
	unsaved map[*identity]bool
}

// recollect reads the identities from the record.
func (d *noteDoor) recollect() {
	d.identities = identities{map[string]*identity{}, map[string]map[*identity]bool{}, map[*identity]bool{}, map[*identity]bool{}}
	for _, n := range d.work.Notes() {
		id := &identity{Note: n}
		if other := d.byPath[n.Path]; other == nil || other.Gone != 0 && (n.Gone == 0 || n.Gone > other.Gone) {
			d.byPath[n.Path] = id
		}
		d.index(id)
	}
}

func (ids *identities) index(id *identity) {
	for _, key := range slices.Concat(id.Keys, id.Arrived) {
		if ids.byKey[key] == nil {
			ids.byKey[key] = map[*identity]bool{}
		}
		ids.byKey[key][id] = true
	}
	if delete(ids.gone, id); id.Gone != 0 {
		ids.gone[id] = true
	}
}

// touch takes note of a change to an identity, for [noteDoor.save].
func (ids *identities) touch(id *identity) {
	ids.unsaved[id] = true
	ids.index(id)
}

func (d *noteDoor) save() error {
	var notes []work.Note
	for id := range d.unsaved {
		notes = append(notes, id.Note)
	}
	if err := d.work.PutNotes(notes...); err != nil {
		return err
	}
	clear(d.unsaved)
	return nil
}

// identity returns that of a note, making one if it has none.
func (ids *identities) identity(s *sighting) *identity {
	if ids.byPath[s.path] == nil {
		ids.byPath[s.path] = &identity{Note: work.Note{ID: newID(), Path: s.path}, seen: s.file}
	}
	return ids.byPath[s.path]
}

// identify brings the identities up to date with a batch of notes: it marks what
// is gone, follows renames, and records how clippings arrived.
func (d *noteDoor) identify(batch []*sighting) error {
	for _, s := range batch {
		if id := d.byPath[s.path]; id != nil && !s.listed && id.Gone == 0 {
			id.Gone = time.Now().UnixMilli()
			d.touch(id)
		}
	}
	vanished := map[fingerprint][]*identity{}
	for id := range d.gone {
		if id.seen.Size > 0 {
			vanished[fingerprintOf(id.seen)] = append(vanished[fingerprintOf(id.seen)], id)
		}
	}
	for _, s := range batch {
		if id := d.byPath[s.path]; !s.listed || id != nil && !id.deleted() {
			continue
		}
		delete(d.byPath, s.path)
		if id := d.formerly(s, vanished[fingerprintOf(s.file)]); id != nil {
			if d.byPath[id.Path] == id {
				delete(d.byPath, id.Path)
			}
			id.Path, id.Gone, d.byPath[s.path] = s.path, 0, id
			d.touch(id)
		}
	}
	for _, s := range batch {
		if s.source != "" && d.identity(s).Source != s.source {
			d.clip(d.identity(s), s)
		}
		if id := d.byPath[s.path]; id != nil && s.listed {
			if id.seen = s.file; id.Gone != 0 {
				id.Gone = 0
				d.touch(id)
			}
		}
	}
	return d.save()
}

// clip records the requests that a web clipping has arrived with.
func (d *noteDoor) clip(id *identity, s *sighting) {
	id.Source, id.Arrived = s.source, nil
	for _, l := range s.Pair(d.work.Of(id.ID)).Lines {
		if l.Marked() && l.Job == nil {
			id.Arrived = append(id.Arrived, l.Key)
		}
	}
	d.touch(id)
}

// A fingerprint is what a rename leaves of a file.
type fingerprint struct{ size, modified int64 }

func fingerprintOf(f vault.File) fingerprint { return fingerprint{f.Size, f.ModTime.UnixNano()} }

// evidence is what says that a note is a known one under a new name. Equal words
// alone say nothing, since notes made from a template share them.
type evidence int

const (
	none        evidence = iota
	sameWords            // a request of the known one, with some answer or from its clipping
	sameRequest          // a request whose answer has yet to reach the user
	sameCallout          // one that was written for a job of the known one
	sameFile             // its size and time
)

// formerly returns the identity that a note had under another name, or nil. Of
// equals, it takes one with the same file name, and then the last to go.
func (d *noteDoor) formerly(s *sighting, sameFiles []*identity) (found *identity) {
	best := []int64{int64(sameWords)}
	weigh := func(id *identity, e evidence) {
		rank := []int64{int64(e), 0, id.Gone}
		if path.Base(id.Path) == path.Base(s.path) {
			rank[1] = 1
		}
		if slices.Compare(rank, best) > 0 {
			found, best = id, rank
		}
	}
	for _, id := range sameFiles {
		if id.Gone != 0 {
			weigh(id, sameFile)
		}
	}
	if found != nil || len(s.Lines) == 0 || placeReason(s.place) != "" {
		return found
	}
	candidates := map[*identity]bool{}
	for _, l := range s.Lines {
		maps.Copy(candidates, d.byKey[l.Key])
	}
	if len(s.Placeholders) > 0 { // under words that may have been edited
		maps.Copy(candidates, d.gone)
	}
	for id := range candidates {
		weigh(id, d.evidence(id, s.Page))
	}
	return found
}

func (d *noteDoor) evidence(id *identity, p *page.Page) (e evidence) {
	gone := id.Gone != 0 || !d.vault.Exists(id.Path) // the listing that shows it gone may be the next
	if !gone && !slices.ContainsFunc(p.Lines, (*page.Line).Answered) {
		return none
	}
	for _, l := range p.Pair(d.work.Of(id.ID)).Lines {
		switch job := l.Job; {
		case job != nil && (l.Working() || job.Finished() && l.Current()):
			e = sameCallout
		case job != nil && l.Marked() && (job.State != work.Delivered || job.Outbox != "" || job.Left != "" || work.Age(job.Shown) < staleFor):
			e = max(e, sameRequest)
		case l.Answered() && slices.Contains(id.Keys, l.Key), slices.Contains(id.Arrived, l.Key):
			e = max(e, sameWords)
		}
	}
	if gone || e == sameCallout && d.displaced(id) {
		return e
	}
	return none // it is a copy
}

// displaced reports whether another note has taken the path of id: the one that
// is there shows no trace of its jobs.
func (d *noteDoor) displaced(id *identity) bool {
	src, err := d.vault.Read(id.Path)
	return err != nil || !slices.ContainsFunc(d.parse(src, id.ID).Lines, func(l *page.Line) bool {
		return l.Job != nil && (!l.Marked() || l.Answered() || l.Job.State != work.Delivered || l.Job.Left != "")
	})
}

package inbox

import (
	"bytes"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// An identity is a note that has asked something, or is a web clipping.
type identity struct {
	work.Note
	seen vault.File // as this process last saw it
}

// deleted reports whether the note has been gone for longer than a save takes.
func (id *identity) deleted() bool {
	return id.Gone != 0 && since(id.Gone) >= missingAfter
}

// identify brings the identities up to date with a batch of notes: it follows
// renames, marks what is gone, and records how clippings arrived.
func (d *noteDoor) identify(batch []*sighting) error {
	changed := map[*identity]bool{}
	for _, s := range batch {
		if id := d.byPath[s.path]; id != nil && !s.listed && id.Gone == 0 {
			id.Gone, changed[id] = time.Now().UnixMilli(), true
		}
	}
	gone := map[int64][]*identity{} // by the time of their last change
	for _, id := range d.byID {
		if id.Gone != 0 && id.seen.Size > 0 {
			gone[id.seen.ModTime.UnixNano()] = append(gone[id.seen.ModTime.UnixNano()], id)
		}
	}
	for _, s := range batch {
		if id := d.byPath[s.path]; s.listed && (id == nil || id.deleted()) {
			delete(d.byPath, s.path)
			if id = d.formerly(s, gone[s.file.ModTime.UnixNano()]); id != nil {
				if d.byPath[id.Path] == id {
					delete(d.byPath, id.Path)
				}
				id.Path, id.Gone, d.byPath[s.path], changed[id] = s.path, 0, id, true
			}
		}
	}
	for _, s := range batch {
		if !s.listed {
			continue
		}
		id := d.byPath[s.path]
		if s.source != "" && (id == nil || id.Source != s.source) {
			id = d.identity(s)
			id.Source, id.Arrived, changed[id] = s.source, nil, true
			for _, r := range s.page.pair(d.work.Of(id.ID)).requests {
				if r.marked() && r.job == nil {
					id.Arrived = append(id.Arrived, r.key)
				}
			}
		}
		if id != nil {
			if id.seen = s.file; id.Gone != 0 {
				id.Gone, changed[id] = 0, true
			}
		}
	}
	for id := range changed {
		d.unsaved[id] = true
	}
	return d.save()
}

// save records the identities that have changed.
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
func (d *noteDoor) identity(s *sighting) *identity {
	if d.byPath[s.path] == nil {
		id := &identity{Note: work.Note{ID: newID(), Path: s.path}, seen: s.file}
		d.byPath[s.path], d.byID[id.ID] = id, id
	}
	return d.byPath[s.path]
}

// formerly returns the identity that a note had under another name. A rename
// sends no event that says so, and may happen while somora is not running.
// Equal words alone prove nothing, since notes made from a template share them.
func (d *noteDoor) formerly(s *sighting, sameTime []*identity) *identity {
	var found *identity
	for _, id := range sameTime {
		if id.Gone != 0 && sameFile(id.seen, s.file) && (found == nil || path.Base(id.Path) == path.Base(s.path)) {
			found = id
		}
	}
	if found != nil || len(s.page.requests) == 0 || placeReason(s.place) != "" {
		return found
	}
	keys := map[string]bool{} // whether it has been answered
	for _, r := range s.page.requests {
		keys[r.key] = keys[r.key] || r.callout != ""
	}
	best, pending := 0, len(s.page.placeholders()) > 0
	for _, id := range d.byID {
		shared, answered := false, false
		for _, key := range id.Keys {
			a, ok := keys[key]
			shared, answered = shared || ok, answered || a
		}
		clipped := slices.ContainsFunc(id.Arrived, func(key string) bool { _, ok := keys[key]; return ok })
		if !shared && !clipped && (!pending || id.Gone == 0) {
			continue
		}
		_, err := os.Lstat(d.vault.Abs(id.Path)) // the listing that shows it gone may be the next
		jobs, gone := d.work.Of(id.ID), id.Gone != 0 || err != nil
		var score int
		switch written, waiting := s.page.pair(jobs).signs(); {
		case written && (gone || d.left(id, jobs)):
			score = 6
		case waiting && gone:
			score = 4
		case (answered || clipped) && gone:
			score = 2
		default:
			continue
		}
		if path.Base(id.Path) == path.Base(s.path) {
			score++
		}
		if score > best || score == best && id.Gone > found.Gone {
			found, best = id, score
		}
	}
	return found
}

// signs reports whether the page holds a callout written for one of its jobs,
// and whether it holds a request whose answer has yet to reach the user.
func (p *page) signs() (written, waiting bool) {
	for _, r := range p.requests {
		if r.job != nil {
			written = written || r.shows(*r.job) || r.pending(*r.job)
			waiting = waiting || r.marked() && (r.job.State != work.Delivered || r.job.Outbox != "" || r.job.Left != "" || since(r.job.Shown) < staleFor)
		}
	}
	return written, waiting
}

// left reports whether another note has taken the path of id: the one that is
// there shows no trace of its jobs.
func (d *noteDoor) left(id *identity, jobs []work.Job) bool {
	src, err := d.vault.Read(id.Path)
	if err != nil {
		return true
	}
	return !slices.ContainsFunc(parsePage(src, d.cfg.SendMark).pair(jobs).requests, func(r *request) bool {
		return r.job != nil && (!r.marked() || r.callout != "" || r.job.State != work.Delivered || r.job.Left != "")
	})
}

// clippingSource says where a web clipping came from, and nothing for another
// note. Only the frontmatter is parsed, and only if it looks like a clipping's.
func clippingSource(p string, src []byte) string {
	var tagged bool
	if rest, ok := bytes.CutPrefix(bytes.TrimLeft(src, "\ufeff \r\n"), []byte("---")); ok {
		front, _, _ := bytes.Cut(rest, []byte("\n---"))
		if lower := bytes.ToLower(front); bytes.Contains(lower, []byte("http")) || bytes.Contains(lower, []byte("clipping")) {
			n := note.Parse(slices.Concat([]byte("---"), front, []byte("\n---\n")))
			for _, source := range slices.Concat(n.Strings("source"), n.Strings("url")) {
				if lower := strings.ToLower(source); strings.Contains(lower, "http://") || strings.Contains(lower, "https://") {
					return source
				}
			}
			tagged = slices.Contains(n.Tags, "clippings") || slices.Contains(n.Tags, "clipping")
		}
	}
	if tagged || strings.Contains(strings.ToLower("/"+p), "/clippings/") && len(bytes.TrimSpace(src)) > 0 {
		return "unknown"
	}
	return ""
}

// sessionName names a new session after a file.
func sessionName(origin, p string) string {
	words := strings.FieldsFunc(strings.ToLower(stem(p)), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	slug := strings.Join(append([]string{origin}, words...), "-")
	return strings.TrimSuffix(slug[:min(len(slug), 40)], "-") + "-" + newID()
}

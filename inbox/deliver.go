package inbox

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

const (
	leftUndone = "its answer was undone: to ask again, change a word"
	// writeTries is how many looks at a note may fail before its answers go to
	// the outbox.
	writeTries = 4
)

// deliver makes a note show the state of each of its jobs. id may be nil.
func (d *noteDoor) deliver(id *identity, s *sighting) error {
	if id == nil {
		return d.tidy(s)
	}
	p := s.page.pair(d.work.Of(id.ID))
	var missed, found []string
	for i, job := range p.jobs {
		switch holds := p.holds(job); {
		case holds && job.Gone != 0:
			found = append(found, job.ID)
		case !holds && job.Gone == 0 && !job.Retired && (!s.unread || job.State != work.Delivered):
			missed, p.jobs[i].Gone = append(missed, job.ID), time.Now().UnixMilli()
		}
	}
	errs := []error{
		d.work.Update(func(j *work.Job) { j.Gone = time.Now().UnixMilli() }, missed...),
		d.work.Update(func(j *work.Job) { j.Gone = 0 }, found...),
	}
	for _, job := range p.jobs {
		// A request may be missing only while the note is saved or renamed.
		switch r, wait := p.byJob[job.ID], missingAfter-since(job.Gone); {
		case !job.Finished() && halts(p.src, job):
			d.Cancel(job.ID)
		case r != nil:
			errs = append(errs, d.show(id, p, r, job))
		case job.State == work.Delivered:
		case wait > 0:
			d.due.after(wait, id.Path)
		case job.State == work.Ended:
			errs = append(errs, d.divert(id, p, job, ""))
		case s.listed && !s.unread && p.deleted(job), !s.listed && d.owes(job, nil):
			d.Cancel(job.ID) // with its note, a turn loses the box that it waits for
		}
	}
	return errors.Join(append(errs, d.tidy(s))...)
}

// show brings one request up to date with its job.
func (d *noteDoor) show(id *identity, p *page, r *request, job work.Job) error {
	due := r.marked() || job.Finished() && r.pending(job) || job.State == work.Ended && !r.shows(job) ||
		r.interim(job) && r.gist != gistOf(callout(job))
	if !due && !d.owes(job, p.src) {
		return d.work.Update(func(j *work.Job) {
			if job.State == work.Ended {
				j.State = work.Delivered
			}
			// Whoever takes the mark off an undone request may put it on again.
			j.Retired = j.Left == leftUndone && r.callout == ""
			j.Left = ""
		}, job.ID)
	}
	if job.Left == leftUndone || d.vault.Undone(job.Run.ID) {
		d.notices.also(Notice{id.Path, r.Line, leftUndone})
		if !job.Finished() {
			return nil
		}
		return d.work.Update(func(j *work.Job) { j.State, j.Left = work.Delivered, leftUndone }, job.ID)
	}
	began := job.Asked
	if len(job.Holds) > 0 {
		began = job.TS // it may be held again at once, and the note then stays as it is
	}
	if wait := slowAfter - since(began); wait > 0 && !job.Finished() && job.HeldUntil == 0 {
		d.due.after(wait, id.Path)
		return nil
	}
	if job.State == work.Delivered && job.Error != "" && r.marked() && r.tells(job) {
		return nil // sent again, but not taken yet
	}

	// The board is asked now, since it may be waiting for this very file, and for
	// all blocks, since the next save may lack one that this one has.
	shown, blocks := false, d.blocks(job, nil)
	err := d.vault.Edit(job.Run, id.Path, func(src []byte) ([]byte, error) {
		p := d.parse(src, id.ID)
		r := p.byJob[job.ID]
		if shown = r != nil; !shown {
			return src, nil
		}
		if due || r.Answer.Empty() {
			src = p.show(r, job, id.Path)
		}
		return d.withBlocks(src, job, blocks), nil
	})
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && !shown:
		d.due.after(retryAfter, id.Path)
		return nil
	case err != nil && job.State == work.Ended && d.notices.failures(id.Path) >= writeTries:
		return errors.Join(err, d.divert(id, p, job, err.Error()))
	case err != nil && d.owes(job, p.src) && d.notices.failures(id.Path) >= writeTries:
		d.Cancel(job.ID) // it waits for a box that cannot be written
		return err
	case err != nil || !job.Finished():
		return err
	}
	return d.work.Update(func(j *work.Job) { j.State, j.Left, j.Shown = work.Delivered, "", time.Now().UnixMilli() }, job.ID)
}

// divert puts in the outbox an answer that cannot go under its request.
func (d *noteDoor) divert(id *identity, p *page, job work.Job, left string) error {
	why := d.words().gone
	if left != "" {
		why = d.words().unwritable
	}
	quoted := "> " + strings.ReplaceAll(strings.TrimSpace(note.Inert(job.Text)), "\n", "\n> ")
	about := fmt.Sprintf(why, link(id.Path)) + "\n\n" + quoted
	dir := path.Join(d.folder(job.Agent), "outbox")
	if job.Outbox == "" && (!job.Stopped || left != "") {
		job.Answer += d.loose(job, p.src)
		if err := d.file(&job, dir, noteName(id.Path, "answer"), about, d.words().askAgain); err != nil {
			return err
		}
	}
	return d.work.Update(func(j *work.Job) { j.State, j.Left = work.Delivered, left }, job.ID)
}

// tidy replaces the working lines that no answer will: their request was
// deleted or copied, or the record of their job went with the home.
func (d *noteDoor) tidy(s *sighting) error {
	if placeReason(s.place) != "" {
		return nil
	}
	for _, stray := range s.page.placeholders() {
		run, text := vault.NewRun("Close a lost request in "+stem(s.path)), wordsIn(d.language).lost
		if job, ok := d.work.Job(stray.id); ok {
			asker := d.jobOf(job).Path
			if job.State != work.Delivered {
				if asker != s.path {
					d.due.after(missingAfter, s.path) // its end tells only the asker
				}
				continue
			}
			if d.vault.Undone(job.Run.ID) {
				continue
			}
			run, text = job.Run, pointer(job, asker)
		}
		err := d.vault.Edit(run, s.path, func(src []byte) ([]byte, error) {
			p := parsePage(src, d.cfg.SendMark).pair(s.page.jobs)
			owner := p.byJob[stray.id]
			for _, h := range p.placeholders() {
				if h.id == stray.id && (owner == nil || !owner.Answer.Contains(h.span.Start)) {
					rest := src[h.span.End:]
					if owner == nil || !owner.pending(*owner.job) {
						rest = withoutStop(rest, stray.id)
					}
					return slices.Concat(src[:h.span.Start], []byte(text), rest), nil
				}
			}
			return src, nil
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

package inbox

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/somora/somora/inbox/internal/page"
	"github.com/somora/somora/inbox/internal/words"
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
		return nil
	}
	if !s.listed {
		s.Pair(d.work.Of(id.ID))
	}
	errs := []error{d.miss(s)}
	for i := range s.Jobs {
		job := &s.Jobs[i]
		// A request may be missing only while the note is saved or renamed.
		switch l, wait := s.LineOf(job.ID), missingAfter-work.Age(job.Gone); {
		case !job.Finished() && s.Halts(job.ID):
			d.Cancel(job.ID)
		case l != nil && (l.Behind() || d.owes(job, s.Src)):
			errs = append(errs, d.show(id, s, l))
		case l != nil:
			errs = append(errs, d.settle(l))
		case job.State == work.Delivered:
		case wait > 0:
			d.due.after(wait, s.path)
		case job.State == work.Ended:
			errs = append(errs, d.divert(s, *job, nil))
		case s.listed && !s.unread && !s.Hides(job), !s.listed && d.owes(job, nil):
			d.Cancel(job.ID) // with its note, a turn loses the box that it waits for
		}
	}
	return errors.Join(errs...)
}

// miss records since when requests have been missing from their note, and which are back.
func (d *noteDoor) miss(s *sighting) error {
	now := time.Now().UnixMilli()
	var missed, back []string
	for i := range s.Jobs {
		job := &s.Jobs[i]
		delivered := job.State == work.Delivered
		switch there := s.LineOf(job.ID) != nil || delivered && s.Hides(job); {
		case there && job.Gone != 0:
			back = append(back, job.ID)
		case !there && job.Gone == 0 && !job.Retired && (!s.unread || !delivered):
			missed, job.Gone = append(missed, job.ID), now
		}
	}
	return errors.Join(d.work.Update(func(j *work.Job) { j.Gone = now }, missed...), d.work.Update(func(j *work.Job) { j.Gone = 0 }, back...))
}

// settle records that a line needs nothing.
func (d *noteDoor) settle(l *page.Line) error {
	if l.Job.State != work.Ended && l.Job.Left == "" {
		return nil
	}
	// Whoever takes the mark off an undone request may put it on again.
	if l.Job.Left == leftUndone && !l.Answered() {
		return d.work.Update(func(j *work.Job) { j.Retired, j.Left = true, "" }, l.Job.ID)
	}
	return d.work.Update(shown, l.Job.ID)
}

func shown(j *work.Job) { j.State, j.Left, j.Shown = work.Delivered, "", time.Now().UnixMilli() }

// show writes what a line lacks, unless there is a reason to leave it.
func (d *noteDoor) show(id *identity, s *sighting, l *page.Line) error {
	job := l.Job
	began := job.Asked
	if len(job.Holds) > 0 {
		began = job.TS // it may be held again at once, and the note then stays as it is
	}
	switch wait := slowAfter - work.Age(began); {
	case job.Left == leftUndone || d.vault.Undone(job.Run.ID):
		if d.notices.also(Notice{s.path, l.Line, leftUndone}); !job.Finished() {
			return nil
		}
		return d.work.Update(func(j *work.Job) { j.State, j.Left = work.Delivered, leftUndone }, job.ID)
	case wait > 0 && !job.Finished() && job.HeldUntil == 0: // a quick answer takes one write
		d.due.after(wait, s.path)
		return nil
	case job.State == work.Delivered && job.Error != "" && l.Marked() && l.Failed():
		return nil // sent again, but not taken yet
	}

	written, err := d.write(id, job)
	hopeless := err != nil && d.notices.failures(s.path) >= writeTries
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && !written:
		d.due.after(retryAfter, s.path)
		return nil
	case hopeless && job.State == work.Ended:
		return errors.Join(err, d.divert(s, *job, err))
	case hopeless && d.owes(job, s.Src):
		d.Cancel(job.ID) // it waits for a box that cannot be written
		return err
	case err != nil || !job.Finished():
		return err
	}
	return d.work.Update(shown, job.ID)
}

// write brings a job's line up to date in the note as it is by now, and reports
// whether it has found that line.
func (d *noteDoor) write(id *identity, job *work.Job) (found bool, err error) {
	// The board is asked now, since it may be waiting for this very file, and for
	// all blocks, since the next save may lack one that this one has.
	blocks := d.blocks(job, nil)
	err = d.vault.Edit(job.Run, id.Path, func(src []byte) ([]byte, error) {
		p := d.parse(src, id.ID)
		l := p.LineOf(job.ID)
		if found = l != nil; !found {
			return src, nil
		}
		if l.Behind() || !l.Answered() {
			src = p.Show(l)
		}
		return d.withBlocks(src, job, blocks), nil
	})
	return found, err
}

// divert puts in the outbox an answer whose request is gone or, given the error
// that says so, cannot be written to. It goes under a request that comes back.
func (d *noteDoor) divert(s *sighting, job work.Job, unwritable error) error {
	w := d.words()
	why, left := w.Gone, ""
	if unwritable != nil {
		why, left = w.Unwritable, unwritable.Error()
	}
	if job.Outbox == "" && (!job.Stopped || unwritable != nil) {
		about := fmt.Sprintf(why, words.Link(s.path)) + "\n\n" + quote(strings.TrimSpace(note.Inert(job.Text)))
		job.Answer += d.loose(&job, s.Src)
		if err := d.file(&job, path.Join(d.folder(job.Agent), "outbox"), noteName(s.path, "answer"), about, w.AskAgain); err != nil {
			return err
		}
	}
	return d.work.Update(func(j *work.Job) { j.State, j.Left = work.Delivered, left }, job.ID)
}

func quote(text string) string { return "> " + strings.ReplaceAll(text, "\n", "\n> ") }

// tidy closes the placeholders that no answer will replace: their request was
// deleted or copied, or the record of their job went with the home.
func (d *noteDoor) tidy(s *sighting) error {
	if placeReason(s.place) != "" {
		return nil
	}
	for _, stray := range s.Placeholders {
		run, text := vault.NewRun("Close a lost request in "+vault.BareName(s.path)), d.words().Lost
		if job, known := d.work.Job(stray.Job); known {
			asker := d.jobOf(job).Path
			if job.State != work.Delivered && asker != s.path {
				d.due.after(missingAfter, s.path) // its end tells only the asker
			}
			if job.State != work.Delivered || d.vault.Undone(job.Run.ID) {
				continue
			}
			run, text = job.Run, page.Pointer(&job, asker)
		}
		err := d.vault.Edit(run, s.path, func(src []byte) ([]byte, error) {
			return page.Parse(src, d.cfg.SendMark).Pair(s.Jobs).Close(stray.Job, text), nil
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

package inbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/somora/somora/inbox/internal/words"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// The folders in an inbox.
const (
	doneDir   = "done"
	failedDir = "failed"
)

// The dropDoor takes the files and folders in the agents' inboxes.
type dropDoor struct {
	*Inbox
	due      *agenda
	arrivals map[string]*arrival
}

func newDropDoor(b *Inbox) *dropDoor {
	return &dropDoor{Inbox: b, due: newAgenda(), arrivals: map[string]*arrival{}}
}

func standsForDrop(j *work.Job) bool { return j.Sum != "" && j.Note == "" && !j.Retired }

func (d *dropDoor) look(paths []string) {
	d.followRenames(paths)
	jobs := map[string][]work.Job{}
	for _, job := range d.work.Jobs(func(j *work.Job) bool {
		_, due := slices.BinarySearch(paths, j.Path)
		return due && standsForDrop(j)
	}) {
		jobs[job.Path] = append(jobs[job.Path], job)
	}
	for _, p := range paths {
		d.looked(d.due, p, d.take(p, jobs[p]))
	}
}

// take deals with one drop, given the jobs that came from its path.
func (d *dropDoor) take(p string, jobs []work.Job) error {
	d.notices.ignore(p)
	for _, job := range jobs {
		switch job.State {
		case work.Accepted, work.Started:
			// A held one would otherwise be listed as waiting for hours.
			if _, err := os.Lstat(d.vault.Abs(p)); job.HeldUntil != 0 && errors.Is(err, fs.ErrNotExist) {
				d.end(job, work.Accepted, outcome{err: errWithdrawn})
			}
			return nil // its end brings us back
		case work.Ended:
			if err := d.deliver(job); err != nil {
				return err
			}
		}
	}
	if isInstructions(p) {
		return nil
	}
	c, err := d.survey(p)
	if errors.Is(err, fs.ErrNotExist) || err == nil && c.count == 0 {
		delete(d.arrivals, p)
		return d.work.Update(func(j *work.Job) { j.Retired = j.Left != "" }, ids(jobs)...)
	} else if err != nil || d.stopping.Err() != nil {
		return err
	}
	if reason, again := d.arriving(c); reason != "" || again > 0 {
		if reason != "" {
			d.notices.ignore(p, Notice{Path: p, Reason: reason})
		}
		if again > 0 {
			d.due.after(again, p)
		}
		return nil
	}
	sum, _, err := d.sum(c, false)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		if job.Sum == sum && (job.Left != "" || d.vault.Undone(job.Run.ID)) {
			const reason = "its answer was undone: to ask again, change the file, or move it out of the inbox and back"
			d.notices.ignore(p, Notice{Path: p, Reason: reason})
			return d.work.Update(func(j *work.Job) { j.Left = reason }, job.ID)
		}
	}
	// The new job takes the place of those before it, and of their failures.
	if err := d.work.Update(func(j *work.Job) { j.Retired = j.Error != "" || j.Left != "" }, ids(jobs)...); err != nil {
		return err
	}
	return d.ask(p, sum)
}

func (d *dropDoor) ask(p, sum string) error {
	name := d.vault.Classify(p).Agent
	agent, ok := d.team.Resolve(name)
	if !ok {
		d.notices.ignore(p, Notice{Path: p, Reason: d.noAgent(name)})
		return nil
	}
	job := newJob(Job{
		Agent: agent, Session: sessionName(OriginDrop, p), Origin: OriginDrop, Path: p, Untrusted: true,
		Text: "Read what I dropped in your inbox. If it asks a question, answer it. Otherwise sum it up, and say how it relates to my notes.",
	}, fmt.Sprintf("@%s on the dropped file %s", agent, path.Base(p)))
	job.Sum = sum
	if _, err := d.accept(job); err != nil {
		return err
	}
	delete(d.arrivals, p)
	return nil
}

// deliver writes the answer or the error, and then moves the drop. One that
// changed during the turn stays, and is taken again once it is whole.
func (d *dropDoor) deliver(job work.Job) error {
	var sum string
	c, err := d.survey(job.Path)
	if err == nil {
		sum, _, err = d.sum(c, false)
	}
	inbox := path.Dir(job.Path)
	shelf, dir, what := path.Join(inbox, doneDir), path.Join(path.Dir(inbox), "outbox"), "answer"
	if job.Error != "" {
		shelf = path.Join(inbox, failedDir)
		dir, what = shelf, "why it failed"
	}
	rest := job.Path
	if sum == job.Sum && c.unfinished == "" {
		rest = d.freeName(shelf, job.Path)
	}
	if job.Outbox == "" {
		name, about := noteName(rest, what), fmt.Sprintf(d.words().OnFile, words.Link(rest))
		if c.folder { // which has no extension, and which no link can reach
			name, about = noteName(rest+".md", what), fmt.Sprintf(d.words().OnFolder, note.Inert(rest))
		}
		if err := d.file(&job, dir, name, about, fmt.Sprintf(d.words().DropAgain, inbox)); err != nil {
			return err
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err // the answer is out, and the drop follows once it can be read
	}
	if rest != job.Path {
		if err := d.vault.MkdirAll(shelf); err != nil {
			return err
		}
		if err := d.vault.Move(job.Run, job.Path, rest); err != nil {
			return err
		}
	} else if err == nil {
		d.arrivals[job.Path] = &arrival{fitful: c.folder || vault.IsMarkdown(job.Path)}
	}
	return d.work.Update(func(j *work.Job) { j.State, j.Answer = work.Delivered, "" }, job.ID)
}

func ids(jobs []work.Job) []string {
	list := make([]string, len(jobs))
	for i, job := range jobs {
		list[i] = job.ID
	}
	return list
}

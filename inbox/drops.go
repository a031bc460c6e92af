package inbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
)

// MaxDrop is the size in bytes of the largest file that can be dropped.
const MaxDrop = 4 << 20

// The folders in an inbox.
const (
	doneDir   = "done"
	failedDir = "failed"
)

// The dropDoor takes the files in the agents' inboxes.
type dropDoor struct {
	*Inbox
	due      *agenda
	arrivals map[string]*arrival
}

func newDropDoor(b *Inbox) *dropDoor {
	for _, job := range b.work.Jobs(standsForDrop) {
		if job.State != work.Delivered || job.Left != "" {
			b.files.expect(job.Path)
		}
	}
	return &dropDoor{Inbox: b, due: newAgenda(), arrivals: map[string]*arrival{}}
}

func standsForDrop(j *work.Job) bool { return j.Sum != "" && j.Note == "" && !j.Retired }

func (d *dropDoor) agenda() *agenda { return d.due }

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
		d.looked(d, p, d.take(p, jobs[p]))
	}
}

// take deals with one file, given the jobs that came from its path.
func (d *dropDoor) take(p string, jobs []work.Job) error {
	d.notices.ignore(p)
	for _, job := range jobs {
		switch job.State {
		case work.Accepted, work.Started:
			return nil // its end brings us back
		case work.Ended:
			if err := d.deliver(job); err != nil {
				return err
			}
		}
	}
	entry, listed := d.files.get(p)
	if !listed {
		delete(d.arrivals, p)
		return d.work.Update(func(j *work.Job) { j.Retired = j.Left != "" }, ids(jobs)...)
	}
	if strings.EqualFold(path.Base(p), "README.md") {
		return nil
	}
	if entry.Linked {
		d.notices.ignore(p, Notice{Path: p, Reason: "it is a link, which may lead out of the vault: drop a copy of the file"})
		return nil
	}
	if whole, err := d.whole(p); !whole || d.stopping.Err() != nil {
		return err
	}
	file, err := d.read(p)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, job := range jobs {
		if job.Sum == file.sum && (job.Left != "" || d.vault.Undone(job.Run.ID)) {
			const reason = "its answer was undone: to ask again, change the file, or move it out of the inbox and back"
			d.notices.ignore(p, Notice{Path: p, Reason: reason})
			return d.work.Update(func(j *work.Job) { j.Left = reason }, job.ID)
		}
	}
	// The new job takes the place of those before it, and of their failures.
	if err := d.work.Update(func(j *work.Job) { j.Retired = j.Error != "" || j.Left != "" }, ids(jobs)...); err != nil {
		return err
	}
	return d.ask(p, file)
}

func (d *dropDoor) ask(p string, file dropped) error {
	name := d.vault.Classify(p).Agent
	agent, ok := d.team.Resolve(name)
	if !ok {
		d.notices.ignore(p, Notice{Path: p, Reason: d.noAgent(name)})
		return nil
	}
	job := newJob(Job{
		Agent: agent, Session: sessionName(OriginDrop, p), Origin: OriginDrop, Path: p, Untrusted: true,
		Text: "Read the file that I dropped in your inbox. If it asks a question, answer it. Otherwise sum it up, and say how it relates to my notes.",
	}, fmt.Sprintf("@%s on the dropped file %s", agent, path.Base(p)))
	job.Sum = file.sum
	if file.refused != nil {
		job.State, job.Error = work.Ended, file.refused.Error()
	}
	if _, err := d.accept(job); err != nil {
		return err
	}
	delete(d.arrivals, p)
	if job.State == work.Ended {
		return d.deliver(job)
	}
	return nil
}

// dropped is the content of a drop.
type dropped struct {
	sum     string
	text    string
	refused error
}

func (d *dropDoor) read(p string) (dropped, error) {
	f, err := d.vault.Open(p)
	if err != nil {
		return dropped{}, err
	}
	data, err := io.ReadAll(io.LimitReader(f, MaxDrop+1))
	if err := errors.Join(err, f.Close()); err != nil {
		return dropped{}, err
	}
	file := dropped{sum: digest(data)}
	file.text, err = extract.Text(data)
	switch {
	case strings.EqualFold(path.Ext(p), ".pdf"): // which may well begin as text
		file.refused = errors.New("only text and markdown files can be dropped: save this one as .txt or .md")
	case len(data) > MaxDrop:
		file.refused = fmt.Errorf("the file is larger than %d MiB: split it into smaller ones", MaxDrop>>20)
	case err != nil:
		file.refused = err
	}
	return file, nil
}

// attach returns a drop's text. A file that was changed or taken out while it
// waited withdraws its job. It runs on the turn's goroutine.
func (d *dropDoor) attach(job work.Job) (string, error) {
	file, err := d.read(job.Path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && file.sum != job.Sum {
		return "", errWithdrawn
	}
	return file.text, err
}

// deliver writes the answer or the error, and then moves the file. One that
// changed during the turn stays, and is taken again once it is whole.
func (d *dropDoor) deliver(job work.Job) error {
	file, err := d.read(job.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	inbox := path.Dir(job.Path)
	shelf, dir, what := path.Join(inbox, doneDir), path.Join(path.Dir(inbox), "outbox"), "answer"
	if job.Error != "" {
		shelf = path.Join(inbox, failedDir)
		dir, what = shelf, "why it failed"
	}
	rest := job.Path
	if file.sum == job.Sum {
		rest = d.freeName(shelf, job.Path)
	}
	if job.Outbox == "" {
		remedy := "To try again, move the file back into " + inbox + "."
		if err := d.file(&job, dir, noteName(rest, what), "On "+link(rest)+":", remedy); err != nil {
			return err
		}
	}
	if rest != job.Path {
		if err := d.vault.MkdirAll(shelf); err != nil {
			return err
		}
		if err := d.vault.Move(job.Run, job.Path, rest); err != nil {
			return err
		}
	} else if err == nil {
		d.arrivals[job.Path] = &arrival{typed: vault.IsMarkdown(job.Path)}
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

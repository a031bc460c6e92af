package inbox

import (
	"fmt"
	"path"
	"strings"

	"github.com/somora/somora/inbox/internal/words"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault/note"
)

// OriginRoutine is the Origin of the jobs that routines submit.
const OriginRoutine = work.OriginRoutine

// Fresh gives a job an id, and a session of its own that is named after a file.
func Fresh(job Job, file string) Job {
	job.ID, job.Session = newID(), sessionName(job.Origin, file)
	return job
}

// Publish writes the answer or error of an ended job as a note in its agent's
// outbox, once. The note opens with links to the files in about.
func (b *Inbox) Publish(id, name, detail string, about ...string) error {
	job, ok := b.work.Job(id)
	if !ok || !job.Finished() {
		return fmt.Errorf("%w: %s", ErrUnknownJob, id)
	}
	linked := make([]string, len(about))
	for i, p := range about {
		linked[i] = words.Link(p)
	}
	opening := fmt.Sprintf(b.words().From, strings.Join(linked, b.words().On))
	job.Answer = note.Inert(job.Answer)
	if job.Outbox == "" {
		if err := b.file(&job, path.Join(b.folder(job.Agent), "outbox"), noteName(name, detail), opening, ""); err != nil {
			return err
		}
	}
	return b.work.Update(func(j *work.Job) { j.Answer = "" }, id)
}

package inbox

import (
	"cmp"
	"path"
	"time"

	"github.com/somora/somora/inbox/internal/words"
	"github.com/somora/somora/inbox/work"
)

// The values of [Work.State].
const (
	StateQueued    = "queued"
	StateHeld      = "held"
	StateRunning   = "running"
	StateWaiting   = "waiting" // its turn has ended, and work that it handed over goes on
	StateDone      = "done"
	StateFailed    = "failed"
	StateCancelled = "cancelled"
)

// Work is a job and how far it has come.
type Work struct {
	ID      string    `json:"id"`
	State   string    `json:"state"`
	Agent   string    `json:"agent"`
	Session string    `json:"session"`
	Origin  string    `json:"origin"`
	Parent  string    `json:"parent,omitempty"`
	Path    string    `json:"path,omitempty"`
	Title   string    `json:"title"`
	Since   time.Time `json:"since"`
	Error   string    `json:"error,omitempty"`
	Outbox  string    `json:"outbox,omitempty"` // the note that was written with its answer or error
	// HeldUntil and HeldFor say when a held job is tried again, and why it waits.
	HeldUntil time.Time `json:"heldUntil,omitzero"`
	HeldFor   string    `json:"heldFor,omitempty"`

	// Job is all that was asked.
	Job Job `json:"-"`

	cause work.Cause
}

// Why says in a language why the job has failed or is held, if it has or is.
func (w Work) Why(language string) string {
	return words.In(language).Explain(w.cause, cmp.Or(w.HeldFor, w.Error))
}

func (b *Inbox) workOf(record work.Job) Work {
	job := b.jobOf(record)
	w := Work{
		ID: job.ID, State: StateQueued, Agent: job.Agent, Session: job.Session, Origin: job.Origin, Parent: job.Parent,
		Path: job.Path, Title: job.Run.Title, Since: time.UnixMilli(record.Asked), Error: record.Error, Outbox: record.Outbox, Job: job, cause: record.Cause,
	}
	switch {
	case record.Stopped:
		w.State = StateCancelled
	case record.Error != "":
		w.State = StateFailed
	case record.Finished():
		w.State = StateDone
	case record.Dead: // which is put on record once there is work to do
		w.State, w.Error, w.cause = StateFailed, errCutOff.Error(), work.CauseOf(errCutOff)
	case record.Lingering():
		w.State = StateWaiting
	case record.State == work.Started:
		w.State = StateRunning
	case record.HeldUntil != 0:
		w.State, w.HeldUntil, w.HeldFor = StateHeld, time.UnixMilli(record.HeldUntil), record.LastHold().Reason
		w.cause = record.LastHold().Cause
	}
	return w
}

func (b *Inbox) list(match func(*work.Job) bool) []Work {
	var list []Work
	for _, job := range b.work.Jobs(match) {
		list = append(list, b.workOf(job))
	}
	return list
}

// Work lists the open jobs of a session, oldest first. An empty session stands
// for all of the agent's, and an empty agent for all agents.
func (b *Inbox) Work(agent, session string) []Work {
	if name, ok := b.team.Resolve(agent); ok && agent != "" {
		agent = name
	}
	return b.list(func(j *work.Job) bool {
		return !j.Finished() && !j.Dead && (agent == "" || j.Agent == agent) && (session == "" || lane("", j.Session) == lane("", session))
	})
}

// Job finds a job, open or ended.
func (b *Inbox) Job(id string) (Work, bool) {
	job, ok := b.work.Job(id)
	if !ok {
		return Work{}, false
	}
	return b.workOf(job), true
}

// Subscribe has tell called whenever a job is queued, begins, is held or ends.
// The calls come from the goroutine that made the change, and must not block.
func (b *Inbox) Subscribe(tell func(Work)) (cancel func()) {
	b.subscribers.Store(&tell, nil)
	return func() { b.subscribers.Delete(&tell) }
}

// changed tells the subscribers of a job, and has its door look at it again.
func (b *Inbox) changed(id string) {
	job, ok := b.work.Job(id)
	if !ok {
		return
	}
	if job.Finished() || len(job.Holds) > 0 {
		b.tell(job)
	}
	for tell := range b.subscribers.Range {
		(*tell.(*func(Work)))(b.workOf(job))
	}
}

// tell has the door that a job came through look at it again.
func (b *Inbox) tell(job work.Job) {
	switch {
	case job.Note != "":
		b.notes.due.now(b.jobOf(job).Path)
	case job.Sum != "":
		b.drops.due.now(job.Path)
	case job.Row != "":
		b.queues.due.after(time.Second, path.Join(b.folder(job.Agent), queueFile)) // for many ends at once
	}
}

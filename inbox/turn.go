package inbox

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault/note"
)

var (
	errCutOff    = errors.New("somora stopped before the answer was finished")
	errWithdrawn = errors.New("the request was withdrawn before its turn began")
)

type outcome struct {
	answer string
	err    error
}

// lane is the same for all spellings of a session: in any case, by its name, or
// by that of its file, which puts a date and "_" before it.
func lane(job work.Job) string {
	name := strings.TrimSuffix(strings.ToLower(job.Session), ".jsonl")
	if date, rest, ok := strings.Cut(name, "_"); ok && strings.Trim(date, "0123456789") == "-" {
		name = rest
	}
	return job.Agent + "/" + name
}

func (b *Inbox) jobOf(job work.Job) Job {
	if n, ok := b.work.Note(job.Note); ok {
		job.Path = n.Path
	}
	return Job{
		ID: job.ID, Agent: job.Agent, Session: job.Session, Text: job.Text, Origin: job.Origin,
		Parent: job.Parent, Path: job.Path, Untrusted: job.Untrusted, Run: runOf(job),
	}
}

// submit hands the runner a job that no caller waits for.
func (b *Inbox) submit(job work.Job) {
	b.runner.submit(lane(job), task{urgent: job.Origin == OriginNote, run: func() {
		b.turn(b.turns, job, "")
		b.tell(job)
	}})
}

// tell has the door that a job came through look at it again.
func (b *Inbox) tell(job work.Job) {
	switch {
	case job.Note != "":
		b.notes.due.now(b.jobOf(job).Path)
	case job.Sum != "":
		b.drops.due.now(job.Path)
	}
}

// turn runs an accepted job. It leaves the job queued if the inbox stops first.
func (b *Inbox) turn(ctx context.Context, record work.Job, attached string) outcome {
	if !b.available(b.stopping) {
		return outcome{err: errWithdrawn}
	}
	var err error
	switch {
	case record.Note != "":
		attached, err = b.notes.attach(record)
	case record.Sum != "":
		attached, err = b.drops.attach(record)
	}
	if b.stopping.Err() != nil {
		return outcome{err: errWithdrawn}
	}
	if errors.Is(err, errWithdrawn) {
		b.insist(record.ID, func(j *work.Job) { j.State, j.Retired = work.Delivered, true })
		return outcome{err: err}
	}
	if err != nil {
		return b.end(record, outcome{err: err})
	}

	started := false
	recorded := b.insist(record.ID, func(j *work.Job) {
		if started = j.State == work.Accepted; started {
			j.State = work.Started
		}
	})
	if !recorded || !started {
		return outcome{err: errWithdrawn}
	}
	job := b.jobOf(record)
	job.Attached = attached
	return b.end(record, b.answer(ctx, job))
}

func (b *Inbox) answer(ctx context.Context, job Job) (out outcome) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(b.turns, cancel)()
	defer func() {
		// One turn's bug must not cut off all the others.
		if r := recover(); r != nil {
			b.log.Error("inbox: a turn panicked", "job", job.ID, "panic", r, "stack", string(debug.Stack()))
			out = outcome{err: fmt.Errorf("a fault in somora ended the turn (%v): the log has the details", r)}
		}
	}()
	answer, err := b.team.Answer(ctx, job)
	switch {
	case err != nil && b.turns.Err() != nil:
		return outcome{err: errCutOff}
	case err != nil:
		return outcome{err: err}
	case strings.TrimSpace(answer) == "":
		return outcome{err: errors.New("the agent's answer was empty")}
	}
	return outcome{answer: answer}
}

// end records how a job ended. An answer bound for the vault is made inert
// here, once, so that it reads the same whenever it is put back.
func (b *Inbox) end(job work.Job, out outcome) outcome {
	state, answer, failure := work.Delivered, out.answer, ""
	if job.Sum != "" {
		state, answer = work.Ended, note.Inert(answer)
	}
	if out.err != nil {
		failure = shorten(out.err.Error(), 1000)
		b.log.Warn("inbox: the job failed", "job", job.ID, "agent", job.Agent, "error", failure)
	}
	b.insist(job.ID, func(j *work.Job) {
		j.State, j.Answer, j.Error, j.CutOff = state, answer, failure, errors.Is(out.err, errCutOff)
	})
	return out
}

// insist records a change, waiting out a full disk if need be. It gives up, and
// reports false, only when the inbox stops.
func (b *Inbox) insist(id string, change func(*work.Job)) bool {
	for wait := retryAfter; ; wait = min(2*wait, time.Minute) {
		err := b.work.Update(change, id)
		if err == nil {
			return true
		}
		b.log.Error("inbox: the job waits until its record can be written", "job", id, "error", err)
		select {
		case <-time.After(wait):
		case <-b.stopping.Done():
			return false
		}
	}
}

// repair closes the turns that the last process left running. They are not run
// again, because their tools may have acted. It reports false if ctx ends while
// the vault is unavailable.
func (b *Inbox) repair(ctx context.Context) bool {
	if !b.available(ctx) {
		return false
	}
	b.repairOnce.Do(func() {
		for _, job := range b.backlog {
			if job.State == work.Started {
				b.team.Interrupted(b.jobOf(job))
				b.end(job, outcome{err: errCutOff})
			}
		}
	})
	return true
}

package inbox

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/somora/somora/inbox/internal/words"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault/note"
)

var (
	errCutOff    = work.Because(words.CutOff, errors.New("somora stopped before the answer was finished"))
	errWithdrawn = errors.New("the file was changed or taken out before its turn began")
)

func stopped(ctx context.Context) bool { return errors.Is(context.Cause(ctx), ErrStopped) }

// jobOf returns what was asked, with the path that its note has now.
func (b *Inbox) jobOf(record work.Job) Job {
	if n, ok := b.work.Note(record.Note); ok {
		record.Path = n.Path
	}
	return record.Order
}

// turn runs an accepted job. It leaves the job queued if the inbox stops first.
func (b *Inbox) turn(t *task, id string) {
	f := b.flying(id)
	if f == nil || !b.available(b.stopping) {
		return
	}
	record, _ := b.work.Job(id)
	attached, err := record.Attached, error(nil)
	switch {
	case record.Note != "":
		attached, err = b.notes.attach(record)
	case record.Sum != "":
		attached, err = b.drops.attach(&record)
	}
	if b.stopping.Err() != nil {
		return
	}
	if err != nil && b.vault.Check() != nil {
		b.turn(t, id) // which waits for the vault
		return
	} else if err != nil {
		b.end(record, work.Accepted, outcome{err: err})
		return
	}
	started := false
	if !b.insist(id, func(j *work.Job) {
		if started = j.State == work.Accepted; started {
			j.State, j.HeldUntil = work.Started, 0
		}
	}) || !started {
		return
	}
	b.changed(id)

	job, era := b.jobOf(record), b.holds.era()
	job.Attached = attached
	answer, err := b.answer(context.WithValue(f.ctx, taskKey{}, t), job)
	switch until, held := heldUntil(err); {
	case err != nil && stopped(f.ctx):
		err = ErrStopped
	case held:
		b.hold(f, until, err, era)
		return
	case err != nil && b.turns.Err() != nil:
		err = errCutOff
	case err == nil && strings.TrimSpace(answer) == "":
		err = work.Because(words.Empty, errors.New("the agent's answer was empty"))
	case err == nil && b.linger(f, job, answer):
		return
	}
	if err != nil {
		answer = ""
	}
	b.end(record, work.Started, outcome{answer, err})
}

func (b *Inbox) answer(ctx context.Context, job Job) (_ string, err error) {
	defer func() {
		// One turn's bug must not cut off all the others.
		if r := recover(); r != nil {
			b.log.Error("inbox: a turn panicked", "job", job.ID, "panic", r, "stack", string(debug.Stack()))
			err = fmt.Errorf("a fault in somora ended the turn (%v): the log has the details", r)
		}
	}()
	return b.team.Answer(ctx, job)
}

// end records how a job ended, and reports false if it had left the state from.
// An answer bound for the vault is made inert here, once, so that it reads the
// same whenever it is put back.
func (b *Inbox) end(job work.Job, from work.State, out outcome) bool {
	withdrawn := errors.Is(out.err, errWithdrawn)
	state, answer, failure := work.Delivered, out.answer, ""
	if job.Sum != "" && !withdrawn {
		state, answer = work.Ended, note.Inert(answer)
	}
	if out.err != nil {
		failure = note.ShortLine(out.err.Error(), 1000)
	}
	ended, halted := false, withdrawn || errors.Is(out.err, ErrStopped)
	b.insist(job.ID, func(j *work.Job) {
		if ended = j.State == from; ended {
			j.State, j.Answer, j.Error, j.Attached, j.HeldUntil = state, answer, failure, "", 0
			j.Interim, j.Cause = "", work.CauseOf(out.err)
			j.CutOff, j.Stopped, j.Retired = errors.Is(out.err, errCutOff), halted, j.Retired || withdrawn
		}
	})
	if !ended {
		return false
	}
	// A command's log is its terminal, where the asker prints the error.
	if out.err != nil && !halted && b.serves.Load() {
		b.log.Warn("inbox: the job failed", "job", job.ID, "agent", job.Agent, "error", out.err)
	}
	b.notes.asked.Delete(job.ID)
	b.land(job.ID, out)
	b.changed(job.ID)
	return true
}

// insist records a change, waiting out a full disk if need be. It gives up, and
// reports false, only when the inbox stops.
func (b *Inbox) insist(id string, change func(*work.Job)) bool {
	for wait := retryAfter; ; wait = min(2*wait, lastRetry) {
		err := b.work.Update(change, id)
		if err == nil {
			return true
		}
		b.log.Error("inbox: the job waits until its record can be written", "job", id, "error", err)
		select {
		case <-time.After(wait):
		case <-b.stopping.Done():
			return b.work.Update(change, id) == nil
		}
	}
}

// repair closes the turns that the last process left running. They are not run
// again, because their tools may have acted. The vault must be available.
func (b *Inbox) repair() {
	b.repairOnce.Do(func() {
		for _, job := range b.work.Jobs(func(j *work.Job) bool { return j.Dead && !j.Finished() }) {
			b.team.Interrupted(b.jobOf(job))
			b.end(job, work.Started, outcome{err: errCutOff})
		}
	})
}

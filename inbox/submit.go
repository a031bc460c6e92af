package inbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/somora/somora/inbox/work"
)

var (
	// ErrRefused marks the errors of [Inbox.Submit] that are the caller's mistake.
	ErrRefused = errors.New("refused")
	// ErrUnknownJob is the error for an id that is not on record, or no longer.
	ErrUnknownJob = errors.New("there is no such job")
	// ErrStopped ends a job that was stopped, or taken out of the queue.
	ErrStopped = errors.New("it was stopped")
	// ErrClosed ends a wait because somora stops. A job that had not begun stays queued.
	ErrClosed = errors.New("somora stopped before the turn began")

	errLingering = errors.New("somora stopped while the team was at work; it goes on when `somora serve` starts, and `somora trace` then shows the outcome")
)

// Submit records a job, queues it and returns its id. An empty Agent is the
// coordinator, and an empty Session is [MainSession]. Without [Inbox.Run], only
// the jobs submitted to this process run.
func (b *Inbox) Submit(job Job) (id string, err error) {
	f, err := b.admit(job)
	if err != nil {
		return "", err
	}
	return f.id, nil
}

func (b *Inbox) admit(job Job) (*flight, error) {
	if err := cmp.Or(b.suspended(), b.vault.Writable()); err != nil {
		return nil, err
	}
	name := cmp.Or(job.Agent, coordinator)
	var ok bool
	if job.Agent, ok = b.team.Resolve(name); !ok {
		return nil, fmt.Errorf("%w: %s", ErrRefused, b.noAgent(name))
	}
	if err := check(job.Text); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if job.Parent != "" {
		job.Root = job.Parent
		if parent, ok := b.work.Job(job.Parent); ok {
			job.Root, job.Private = cmp.Or(parent.Root, parent.ID), job.Private || parent.Private
			job.Untrusted, job.Background = job.Untrusted || parent.Untrusted, job.Background || parent.Background
		}
	}
	b.repair()
	if job.ID != "" {
		b.naming.Lock()
		defer b.naming.Unlock()
		if _, known := b.work.Job(job.ID); known {
			return b.follow(job.ID)
		}
	}
	return b.accept(newJob(job, "@"+job.Agent+" "+job.Text))
}

// Wait returns a job's answer as the agent gave it, also long after it has
// ended. It waits through holds, and ending ctx leaves the job alone. A turn
// that calls it gives its place back meanwhile.
func (b *Inbox) Wait(ctx context.Context, id string) (string, error) {
	f, err := b.follow(id)
	if err != nil {
		return "", err
	}
	return b.await(ctx, f, nil)
}

// Ask is [Inbox.Submit] and [Inbox.Wait] for a caller that stays for the answer:
// ending ctx cancels the job. If the job is held, Ask returns a [*Held] and
// leaves it queued.
func (b *Inbox) Ask(ctx context.Context, job Job) (string, error) {
	job.Whole = true
	f, err := b.admit(job)
	if err != nil {
		return "", err
	}
	answer, err := b.await(ctx, f, f.held)
	switch {
	case errors.Is(err, ErrClosed):
		b.Cancel(f.id) // the caller is told, and may ask the next owner
	case err != nil && ctx.Err() != nil:
		b.Cancel(f.id)
		if answer, err = b.await(context.WithoutCancel(ctx), f, nil); err != nil {
			err = fmt.Errorf("%w: %w", ErrStopped, ctx.Err())
		}
	}
	return answer, err
}

func (b *Inbox) await(ctx context.Context, f *flight, held <-chan *Held) (string, error) {
	defer Yield(ctx)()
	for stopping := b.stopping.Done(); ; stopping = nil {
		select {
		case <-f.done:
			return f.answer, f.err
		case hold := <-held:
			return "", hold
		case <-ctx.Done():
			return "", ctx.Err()
		case <-b.closed:
			if isClosed(f.done) {
				return f.answer, f.err
			}
			if job, _ := b.work.Job(f.id); job.Lingering() {
				return "", errLingering
			}
			return "", ErrClosed
		case <-stopping: // a turn that runs may yet finish
			if job, _ := b.work.Job(f.id); job.State == work.Accepted {
				return "", ErrClosed
			}
		}
	}
}

// Cancel ends a job and all that it has asked for: those that wait leave the
// queue, and turns are stopped. It reports whether the job was still open.
func (b *Inbox) Cancel(id string) bool {
	if id == "" {
		return false
	}
	f := b.flying(id)
	if f != nil {
		f.cancel(ErrStopped)
	}
	// First, so that none of them takes its turn as this one makes way.
	if b.drop(id); f != nil && !b.Dequeue(id) {
		b.conclude(id, outcome{err: ErrStopped})
	}
	return f != nil
}

// Dequeue takes a job out of the queue, and reports false if it has begun.
func (b *Inbox) Dequeue(id string) bool {
	job, ok := b.work.Job(id)
	return ok && b.end(job, work.Accepted, outcome{err: ErrStopped})
}

// Stop cancels the running turn of a session, and reports whether there was
// one. The jobs that wait behind it stay.
func (b *Inbox) Stop(agent, session string) bool {
	open := b.Work(agent, cmp.Or(session, MainSession))
	for _, state := range []string{StateRunning, StateWaiting} {
		for _, w := range open {
			if w.State == state {
				return b.Cancel(w.ID)
			}
		}
	}
	return false
}

// Exclusive calls do in the session's lane: after the turns that are queued
// there, and before later ones. A turn must not call it for its own session.
func (b *Inbox) Exclusive(ctx context.Context, agent, session string, do func(context.Context) error) error {
	name, ok := b.team.Resolve(cmp.Or(agent, coordinator))
	if !ok {
		return fmt.Errorf("%w: %s", ErrRefused, b.noAgent(agent))
	}
	if err := b.vault.Check(); err != nil {
		return err
	}
	b.repair()
	defer Yield(ctx)()
	mine, done := make(chan *task), make(chan struct{})
	defer close(done)
	b.runner.submit(&task{lane: lane(name, cmp.Or(session, MainSession)), pace: urgent, run: func(t *task) {
		select {
		case mine <- t:
			<-done
		case <-done:
		}
	}})
	select {
	case t := <-mine:
		return do(context.WithValue(ctx, taskKey{}, t))
	case <-ctx.Done():
		return ctx.Err()
	case <-b.stopping.Done():
		return ErrClosed
	}
}

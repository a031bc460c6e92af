package inbox

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/somora/somora/inbox/work"
)

type outcome struct {
	answer string
	err    error
}

// A flight is what the process holds of an open job beside its record.
type flight struct {
	id     string
	ctx    context.Context
	cancel context.CancelCauseFunc
	held   chan *Held // gets the first hold
	done   chan struct{}
	outcome
}

// launch makes the flight of a job, before anyone can find the job on record.
func (b *Inbox) launch(id string) *flight {
	f := &flight{id: id, held: make(chan *Held, 1), done: make(chan struct{})}
	f.ctx, f.cancel = context.WithCancelCause(b.turns)
	b.flights.Store(id, f)
	return f
}

// land ends the flight of a job, after its end is on record.
func (b *Inbox) land(id string, out outcome) {
	b.relaunchOnce.Do(b.relaunch)
	if found, ok := b.flights.LoadAndDelete(id); ok {
		f := found.(*flight)
		f.outcome = out
		close(f.done)
		f.cancel(nil)
	}
}

// relaunch makes the flights of the jobs that the last process left open.
func (b *Inbox) relaunch() {
	for _, job := range b.work.Jobs(func(j *work.Job) bool { return j.LeftOver && !j.Finished() }) {
		b.launch(job.ID)
	}
}

func (b *Inbox) flying(id string) *flight {
	b.relaunchOnce.Do(b.relaunch)
	found, _ := b.flights.Load(id)
	f, _ := found.(*flight)
	return f
}

// follow returns the flight of a job, made from its record if it has ended.
func (b *Inbox) follow(id string) (*flight, error) {
	if f := b.flying(id); f != nil {
		return f, nil
	}
	job, ok := b.work.Job(id)
	if !ok {
		return nil, fmt.Errorf("%w: %s", ErrUnknownJob, id)
	}
	f := &flight{id: id, done: make(chan struct{}), outcome: outcome{answer: job.Answer}}
	if job.Stopped {
		f.err = ErrStopped
	} else if job.Error != "" {
		f.err = errors.New(job.Error)
	}
	close(f.done)
	return f, nil
}

// lane is the same for all spellings of a session: in any case, by its name, or
// by that of its file, which puts a date and "_" before it.
func lane(agent, session string) string {
	name := strings.TrimSuffix(strings.ToLower(session), ".jsonl")
	if date, rest, ok := strings.Cut(name, "_"); ok && strings.Trim(date, "0123456789") == "-" {
		name = rest
	}
	return agent + "/" + name
}

// enqueue hands the runner an accepted job.
func (b *Inbox) enqueue(job work.Job) {
	b.changed(job.ID)
	b.runner.submit(&task{lane: lane(job.Agent, job.Session), pace: b.paceOf(job.Order), run: func(t *task) { b.turn(t, job.ID) }})
}

// paceOf ranks a job. What a patient one hands over is urgent: it stays within
// the limit, and work that has begun ends before more begins.
func (b *Inbox) paceOf(job Job) pace {
	switch {
	case job.Background, job.Origin == OriginDrop, job.Origin == OriginQueue:
		return patient
	case !job.HandedOver():
		return urgent
	case job.Root == "" && job.Brief.Kind == work.Ask: // a task, of which there may be thousands
		return patient
	}
	if root, known := b.work.Job(job.Root); known && root.Root == "" && b.paceOf(root.Order) == patient {
		return urgent
	}
	return handed
}

package inbox

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/somora/somora/inbox/internal/words"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault/note"
)

const (
	// shortestHold keeps a hold that names no time, or a past one, from spinning.
	shortestHold = 5 * time.Second
	// holdCheck is how often held work is compared with the clock, since timers
	// stand still while a laptop sleeps.
	holdCheck = time.Minute
	// keptHolds is how many of a job's holds are recognised in its note.
	keptHolds = 8
)

// Held tells an asker that the job waits, and will go on by itself.
type Held struct {
	ID     string
	Until  time.Time
	Reason error
}

func (h *Held) Error() string {
	return fmt.Sprintf("%v; the request stays in the queue, and `somora serve` answers it in its session after %s", h.Reason, h.Until.Local().Format(words.English.Time))
}

func (h *Held) Unwrap() error { return h.Reason }

// heldUntil reports whether a turn's error asks for another try, and when.
func heldUntil(err error) (time.Time, bool) {
	var hold interface{ HeldUntil() time.Time }
	if !errors.As(err, &hold) {
		return time.Time{}, false
	}
	if soonest := time.Now().Add(shortestHold); hold.HeldUntil().Before(soonest) {
		return soonest, true
	}
	return hold.HeldUntil(), true
}

// holds are the jobs that wait for a time. They are out of their lanes, so that
// a session can go on with another model, or be reset.
type holds struct {
	mu    sync.Mutex
	spans map[string]span
	timer *time.Timer
	// resumes counts the calls of Resume, so that a turn can tell that the
	// settings which held it have changed since it began.
	resumes int
}

// A span is a wait, on the wall clock.
type span struct{ from, until time.Time }

func (h *holds) era() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.resumes
}

// hold puts a started job back in the queue.
func (b *Inbox) hold(f *flight, until time.Time, reason error, era int) {
	recorded := b.insist(f.id, func(j *work.Job) {
		j.State, j.Attended = work.Accepted, false
		markHeld(j, until, reason)
	})
	if !recorded || stopped(f.ctx) && b.Dequeue(f.id) {
		return
	}
	b.tellHeld(f, until, reason)
	b.holds.mu.Lock()
	if b.holds.spans[f.id] = (span{time.Now().Round(0), until.Round(0)}); era != b.holds.resumes {
		b.holds.spans[f.id] = span{}
	}
	b.holds.mu.Unlock()
	b.release(false)
}

func markHeld(j *work.Job, until time.Time, reason error) {
	hold := work.Hold{Until: until.Local().Format(words.In(j.Language).Time), Reason: note.ShortLine(reason.Error(), 500), Cause: work.CauseOf(reason)}
	j.HeldUntil, j.Holds = until.UnixMilli(), append(slices.Clone(j.Holds[max(0, len(j.Holds)+1-keptHolds):]), hold)
}

func (b *Inbox) tellHeld(f *flight, until time.Time, reason error) {
	b.changed(f.id)
	select {
	case f.held <- &Held{ID: f.id, Until: until, Reason: reason}:
	default:
	}
}

// HeldUp tells the asker of a lingering job that it waits for one that is held.
// With the zero job, it takes that back.
func (b *Inbox) HeldUp(id string, by work.Job) error {
	f := b.flying(id)
	if job, _ := b.work.Job(id); f == nil || !job.Lingering() || job.HeldUntil == by.HeldUntil {
		return nil
	}
	if by.HeldUntil == 0 {
		defer b.changed(id)
		return b.work.Update(func(j *work.Job) { j.HeldUntil = 0 }, id)
	}
	until, reason := time.UnixMilli(by.HeldUntil), fmt.Errorf("%s cannot go on, because %s", by.Agent, by.LastHold().Reason)
	err := b.work.Update(func(j *work.Job) {
		if j.Lingering() {
			markHeld(j, until, reason)
		}
	}, id)
	if err == nil {
		b.tellHeld(f, until, reason)
	}
	return err
}

// Resume tries all held work again now. Call it when the settings have changed.
func (b *Inbox) Resume() { b.release(true) }

// release queues the held jobs that are due, oldest first, and sets the timer
// for the others.
func (b *Inbox) release(all bool) {
	h := &b.holds
	h.mu.Lock()
	if all {
		h.resumes++
	}
	var due []string
	wait := holdCheck
	for id, held := range h.spans {
		setBack := time.Until(held.from) > holdCheck // so that its time means nothing
		if left := time.Until(held.until); all || left <= 0 || setBack || b.flying(id) == nil {
			due = append(due, id)
			delete(h.spans, id)
		} else {
			wait = min(wait, left)
		}
	}
	if h.timer != nil {
		h.timer.Stop()
	}
	if len(h.spans) > 0 && b.stopping.Err() == nil {
		h.timer = time.AfterFunc(wait, func() { b.release(false) })
	}
	h.mu.Unlock()
	if slices.Sort(due); len(due) == 0 {
		return
	}
	for _, job := range b.work.Jobs(func(j *work.Job) bool {
		_, found := slices.BinarySearch(due, j.ID)
		return found && j.State == work.Accepted
	}) {
		b.enqueue(job)
	}
}

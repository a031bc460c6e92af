package inbox

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/somora/somora/inbox/work"
)

const (
	// keptTraces is how many answered jobs leave a trace, for a successor that
	// their answers have not reached.
	keptTraces = 40
	// inheritFor bounds how long a predecessor's traces count. Later, the same
	// file again is the user's doing.
	inheritFor = time.Hour

	inheritedError = "another somora has already begun this, before this one took over"
)

// A handover is what the inbox knows of other homes that serve the vault.
type handover struct {
	mu        sync.Mutex
	refusal   error
	inherited map[string]time.Time // when each trace was learned; zero once used
}

// Suspend has [Inbox.Submit] and [Inbox.Ask] refuse every job with reason.
func (b *Inbox) Suspend(reason error) {
	b.handover.mu.Lock()
	defer b.handover.mu.Unlock()
	b.handover.refusal = reason
}

func (b *Inbox) suspended() error {
	b.handover.mu.Lock()
	defer b.handover.mu.Unlock()
	return b.handover.refusal
}

// trace names a request or drop in a way that another machine can repeat, and
// that tells nothing of it. An exact one also names the bytes of the note.
func trace(job Job, record work.Job, exact bool) string {
	if !exact && record.Key != "" {
		record.Sum = ""
	}
	return digest(fmt.Append(nil, strings.ToLower(job.Path), "\n", record.Key, "\n", record.Sum))[:10]
}

// Traces stands for the requests and drops that have run here but may still
// look new elsewhere: those under way or undone, and the latest answered ones.
func (b *Inbox) Traces() (traces []string) {
	answered := 0
	for _, job := range b.work.Latest(func(j *work.Job) bool {
		if j.Sum == "" || j.Retired || j.State == work.Accepted {
			return false
		} else if j.State != work.Delivered || j.Left != "" {
			return true
		}
		answered++
		return answered <= keptTraces
	}) {
		if job.State != work.Delivered || job.Left != "" || b.vault.Undone(job.Run.ID) {
			traces = append(traces, trace(b.jobOf(job), job, false))
		} else if job.Error == "" {
			traces = append(traces, trace(b.jobOf(job), job, true))
		}
	}
	slices.Sort(traces)
	return slices.Compact(traces)
}

// Inherit takes another home's [Inbox.Traces]. What they stand for is closed
// with an error, once, so that it runs only if the user sends it again.
func (b *Inbox) Inherit(traces []string) {
	h := &b.handover
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.inherited == nil {
		h.inherited = map[string]time.Time{}
	}
	for _, t := range traces {
		if _, known := h.inherited[t]; !known {
			h.inherited[t] = time.Now()
		}
	}
}

// ranElsewhere reports whether a new job has a trace, and uses it up.
func (b *Inbox) ranElsewhere(job work.Job) (ran bool) {
	h := &b.handover
	h.mu.Lock()
	defer h.mu.Unlock()
	if job.Sum == "" || job.State != work.Accepted {
		return false
	}
	for _, t := range []string{trace(job.Order, job, true), trace(job.Order, job, false)} {
		if time.Since(h.inherited[t]) < inheritFor {
			h.inherited[t], ran = time.Time{}, true
		}
	}
	return ran
}

// Abandon forgets the open requests and drops that have no answer, because
// another home has served the vault since they were accepted. Any that is still
// in the vault when this one serves is taken afresh. Call it before [Inbox.Run].
func (b *Inbox) Abandon() error {
	open := ids(b.work.Jobs(func(j *work.Job) bool {
		return j.LeftOver && j.State != work.Delivered && j.Sum != "" && j.Answer == ""
	}))
	for _, id := range open {
		b.land(id, outcome{err: ErrStopped})
	}
	return b.work.Update(func(j *work.Job) {
		j.State, j.Error, j.Stopped, j.Retired = work.Delivered, "another somora took over", true, true
	}, open...)
}

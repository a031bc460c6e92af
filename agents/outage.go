package agents

import (
	"time"

	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
)

// No event says that a disk can be written again, so a turn tries at intervals
// that grow from the first to the last.
const firstRetry, lastRetry = 250 * time.Millisecond, 15 * time.Second

// waitsOut reports whether an error is that of a disk which is full, read-only or
// away, and the turn should wait for it.
func (u *turn) waitsOut(err error) bool {
	return vault.Halts(err) && u.cut != nil && !inbox.OnTheLine(u.Job)
}

// insist repeats a write until the disk takes it, or the turn is cut off.
func (u *turn) insist(write func() error) error {
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		err := write()
		if !u.waitsOut(err) {
			return err
		}
		if wait == firstRetry {
			u.log.Warn("a turn waits for the disk", "session", u.Session.Path, "cause", err)
		}
		select {
		case <-time.After(wait):
		case <-u.cut:
			return err
		}
	}
}

// postpone has the job of a turn that has not begun go back in the queue, if it
// is the disk that has failed.
func (u *turn) postpone(err error) error {
	if u.waitsOut(err) {
		return &gate.Hold{Until: time.Now().Add(lastRetry), Reason: err.Error()}
	}
	return err
}

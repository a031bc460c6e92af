package team

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault/note"
)

// retryAfter is when a tree is looked at again whose record could not be written.
const retryAfter = 5 * time.Second

// Run pays what the trees owe until ctx is done: wakes, follow-ups, whole answers
// and traces. It holds a timer only during a wake's grace.
func (c *Crew) Run(ctx context.Context) error {
	if c.serving {
		c.adopt()
	}
	due := map[string]time.Time{}
	for ctx.Err() == nil {
		roots, changed := c.news.take()
		for root, at := range due {
			if !at.After(time.Now()) {
				roots[root] = true
			}
		}
		for root := range roots {
			next, err := c.keep(root)
			if err != nil && ctx.Err() == nil {
				c.log.Warn("team: will try again", "tree", root, "error", err)
				next = time.Now().Add(retryAfter)
			}
			if due[root] = next; next.IsZero() {
				delete(due, root)
			}
		}
		var timer <-chan time.Time
		if len(due) > 0 {
			timer = time.After(time.Until(slices.MinFunc(slices.Collect(maps.Values(due)), time.Time.Compare)))
		}
		select {
		case <-changed:
		case <-timer:
		case <-ctx.Done():
		}
	}
	return nil
}

// adopt takes up the trees that earlier processes have left open.
func (c *Crew) adopt() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, job := range c.inbox.Records(func(j *work.Job) bool { return j.Brief != nil && j.Root != "" }) {
		if root, known := c.inbox.Record(job.Root); known && !root.Closed {
			c.kept[root.ID] = true
			c.news.post(root.ID)
		}
	}
}

// keep does all that a tree is due, and returns when it will be due more.
func (c *Crew) keep(root string) (next time.Time, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.kept[root] {
		return next, nil
	}
	t := c.tree(root)
	for _, job := range t.jobs {
		at, failed := c.pay(t, job)
		if err = errors.Join(err, failed); !at.IsZero() && (next.IsZero() || at.Before(next)) {
			next = at
		}
	}
	if !t.settled(t.root) {
		return next, errors.Join(err, c.inbox.HeldUp(root, t.obstacle()))
	}
	if t.root.Lingering() {
		answer := c.whole(t)
		if err := c.writeTrace(t.concluded()); err != nil {
			c.log.Warn("team: cannot write a trace", "tree", root, "error", err)
		} else {
			answer += "\n\n*" + c.team.Say(c.traceLink(t.root)) + "*"
		}
		c.inbox.Conclude(root, answer)
	} else if err := c.writeTrace(t); err != nil {
		c.log.Warn("team: cannot write a trace", "tree", root, "error", err)
	}
	if err := c.inbox.Amend(func(j *work.Job) { j.Closed = j.Finished() }, root); err != nil {
		return next, err
	}
	delete(c.kept, root)
	return time.Time{}, nil
}

// obstacle returns the held job that is due first, if nothing else in the tree can go on.
func (t tree) obstacle() (first work.Job) {
	for _, job := range t.jobs {
		switch {
		case t.owesWake(job) || job.HandedOver() && t.settled(job) && t.owesFollowUp(job):
			return work.Job{}
		case job.Finished() || job.Lingering():
		case job.HeldUntil == 0:
			return work.Job{}
		case first.ID == "" || job.HeldUntil < first.HeldUntil:
			first = job
		}
	}
	return first
}

// pay queues the word that a job's asker is owed, or returns when to.
func (c *Crew) pay(t tree, job work.Job) (at time.Time, err error) {
	var word inbox.Job
	ended := job.TS
	switch {
	case t.owesWake(job):
		word = t.wake(job)
	case job.HandedOver() && t.settled(job) && t.owesFollowUp(job):
		word = t.followUp(job)
		later, _ := t.line(job)
		ended = later[len(later)-1].TS
	default:
		return at, nil
	}
	// The asker's running turn may yet fetch the result, and a wake could not begin
	// before its end. The grace gives a later turn that chance, where one may come.
	for _, turn := range c.turns {
		if turn.owner.ID == t.owner(t.byID[job.Parent]).ID {
			return at, nil
		}
	}
	if _, _, grace := c.team.Waits(); !t.owner(t.byID[job.Parent]).Lingering() {
		if at = time.UnixMilli(ended).Add(grace); at.After(time.Now()) && time.Until(at) <= grace {
			return at, nil
		}
	}
	if _, err = c.inbox.Submit(word); errors.Is(err, inbox.ErrRefused) { // its asker is no more
		defer c.news.post(t.root.ID)
		return time.Time{}, c.inbox.Amend(func(j *work.Job) { j.Dropped = true }, job.ID)
	}
	if now, _ := c.inbox.Record(job.ID); err == nil && now.Dropped {
		err = c.drop(word.ID)
	}
	return time.Time{}, err
}

// PendingWakes returns the work that has ended and is yet to wake a session.
func (c *Crew) PendingWakes(agent, session string) (ids []string) {
	for _, job := range c.inbox.Records(func(j *work.Job) bool {
		return wanted(*j) && j.Finished() && !j.Told && j.Brief.From == agent && j.Brief.FromSession == session
	}) {
		if _, queued := c.inbox.Record(wakeID(job.ID)); !queued {
			ids = append(ids, job.ID)
		}
	}
	return ids
}

// lingers reports whether a request's answer must wait for its tree. One that is
// attended does not, because its asker sees the later turns.
func (c *Crew) lingers(job inbox.Job) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return job.Parent == "" && c.kept[job.ID] && takesOne(job) && c.tree(job.ID).grown()
}

func takesOne(job inbox.Job) bool { return job.Whole || !job.Attended }

// concluded returns the tree as it is once its root has its whole answer.
func (t tree) concluded() tree {
	t.root.State, t.root.Answer, t.root.Interim = work.Ended, t.root.Interim, ""
	return t
}

// whole returns all that a lingering request's line has said.
func (c *Crew) whole(t tree) string {
	more := t.afterword(t.root)
	answer := strings.Join(append([]string{t.root.Interim}, more.texts...), "\n\n")
	if why := t.exhausted(); why != "" && !strings.Contains(answer, c.team.Say(why)) {
		answer += "\n\n*" + c.team.Say(stoppedEarly(why)) + "*"
	}
	if more.private && !strings.Contains(answer, note.PrivateMark) {
		answer += "\n\n*" + note.PrivateMark + "*"
	}
	return answer
}

// exhausted returns the reason, if the budget has stopped any of the tree's work.
func (t tree) exhausted() string {
	for _, job := range t.jobs {
		if job.Report.Forced == budgetCode {
			return job.Report.Why
		}
	}
	return ""
}

func stoppedEarly(why string) string { return fmt.Sprintf("Stopped early: %s.", why) }

// sign completes an answer that goes to the user: with the findings, if the budget
// has left it none of its own, and in a chat with the reason and the trace.
func (c *Crew) sign(t tree, s *agents.Scene, out *agents.Outcome) {
	why := t.exhausted()
	if out.Err != nil && s.Report.Forced == budgetCode && !errors.Is(out.Err, inbox.ErrStopped) {
		var found words
		if t.findings(t.root, &found); len(found.texts) > 0 {
			out.Text, out.Err = found.String(), nil
			s.Turn.Mark(found.private, found.untrusted)
		}
	}
	if why != "" && !slices.Contains(out.Remarks, stoppedEarly(why)) && (s.Job.ID == t.root.ID || !t.root.Lingering()) {
		out.Remarks = append(out.Remarks, stoppedEarly(why))
	}
	if out.Err == nil && t.grown() && !t.root.Lingering() && (s.Job.ID != t.root.ID || !takesOne(s.Job)) {
		if err := c.writeTrace(t); err == nil {
			out.Remarks = append(out.Remarks, c.traceLink(t.root))
		}
	}
}

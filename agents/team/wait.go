package team

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/somora/somora/agents/internal/offer"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/work"
)

// A wait is one session's turn that cannot go on until a job in another has ended.
type wait struct{ from, to, job string }

func lane(agent, name string) string { return agent + "/" + strings.ToLower(session.Slug(name)) }

// circle returns an error if from must not wait for to, which waits for it.
func (c *Crew) circle(from, to string) error {
	seen := map[string]bool{}
	var path func(at string) []string
	path = func(at string) []string {
		if at == from {
			return []string{at}
		}
		if seen[at] {
			return nil
		}
		seen[at] = true
		for w := range c.waits {
			if job, _ := c.inbox.Record(w.job); w.from != at || job.Finished() {
				continue
			}
			if rest := path(w.to); rest != nil {
				return append([]string{at}, rest...)
			}
		}
		return nil
	}
	if found := path(to); found != nil {
		return fmt.Errorf("%w: waiting would close a circle (%s → %s), and all in it would hang; finish your turn, which answers whoever asked you", ErrRefused, from, strings.Join(found, " → "))
	}
	return nil
}

// own returns a job that a turn may look at: one that its agent handed over. A
// sub-agent, which may share that name, sees only its own session's. A nil turn
// is the user.
func (c *Crew) own(u *tool.Turn, id string) (work.Job, error) {
	job, _ := c.inbox.Record(strings.TrimSpace(id))
	if job.HandedOver() && (u == nil || job.Brief.From == u.Agent && (job.Brief.FromSession == u.Session || !strings.HasPrefix(u.Session, offer.SubPrefix))) {
		return job, nil
	}
	return work.Job{}, fmt.Errorf("%w among those that you have handed over: %.70q", inbox.ErrUnknownJob, id)
}

// Await returns what has become of work that a turn's agent has handed over,
// after waiting up to patience for its end. A result that is returned wakes
// nobody. A nil turn is the user, who takes nothing away from the asker.
func (c *Crew) Await(ctx context.Context, u *tool.Turn, id string, patience time.Duration) (Result, error) {
	job, err := c.own(u, id)
	if err != nil {
		return Result{}, err
	}
	if patience > 0 && !job.Finished() {
		if err := c.wait(ctx, u, patience, job); err != nil {
			return Result{}, err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	tree := c.tree(rootOf(job.Order))
	job = tree.byID[job.ID]
	result := tree.result(job)
	if u != nil && !u.Local {
		result = result.public()
	}
	if u != nil && job.Finished() && u.Session == job.Brief.FromSession {
		err = c.told(tree, job, u.Job)
	}
	return result, err
}

// wait returns when one of some jobs has ended or is held, or patience runs out.
func (c *Crew) wait(ctx context.Context, u *tool.Turn, patience time.Duration, jobs ...work.Job) error {
	for _, job := range jobs {
		leave, err := c.enter(u, job)
		if err != nil {
			return err
		}
		defer leave()
	}
	defer inbox.Yield(ctx)()
	for late := time.After(patience); ; {
		changed := c.news.changed()
		for _, job := range jobs {
			// Work that a cap holds back may take until tomorrow.
			if job, _ = c.inbox.Record(job.ID); job.Finished() || job.HeldUntil != 0 {
				return nil
			}
		}
		select {
		case <-changed:
		case <-late:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// enter notes that a turn waits for a job, unless that would close a circle.
func (c *Crew) enter(u *tool.Turn, job work.Job) (leave func(), err error) {
	if u == nil {
		return func() {}, nil
	}
	w := &wait{lane(u.Agent, u.Session), lane(job.Agent, job.Session), job.ID}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.circle(w.from, w.to); err != nil {
		return nil, err
	}
	c.waits[w] = true
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waits, w)
	}, nil
}

// patience turns a caller's timeout, if it has named one, into a wait.
func (c *Crew) patience(ms int) time.Duration {
	usual, longest, _ := c.team.Waits()
	return cmp.Or(time.Duration(min(max(0, int64(ms)), longest.Milliseconds()))*time.Millisecond, usual)
}

// told notes that a turn has read a result, and takes back the word of it that
// is still queued. If a third party waits for what the asker makes of the result,
// only a turn of the asker's line can do that.
func (c *Crew) told(t tree, job work.Job, reader string) error {
	if asker := t.owner(t.byID[job.Parent]); t.forwards(asker) && t.owner(t.byID[reader]).ID != asker.ID {
		return nil
	}
	whole := t.settled(job) && t.has(job.Parent) && len(t.children[job.ID]) > 0
	// If a crash loses this, it has cut the reader off, and a wake is due after all.
	c.inbox.Stage(func(j *work.Job) { j.Told, j.Closed = true, j.Closed || whole }, job.ID)
	defer c.news.post(t.root.ID)
	for _, id := range []string{wakeID(job.ID), followUpID(job.ID)} {
		if word := t.byID[id]; word.State == work.Accepted {
			if err := c.drop(id); err != nil {
				return err
			}
		}
	}
	return nil
}

// Cancel stops work and all that it has started, and reports whether any of it
// was still open. If a turn cancels its own work, nobody is woken; if the user
// does, which is a nil turn, the asker is told.
func (c *Crew) Cancel(u *tool.Turn, id string) (open bool, err error) {
	job, err := c.own(u, id)
	if err != nil {
		return false, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	tree := c.tree(rootOf(job.Order))
	defer c.news.post(tree.root.ID)
	if open = !tree.settled(tree.byID[job.ID]) || !job.Finished(); u == nil {
		c.inbox.Cancel(job.ID)
		return open, nil
	}
	return open, c.drop(job.ID)
}

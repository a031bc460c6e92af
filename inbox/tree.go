package inbox

import "github.com/somora/somora/inbox/work"

// Record returns all that is known of a job.
func (b *Inbox) Record(id string) (work.Job, bool) { return b.work.Job(id) }

// Records returns the jobs that match, oldest first.
func (b *Inbox) Records(match func(*work.Job) bool) []work.Job { return b.work.Jobs(match) }

// Amend records a change to the fields of jobs that concern their tree. change
// must replace a slice, not write to it.
func (b *Inbox) Amend(change func(*work.Job), ids ...string) error {
	return b.work.Update(change, ids...)
}

// Stage is [Inbox.Amend] for a change that need only be on disk before the next.
func (b *Inbox) Stage(change func(*work.Job), id string) { b.work.Stage(change, id) }

// Linger names the jobs that stay open when their turn has answered, because
// work that it handed over belongs to the answer. Such a job frees its session,
// outlasts a restart, and ends by [Inbox.Conclude] or [Inbox.Cancel]. Call it
// before any job runs.
func (b *Inbox) Linger(lingers func(Job) bool) { b.lingers = lingers }

// Conclude gives a lingering job its whole answer, which its door then delivers.
func (b *Inbox) Conclude(id, answer string) { b.conclude(id, outcome{answer: answer}) }

func (b *Inbox) conclude(id string, out outcome) {
	if job, _ := b.work.Job(id); job.Lingering() {
		b.end(job, work.Started, out)
	}
}

// linger keeps a turn's answer back, if its job is one that lingers.
func (b *Inbox) linger(f *flight, job Job, answer string) bool {
	if b.lingers == nil || !b.lingers(job) {
		return false
	}
	b.insist(f.id, func(j *work.Job) { j.Interim = answer })
	if stopped(f.ctx) {
		b.conclude(f.id, outcome{err: ErrStopped})
	} else {
		b.changed(f.id)
	}
	return true
}

// drop cancels what a job has asked for, so that nobody is told of its end.
func (b *Inbox) drop(parent string) {
	children := func() (ids []string) {
		for _, child := range b.work.Jobs(func(j *work.Job) bool { return j.Parent == parent }) {
			ids = append(ids, child.ID)
		}
		return ids
	}
	// Whoever queues word of a child looks at this mark afterwards, so the word
	// is either in the second list or taken back by its sender.
	if err := b.work.Update(func(j *work.Job) { j.Dropped = true }, children()...); err != nil {
		b.log.Warn("inbox: cancelled work may still wake its asker", "job", parent, "error", err)
	}
	for _, id := range children() {
		b.Cancel(id)
	}
}

package team

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/work"
)

// A tree is the record of a request and all that descends from it, as it was
// at one moment.
type tree struct {
	root     work.Job
	jobs     []work.Job // oldest first
	byID     map[string]work.Job
	children map[string][]work.Job
}

func rootOf(job inbox.Job) string { return cmp.Or(job.Root, job.ID) }

func wakeID(id string) string     { return id + "-wake" }
func followUpID(id string) string { return id + "-more" }

func (c *Crew) tree(root string) tree {
	t := tree{byID: map[string]work.Job{}, children: map[string][]work.Job{}}
	t.jobs = c.inbox.Records(func(j *work.Job) bool { return j.ID == root || j.Root == root })
	for _, job := range t.jobs {
		t.byID[job.ID], t.children[job.Parent] = job, append(t.children[job.Parent], job)
	}
	t.root = t.byID[root]
	return t
}

func (t tree) has(id string) bool { return t.byID[id].ID != "" }

// grown reports whether any turn has handed work over.
func (t tree) grown() bool {
	return slices.ContainsFunc(t.jobs, func(j work.Job) bool { return j.Parent != "" && j.HandedOver() })
}

// owner returns the job whose line a turn belongs to.
func (t tree) owner(job work.Job) work.Job {
	for !job.HandedOver() && t.has(job.Parent) {
		job = t.byID[job.Parent]
	}
	return job
}

// attendant returns the nearest job above one whose asker answers questions.
func (t tree) attendant(job work.Job) *inbox.Job {
	for job.Brief != nil && t.has(job.Parent) {
		if job = t.byID[job.Parent]; job.Attended {
			return &job.Order
		}
	}
	return nil
}

// line returns the later turns of a job's line, and the work that the job and
// they have handed over, each oldest first.
func (t tree) line(owner work.Job) (later, handed []work.Job) {
	for _, job := range t.jobs {
		switch {
		case !t.has(job.Parent) || t.owner(t.byID[job.Parent]).ID != owner.ID:
		case job.HandedOver():
			handed = append(handed, job)
		default:
			later = append(later, job)
		}
	}
	return later, handed
}

// settled reports whether a job's line has ended, and nothing is owed to it.
func (t tree) settled(job work.Job) bool {
	if !job.Finished() && !job.Lingering() {
		return false
	}
	return !slices.ContainsFunc(t.children[job.ID], func(child work.Job) bool {
		return !t.settled(child) || child.HandedOver() && (t.owesWake(child) || t.owesFollowUp(child))
	})
}

// wanted reports whether anyone is to hear of a job that was handed over.
func wanted(job work.Job) bool {
	return job.HandedOver() && job.Parent != "" && !job.Dropped && !job.Brief.Quiet
}

func (t tree) owesWake(job work.Job) bool {
	return wanted(job) && job.Finished() && !job.Told && !t.has(wakeID(job.ID))
}

// owesFollowUp reports whether the asker of a settled job has yet to hear what
// its line said after the job's own answer.
func (t tree) owesFollowUp(job work.Job) bool {
	if !wanted(job) || job.Error != "" || job.Closed || t.has(followUpID(job.ID)) {
		return false
	}
	later, handed := t.line(job)
	stopped := slices.ContainsFunc(later, func(j work.Job) bool { return j.Stopped && !j.Dropped })
	reported := slices.ContainsFunc(handed, func(j work.Job) bool {
		return j.Brief.Kind == work.Ask && j.Parent != job.ID && j.Agent == job.Brief.From && j.Session == job.Brief.FromSession
	})
	return !stopped && !reported && len(t.afterword(job).texts) > 0
}

// forwards reports whether what a job's line says later goes to its asker, who
// does not see its session.
func (t tree) forwards(job work.Job) bool { return wanted(job) || job.Lingering() }

// words are texts, with the marks of the turns that wrote them.
type words struct {
	texts              []string
	private, untrusted bool
}

func (w *words) add(text string, from work.Job) {
	w.texts = append(w.texts, text)
	w.private = w.private || from.Private || from.Report.Private
	w.untrusted = w.untrusted || from.Untrusted || from.Report.Untrusted
}

func (w words) String() string { return strings.Join(w.texts, "\n\n") }

// afterword returns what a job's line has said since its own turn. If a turn
// that should have reported some work has failed, the work speaks for itself.
func (t tree) afterword(job work.Job) (said words) {
	later, _ := t.line(job)
	failed := false
	for _, turn := range later {
		if turn.Answer != "" {
			said.add(turn.Answer, turn)
		} else if turn.Error != "" && !turn.Stopped {
			failed = true
			said.add(fmt.Sprintf("The work has ended, but the turn in which %s was to report it failed: %s.", job.Agent, strings.TrimSuffix(turn.Error, ".")), turn)
		}
	}
	if failed {
		t.findings(job, &said)
	}
	return said
}

// findings adds the answers to the work that a job's line has handed over.
func (t tree) findings(job work.Job, to *words) {
	_, handed := t.line(job)
	for _, child := range handed {
		if child.Answer != "" {
			to.add(fmt.Sprintf("**%s** said:\n\n%s", child.Agent, child.Answer), child)
		}
		more := t.afterword(child)
		if len(more.texts) > 0 {
			to.texts = append(to.texts, fmt.Sprintf("**%s** added:\n\n%s", child.Agent, more))
			to.private, to.untrusted = to.private || more.private, to.untrusted || more.untrusted
		}
	}
}

package page

import (
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/inbox/work"
)

// forgetAfter is how long the words of a deleted request still stand for it.
const forgetAfter = time.Minute

// Pair matches lines with the note's jobs: by their callouts where it can, and
// else by their words. Line numbers play no part, since the user types above a
// request as well as below it.
func (p *Page) Pair(jobs []work.Job) *Page {
	if p.Jobs, p.byJob = jobs, map[string]*Line{}; len(p.Lines) == 0 {
		return p
	}
	for _, l := range p.Lines {
		l.Job = nil
	}
	p.byCallout()

	groups := map[string]*equals{}
	for _, l := range p.Lines {
		if l.Job == nil && l.Ignored == "" {
			if groups[l.Key] == nil {
				groups[l.Key] = &equals{}
			}
			groups[l.Key].lines = append(groups[l.Key].lines, l)
		}
	}
	for i := range jobs {
		job := &jobs[i]
		forgotten := job.Retired || job.State == work.Delivered && job.Gone != 0 && work.Age(job.Gone) >= forgetAfter
		if g := groups[job.Key]; g != nil && !forgotten {
			if g.twins = max(g.twins, job.Twins); p.byJob[job.ID] == nil {
				g.jobs = append(g.jobs, job)
			}
		}
	}
	for _, g := range groups {
		p.byWords(g)
	}
	return p
}

func (p *Page) join(l *Line, job *work.Job) { l.Job, p.byJob[job.ID] = job, l }

// byCallout pairs the lines whose callout has a job's tag, or is its answer. A
// tag holds also under edited words, unless those are sent anew.
func (p *Page) byCallout() {
	signs := map[string][]*work.Job{} // newest first
	for i := range slices.Backward(p.Jobs) {
		if job := &p.Jobs[i]; !job.Retired {
			if signs[job.ID] = []*work.Job{job}; job.Finished() {
				answer := job.Key + gistOf(job, body(job))
				signs[answer] = append(signs[answer], job)
			}
		}
	}
	tags := func(l *Line) []string { return strings.Split(l.callout, "%%") }
	answer := func(l *Line) []string { return []string{l.Key + l.gist} } // which two jobs may share
	for _, signsOf := range []func(*Line) []string{tags, answer} {
		for _, marked := range []bool{false, true} {
			for _, l := range slices.Backward(p.Lines) {
				if l.Job == nil && l.Marked() == marked && l.Answered() {
					p.bySign(l, signsOf(l), signs)
				}
			}
		}
	}
}

func (p *Page) bySign(l *Line, signs []string, jobs map[string][]*work.Job) {
	for _, sign := range signs {
		for _, job := range jobs[sign] {
			if p.byJob[job.ID] == nil && (!l.Marked() || job.Key == l.Key) {
				p.join(l, job)
				return
			}
		}
	}
}

// equals are the lines and jobs with the same words that no callout has paired.
type equals struct {
	lines []*Line     // from the top
	jobs  []*work.Job // oldest first
	twins int         // how many unsent lines had the words when a job was asked
}

// byWords deals out the newest jobs to the lowest lines.
func (p *Page) byWords(g *equals) {
	deal := func(most int, fits func(*Line, *work.Job) bool) {
		for _, l := range slices.Backward(g.lines) {
			for i := len(g.jobs) - 1; i >= 0 && l.Job == nil && most > 0; i-- {
				if fits(l, g.jobs[i]) {
					p.join(l, g.jobs[i])
					g.jobs, most = slices.Delete(g.jobs, i, i+1), most-1
				}
			}
		}
	}
	oldestFirst := slices.Clone(g.jobs)
	unmarked := len(slices.DeleteFunc(slices.Clone(g.lines), (*Line).Marked))

	// The user has edited or deleted the answer. Twins never had one: if they took
	// a job, a stale buffer's mark would look like a new request.
	deal(unmarked-g.twins, func(l *Line, job *work.Job) bool { return !l.Marked() && job.State == work.Delivered })
	// The mark is still there, or has come back.
	deal(len(g.lines), func(l *Line, _ *work.Job) bool { return l.Marked() })
	// The user has taken the mark off before the answer came.
	deal(len(g.lines), func(l *Line, job *work.Job) bool { return !l.Answered() && job.State != work.Delivered })

	// Old answers go back in the order in which they were asked.
	lines := slices.DeleteFunc(g.lines, func(l *Line) bool { return l.Job == nil || l.Job.State != work.Delivered })
	for i, job := range slices.DeleteFunc(oldestFirst, func(job *work.Job) bool { return p.byJob[job.ID] == nil || job.State != work.Delivered }) {
		p.join(lines[i], job)
	}
}

// Twins counts the lines with a request's words that have neither mark nor job.
func (p *Page) Twins(key string) (n int) {
	for _, l := range p.Lines {
		if l.Key == key && l.Job == nil && !l.Marked() {
			n++
		}
	}
	return n
}

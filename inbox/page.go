package inbox

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault/note"
)

// A page is one version of a note, with its requests matched to jobs.
type page struct {
	src      []byte
	note     *note.Note
	requests []*request
	jobs     []work.Job          // all of the note's, oldest first
	byJob    map[string]*request // by the job's id
}

type request struct {
	note.Request
	key     string
	callout string // without the box that stops it
	gist    string
	job     *work.Job // nil if it has none
}

func (r *request) marked() bool { return !r.Mark.Empty() }

// shows reports whether the request's callout is the job's answer or error.
func (r *request) shows(job work.Job) bool {
	return r.gist != "" && job.Finished() && r.gist == gistOf(callout(job))
}

// tells reports whether the request's callout tells of the job's failure.
func (r *request) tells(job work.Job) bool {
	return strings.Contains(r.callout, tag(job.ID)) && !r.pending(job)
}

// pending reports whether the request's callout says that it is being worked on.
func (r *request) pending(job work.Job) bool { return strings.Contains(r.callout, dots+tag(job.ID)) }

func parsePage(src []byte, sendMark string) *page {
	p := &page{src: src, note: note.Parse(src)}
	for _, req := range p.note.Requests(sendMark) {
		words := norm.NFC.String(req.Agent + " " + strings.Join(strings.Fields(req.Text), " "))
		callout := string(src[req.Answer.Start:req.Answer.End])
		if strings.Contains(callout, "%%stop-") {
			callout = stopLine().ReplaceAllString(callout, "")
		}
		p.requests = append(p.requests, &request{Request: req, key: digest([]byte(words)), callout: callout, gist: gist(callout)})
	}
	return p
}

// pair gives each job at most one request, trying the surest signs first. A
// marked request that is left without a job is new. Line numbers play no part,
// since the user types above a request as well as below it.
func (p *page) pair(jobs []work.Job) *page {
	p.jobs, p.byJob = jobs, map[string]*request{}
	byKey, byTag, byGist := map[string][]*work.Job{}, map[string][]*work.Job{}, map[string][]*work.Job{}
	twins := map[string]int{}
	for i := range slices.Backward(jobs) {
		job := &jobs[i]
		if job.Retired {
			continue
		}
		byTag[job.ID] = []*work.Job{job}
		if job.Finished() {
			g := gistOf(callout(*job))
			byGist[g] = append(byGist[g], job)
		}
		if job.State != work.Delivered || job.Gone == 0 || since(job.Gone) < forgetAfter {
			byKey[job.Key] = append(byKey[job.Key], job)
			twins[job.Key] = max(twins[job.Key], job.Twins)
		}
	}
	for _, r := range p.requests {
		r.job = nil
	}
	match := func(candidates func(*request) []*work.Job, fits func(*request, *work.Job) bool) {
		// Of equal requests, the lowest takes the newest job.
		for _, r := range slices.Backward(p.requests) {
			if r.job != nil || r.Ignored != "" {
				continue
			}
			for _, job := range candidates(r) {
				if p.byJob[job.ID] == nil && fits(r, job) {
					r.job, p.byJob[job.ID] = job, r
					break
				}
			}
		}
	}
	tagged := func(r *request) (found []*work.Job) {
		for part := range strings.SplitSeq(r.callout, "%%") {
			found = append(found, byTag[part]...)
		}
		return found
	}
	shown := func(r *request) []*work.Job { return byGist[r.gist] }
	sameWords := func(r *request) []*work.Job { return byKey[r.key] }

	// The job's own callout, even under edited words, unless those are sent anew.
	match(tagged, func(r *request, _ *work.Job) bool { return !r.marked() })
	match(tagged, func(r *request, job *work.Job) bool { return r.key == job.Key })
	match(shown, func(r *request, job *work.Job) bool { return !r.marked() && r.key == job.Key })
	match(shown, func(r *request, job *work.Job) bool { return r.key == job.Key })

	// An answer that the user has edited or deleted. Lines that had no job when
	// this one was asked are not it, or a stale buffer would look like a new line.
	unsure := slices.DeleteFunc(slices.Clone(p.requests), func(r *request) bool { return r.job != nil })
	unmarked := map[string]int{}
	for _, r := range unsure {
		if !r.marked() {
			unmarked[r.key]++
		}
	}
	match(sameWords, func(r *request, job *work.Job) bool {
		if r.marked() || job.State != work.Delivered || unmarked[r.key] <= twins[r.key] {
			return false
		}
		unmarked[r.key]--
		return true
	})

	// A mark that is still there or has come back, and one that the user removed.
	match(sameWords, func(r *request, _ *work.Job) bool { return r.marked() })
	match(sameWords, func(r *request, job *work.Job) bool { return job.State != work.Delivered && r.Answer.Empty() })
	p.order(unsure)
	return p
}

// order hands the delivered jobs of equal requests out again from the top down,
// where nothing but their words says which is whose.
func (p *page) order(requests []*request) {
	byKey := map[string][]*request{}
	requests = slices.DeleteFunc(requests, func(r *request) bool { return r.job == nil || r.job.State != work.Delivered })
	for _, r := range requests {
		byKey[r.key] = append(byKey[r.key], r)
	}
	for i := range p.jobs {
		job := &p.jobs[i]
		if slices.Contains(requests, p.byJob[job.ID]) {
			r := byKey[job.Key][0]
			r.job, p.byJob[job.ID], byKey[job.Key] = job, r, byKey[job.Key][1:]
		}
	}
}

// twins counts the lines with a request's words that have neither mark nor job.
func (p *page) twins(key string) int {
	n := 0
	for _, r := range p.requests {
		if r.key == key && r.job == nil && !r.marked() {
			n++
		}
	}
	return n
}

// holds reports whether a job's request is in the note. A finished one also
// counts while an unclosed fence or comment hides it.
func (p *page) holds(job work.Job) bool {
	return p.byJob[job.ID] != nil || job.State == work.Delivered &&
		slices.ContainsFunc(p.requests, func(r *request) bool { return r.key == job.Key && r.Ignored != "" })
}

// mentions reports whether any line has the words of a job's request.
func (p *page) mentions(job work.Job) bool {
	return slices.ContainsFunc(p.requests, func(r *request) bool { return r.key == job.Key })
}

package inbox

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault/note"
)

const (
	calloutMark = "[!somora]"
	// dots and the job's tag end the line that stands in for a slow or a held answer.
	dots = "… "
)

// tag names a job inside a callout, as a comment that readers do not see. By it
// the callout is found again whatever happens to the words above it.
func tag(id string) string { return "%%" + id + "%%" }

// callout returns what the note shows for a job in its present state, but for the
// box that stops it.
func callout(job work.Job) (title, body string) {
	switch w := wordsOf(job); {
	case job.HeldUntil != 0:
		return job.Agent, heldLine(job, job.LastHold())
	case !job.Finished():
		return job.Agent, workingLine(job)
	case job.Stopped:
		return job.Agent, w.stopped + " " + w.again + " " + tag(job.ID)
	case job.Error != "":
		return job.Agent, note.Inert(w.failed+strings.TrimSuffix(strings.TrimSpace(job.Error), ".")+".") + " " + w.again + " " + tag(job.ID)
	}
	return job.Agent, job.Answer
}

func workingLine(job work.Job) string { return wordsOf(job).working + dots + tag(job.ID) }

func heldLine(job work.Job, hold work.Hold) string {
	reason := strings.TrimSuffix(strings.TrimSpace(note.Inert(hold.Reason)), ".")
	return wordsOf(job).waiting + hold.Until + ": " + reason + ". " + wordsOf(job).goesOn + dots + tag(job.ID)
}

// interim reports whether a request's callout is one that stood in for the job's answer.
func (r *request) interim(job work.Job) bool {
	return r.gist == gistOf(job.Agent, workingLine(job)) ||
		slices.ContainsFunc(job.Holds, func(h work.Hold) bool { return r.gist == gistOf(job.Agent, heldLine(job, h)) })
}

// pointer replaces the working line of a finished job whose request is not above it.
func pointer(job work.Job, notePath string) string {
	if job.Stopped && job.Outbox == "" {
		return wordsOf(job).stopped
	}
	if job.Outbox != "" {
		notePath = job.Outbox
	}
	return wordsOf(job).outcome + link(notePath) + "."
}

// gist reduces a callout to what quoting, indenting and line endings leave alone.
func gist(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '>' || r == '\\' || unicode.IsSpace(r) {
			return -1
		}
		return r
	}, text)
}

func gistOf(title, body string) string { return gist(calloutMark + title + body) }

// ours reports whether a request's callout is as somora wrote it. Any other
// holds the user's words, and is never replaced.
func (p *page) ours(r *request, notePath string) bool {
	return slices.ContainsFunc(p.jobs, func(job work.Job) bool {
		return r.gist == gistOf(callout(job)) || r.interim(job) ||
			job.Outbox != "" && r.gist == gistOf(job.Agent, pointer(job, notePath))
	}) || (strings.HasSuffix(r.gist, gist(english.lost)) || strings.HasSuffix(r.gist, gist(german.lost))) && r.AnswerEndLine == r.EndLine+2
}

// show returns the note with a job's callout under its request.
func (p *page) show(r *request, job work.Job, notePath string) []byte {
	req := r.Request
	if !p.ours(r, notePath) {
		req.Answer = note.Span{}
	}
	title, body := callout(job)
	if !job.Finished() {
		body += "\n" + stopBox(job)
	}
	return note.Answer(p.src, req, title, body)
}

// A placeholder is the working line of a job.
type placeholder struct {
	id   string
	span note.Span
}

// placeholders returns the working lines that start a line of a callout.
func (p *page) placeholders() []placeholder {
	if p.note == nil {
		return nil
	}
	var found []placeholder
	for _, c := range p.note.Callouts {
		if m := placeholderLine().FindSubmatchIndex(p.src[c.Span.Start:c.Span.End]); c.Type == "somora" && m != nil {
			at := c.Span.Start
			found = append(found, placeholder{string(p.src[at+m[4] : at+m[5]]), note.Span{Start: at + m[2], End: at + m[3]}})
		}
	}
	return found
}

var placeholderLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`> ((?:` + english.working + `|` + german.working + `|(?:` + english.waiting + `|` + german.waiting + `).*?)` + dots + `%%(\w+)%%)`)
})

package inbox

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault/note"
)

const (
	calloutMark = "[!somora]"
	// working starts the line that stands in for a slow answer.
	working = "Working on it… "
	// lost replaces that line when no record of its job is left.
	lost = "This request was lost before it was answered. To send it again, put >> after it."
)

// tag names a job inside a callout, as a comment that readers do not see. By it
// the callout is found again whatever happens to the words above it.
func tag(id string) string { return "%%" + id + "%%" }

// callout returns what the note shows for a job in its present state.
func callout(job work.Job) (title, body string) {
	switch {
	case !job.Finished():
		return job.Agent, working + tag(job.ID)
	case job.Error != "":
		return job.Agent, note.Inert(sentence(job.Error)) + " To send the request again, put >> after it. " + tag(job.ID)
	}
	return job.Agent, job.Answer
}

// pointer replaces the working line of a finished job whose request is not above it.
func pointer(job work.Job, notePath string) string {
	if job.Outbox != "" {
		notePath = job.Outbox
	}
	return "The outcome of this request is in " + link(notePath) + "."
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
		return r.gist == gistOf(callout(job)) || r.gist == gistOf(job.Agent, working+tag(job.ID)) ||
			job.Outbox != "" && r.gist == gistOf(job.Agent, pointer(job, notePath))
	}) || strings.HasSuffix(r.gist, gist(lost)) && r.AnswerEndLine == r.EndLine+2
}

// show returns the note with a job's callout under its request.
func (p *page) show(r *request, job work.Job, notePath string) []byte {
	req := r.Request
	if !p.ours(r, notePath) {
		req.Answer = note.Span{}
	}
	title, body := callout(job)
	return note.Answer(p.src, req, title, body)
}

// A placeholder is the working line of a job.
type placeholder struct {
	id   string
	span note.Span
}

// placeholders returns the working lines that start a line of a callout.
func (p *page) placeholders() []placeholder {
	const lead = working + "%%"
	if p.note == nil {
		return nil
	}
	var found []placeholder
	for _, c := range p.note.Callouts {
		text := p.src[c.Span.Start:c.Span.End]
		before, rest, ok := bytes.Cut(text, []byte("> "+lead))
		id, _, closed := bytes.Cut(rest, []byte("%%"))
		if c.Type == "somora" && ok && closed && !bytes.ContainsFunc(id, unicode.IsSpace) {
			start := c.Span.Start + len(before) + len("> ")
			found = append(found, placeholder{string(id), note.Span{Start: start, End: start + len(lead) + len(id) + len("%%")}})
		}
	}
	return found
}

package page

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/somora/somora/inbox/internal/words"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault/note"
)

const (
	// CalloutMark opens each of somora's callouts.
	CalloutMark = "[!somora]"
	// dots and the job's tag end the line that stands in for a slow or a held answer.
	dots       = "… "
	stopPrefix = "stop-"
)

// tag names a job inside a callout, as a comment that readers do not see. By it
// the callout is found again whatever happens to the words above it.
func tag(id string) string { return "%%" + id + "%%" }

// body returns what the note shows for a job in its present state, but for the
// box that stops it. It is in the job's language, so that it is still known after
// the vault's has changed.
func body(job *work.Job) string {
	switch w := words.In(job.Language); {
	case job.HeldUntil != 0:
		return heldBody(job, job.LastHold())
	case !job.Finished():
		return workingBody(job)
	case job.Stopped:
		return w.Stopped + " " + w.Again + " " + tag(job.ID)
	case job.Error != "":
		return w.Failure(*job) + " " + w.Again + " " + tag(job.ID)
	}
	return job.Answer
}

func workingBody(job *work.Job) string { return words.In(job.Language).Working + dots + tag(job.ID) }

func heldBody(job *work.Job, hold work.Hold) string {
	w := words.In(job.Language)
	return w.Waiting + hold.Until + ": " + strings.TrimSpace(note.Inert(w.Explain(hold.Cause, hold.Reason))) + ". " + w.GoesOn + dots + tag(job.ID)
}

// Pointer replaces a placeholder of a finished job that the note at asker asked for.
func Pointer(job *work.Job, asker string) string {
	switch w := words.In(job.Language); {
	case job.Outbox != "":
		return w.Outcome + words.Link(job.Outbox) + "."
	case job.Stopped:
		return w.Stopped
	default:
		return w.Outcome + words.Link(asker) + "."
	}
}

// versions returns the gist of each callout that a job may have been given.
func versions(job *work.Job) []string {
	bodies := []string{body(job), workingBody(job)}
	for _, hold := range job.Holds {
		bodies = append(bodies, heldBody(job, hold))
	}
	if job.Outbox != "" {
		bodies = append(bodies, Pointer(job, ""))
	}
	for i, text := range bodies {
		bodies[i] = gistOf(job, text)
	}
	return bodies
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

func gistOf(job *work.Job, body string) string { return gist(CalloutMark + job.Agent + body) }

// Show returns the note with the callout of a line's job beneath that line. A
// callout that holds words of the user's stays, below the new one.
func (p *Page) Show(l *Line) []byte {
	req, text := l.Request, body(l.Job)
	ours := func(job work.Job) bool { return slices.Contains(versions(&job), l.gist) }
	lost := l.AnswerEndLine == l.EndLine+2 && (strings.HasSuffix(l.gist, gist(words.English.Lost)) || strings.HasSuffix(l.gist, gist(words.German.Lost)))
	if l.Answered() && !lost && !ours(*l.Job) && !slices.ContainsFunc(p.Jobs, ours) {
		req.Answer = note.Span{}
	}
	if !l.Job.Finished() {
		text += "\n- [ ] " + words.In(l.Job.Language).Stop + " " + tag(stopPrefix+l.Job.ID)
	}
	return note.Answer(p.Src, req, l.Job.Agent, text)
}

// stopLine matches the box that stops a job, with the break before it, whatever
// the box says and a plugin has added.
var stopLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\r\n|\r|\n)[ \t>\x{a0}]*[-*+][ \t\x{a0}]*\[([^\]\r\n]{0,4})\][^\r\n]*%%` + stopPrefix + `(\w+)%%[^\r\n]*`)
})

// Halts reports whether the user has marked the box that stops a job.
func (p *Page) Halts(job string) bool {
	return bytes.Contains(p.Src, []byte(tag(stopPrefix+job))) && slices.ContainsFunc(stopLine().FindAllSubmatch(p.Src, -1), func(m [][]byte) bool {
		return string(m[2]) == job && len(bytes.TrimSpace(m[1])) > 0
	})
}

// A Placeholder is a line of a callout that stands in for a job's answer.
type Placeholder struct {
	Job  string
	span note.Span
}

var placeholderLine = sync.OnceValue(func() *regexp.Regexp {
	en, de := words.English, words.German
	return regexp.MustCompile(`> ((?:` + en.Working + `|` + de.Working + `|(?:` + en.Waiting + `|` + de.Waiting + `).*?)` + dots + `%%(\w+)%%)`)
})

func placeholders(n *note.Note, src []byte) (found []Placeholder) {
	for _, c := range n.Callouts {
		at, text := c.Span.Start, src[c.Span.Start:c.Span.End]
		if c.Type != "somora" || !bytes.Contains(text, []byte(dots+"%%")) {
			continue
		}
		if m := placeholderLine().FindSubmatchIndex(text); m != nil {
			found = append(found, Placeholder{string(text[m[4]:m[5]]), note.Span{Start: at + m[2], End: at + m[3]}})
		}
	}
	return found
}

// Close returns the note with text in place of a placeholder of a job, and
// without its stop box. The one beneath the job's own line is left for [Page.Show].
func (p *Page) Close(job, text string) []byte {
	own := p.byJob[job]
	for _, h := range p.Placeholders {
		if h.Job != job || own != nil && own.Answer.Contains(h.span.Start) {
			continue
		}
		rest := p.Src[h.span.End:]
		if own == nil || !own.Working() {
			rest = stopLine().ReplaceAllFunc(rest, func(line []byte) []byte {
				if bytes.Contains(line, []byte(tag(stopPrefix+job))) {
					return nil
				}
				return line
			})
		}
		return slices.Concat(p.Src[:h.span.Start], []byte(text), rest)
	}
	return p.Src
}

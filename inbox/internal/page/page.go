// Package page compares one version of a note with the jobs that it has asked
// for. It reads no file and keeps no state.
//
// The record is the truth, and the note is a view of it that anyone may have
// set back. Three rules follow:
//
//   - Each job has at most one line, and each line at most one job ([Page.Pair]).
//   - A line with a send mark and no job is a new request.
//   - A line that shows less than its job has come to is written again
//     ([Line.Behind], [Page.Show]). So a first answer, a slow one and one that a
//     stale buffer took away are the same case.
//
// A callout is replaced only while it is word for word one of somora's.
package page

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// A Page is one version of a note. The zero value is a note that is gone.
type Page struct {
	Src          []byte
	Lines        []*Line
	Placeholders []Placeholder
	Jobs         []work.Job // all of the note's, oldest first

	byJob map[string]*Line
}

// A Line is a request, sent or not, with the callout beneath it.
type Line struct {
	note.Request
	Key string    // the digest of its agent and words
	Job *work.Job // nil if it has none

	callout string // without the box that stops it
	gist    string
}

// Parse finds the requests in a note. sendMark is the user's own, if any.
func Parse(src []byte, sendMark string) *Page {
	n := note.Parse(src)
	p := &Page{Src: src, Placeholders: placeholders(n, src)}
	for _, req := range n.Requests(sendMark) {
		callout := string(src[req.Answer.Start:req.Answer.End])
		if strings.Contains(callout, "%%"+stopPrefix) {
			callout = stopLine().ReplaceAllString(callout, "")
		}
		key := vault.Digest(norm.NFC.String(req.Agent+" "+note.OneLine(req.Text)), 16)
		p.Lines = append(p.Lines, &Line{Request: req, Key: key, callout: callout, gist: gist(callout)})
	}
	return p
}

// LineOf returns the line that is paired with a job, or nil.
func (p *Page) LineOf(job string) *Line { return p.byJob[job] }

// Mentions reports whether any line has the words of a job's request.
func (p *Page) Mentions(job *work.Job) bool {
	return slices.ContainsFunc(p.Lines, func(l *Line) bool { return l.Key == job.Key })
}

// Hides reports whether a request that has no line is only inside a fence or
// comment, which may still be being typed.
func (p *Page) Hides(job *work.Job) bool {
	opening, _, _ := strings.Cut(job.Text, "\n")
	marked := slices.ContainsFunc(p.Lines, func(l *Line) bool { return l.Key == job.Key && l.Ignored != "" })
	return marked || !job.Finished() && bytes.Contains(p.Src, []byte(tag(job.ID))) && bytes.Contains(p.Src, []byte(opening))
}

// Marked reports whether the line has a send mark.
func (l *Line) Marked() bool { return !l.Mark.Empty() }

// Answered reports whether the line has a callout, whoever's it is.
func (l *Line) Answered() bool { return l.callout != "" }

// The methods below are for a line that has a job.

// Working reports whether the callout stands in for the job's answer.
func (l *Line) Working() bool { return strings.Contains(l.callout, dots+tag(l.Job.ID)) }

// Failed reports whether the callout tells of the job's failure.
func (l *Line) Failed() bool { return strings.Contains(l.callout, tag(l.Job.ID)) && !l.Working() }

// Current reports whether the callout is word for word what the job says now.
func (l *Line) Current() bool { return l.gist != "" && l.gist == gistOf(l.Job, body(l.Job)) }

// Behind reports whether the line shows less than its job has come to. An
// answer that the user has edited or deleted is not behind.
func (l *Line) Behind() bool {
	switch job := l.Job; {
	case l.Marked():
		return true
	case job.State == work.Delivered:
		return l.Working()
	case job.State == work.Ended:
		return !l.Current()
	default: // it has been held, or let go
		return !l.Current() && slices.Contains(versions(job), l.gist)
	}
}

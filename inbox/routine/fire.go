package routine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
	"github.com/somora/somora/vault/links"
)

// fire opens a firing, which [Runner.follow] records and submits.
func (s *state) fire(f firing, now time.Time) {
	job := inbox.Fresh(inbox.Job{Origin: inbox.OriginRoutine}, s.Path)
	f.Job, f.Session = job.ID, job.Session
	s.Open, s.Count, s.Fired, s.Missed = &f, s.today(now)+1, now, time.Time{}
}

// follow takes the open firing as far as it can go just now.
func (r *Runner) follow(ctx context.Context, e entry, s *state, now time.Time) error {
	f := s.Open
	w, submitted := r.Inbox.Job(f.Job)
	switch {
	case !submitted && e.runs():
		if err := r.save(); err != nil {
			return err
		}
		job, err := r.job(ctx, e, *f, now)
		if err == nil {
			_, err = r.Inbox.Submit(job)
		}
		if errors.Is(err, inbox.ErrRefused) {
			s.failed(err.Error())
		} else if !errors.Is(err, errGone) {
			return err
		}
	case !submitted, w.State == inbox.StateCancelled:
	case w.State == inbox.StateDone, w.State == inbox.StateFailed:
		about, detail := []string{s.Path}, f.Due.In(now.Location()).Format("2006-01-02 15.04")
		name := vault.BareName(s.Path)
		if f.Note != "" {
			about, name = append(about, f.Note), name+" - "+vault.BareName(f.Note)
		}
		if err := r.Inbox.Publish(f.Job, name+".md", detail, about...); err != nil {
			return err
		}
		if r.activity.chain, r.activity.ended = r.chain(now), now; w.State == inbox.StateFailed {
			s.failed(w.Error)
		} else {
			s.Failures = 0
		}
	default:
		if e.err == nil && !e.runs() { // it was switched off or deleted while it waited
			r.Inbox.Dequeue(f.Job)
		}
		return nil
	}
	s.Open = nil
	return nil
}

func (s *state) failed(cause string) {
	if s.Failures++; s.Failures >= maxFailures {
		s.Paused = fmt.Sprintf("it failed %d times in a row (%s)", s.Failures, cause)
	}
}

func (r *Runner) job(ctx context.Context, e entry, f firing, now time.Time) (inbox.Job, error) {
	job := inbox.Job{
		ID: f.Job, Session: f.Session, Agent: e.agent, Origin: inbox.OriginRoutine, Background: true,
		Text: e.Request, Model: e.model, Path: cmp.Or(f.Note, e.path), Sources: []string{e.path},
		Run: vault.NewRun("@" + e.agent + " routine " + vault.BareName(e.path)),
		Frame: fmt.Sprintf("This is the user's routine %q, due on %s. Nobody is here to answer a question. Your answer is saved as a note.",
			vault.BareName(e.path), f.Due.In(e.zone).Format("Monday, 2 January 2006 at 15:04")),
	}
	if f.Note != "" {
		doc, err := r.Index.Get(ctx, f.Note, recall.Viewer{})
		switch {
		case errors.Is(err, recall.ErrNotFound), err == nil && doc.Path != f.Note:
			return job, errGone
		case err != nil:
			return job, err
		case len(doc.Text) > extract.MaxText:
			return job, fmt.Errorf("%w: %s has over %d MiB of text", inbox.ErrRefused, f.Note, extract.MaxText>>20)
		}
		job.Attached, job.Private, job.Sources = doc.Text, doc.Private, append(job.Sources, f.Note)
		job.Frame += " It was set off by " + links.Wikilink(f.Note, "") + "."
	}
	if e.changed == 0 && !e.tasks {
		return job, nil
	}
	text, sources, err := r.overview(ctx, e, now)
	job.Attached, job.Sources = strings.TrimSpace(job.Attached+"\n\n"+text), append(job.Sources, sources...)
	return job, err
}

package agents

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/inbox"
)

type question struct {
	Question
	answer chan bool
}

// consent returns nil if a call may run, asking the user where that is needed.
func (l *loop) consent(ctx context.Context, c *call) error {
	q := Question{ID: strings.ToLower(rand.Text()[:12]), Tool: c.Name, Input: c.input}
	if q.Risk, q.Exposes = c.tool.Consent(l.Turn, c.input); q.Risk == "" || ctx.Err() != nil {
		return nil
	}
	defer inbox.Yield(ctx)()
	defer func(began time.Time) { l.deadline = l.deadline.Add(time.Since(began)) }(time.Now())
	if l.Job.Attended || l.Attendant != nil {
		return l.askUser(ctx, q)
	}
	for _, e := range l.extensions {
		if e.Approve == nil {
			continue
		}
		if err := e.Approve(ctx, &l.Scene, q); !errors.Is(err, ErrUnattended) {
			return err
		}
	}
	remedy := "ask in `somora chat`, or set `permissions.mode: auto` in config.yaml"
	if l.Turn.Untrusted() {
		remedy = "this conversation holds text from outside, so ask in `somora chat`"
	} else if q.Exposes {
		remedy = "it could pass private notes on, so ask in `somora chat` or in a note"
	}
	l.remark("`%s` was not run: it needs your permission, and nobody could be asked; %s.", c.Name, remedy)
	return fmt.Errorf("not run: to %s needs the user's permission, and %w; do not try again, but say what you wanted to do", q.Risk, ErrUnattended)
}

func (u *turn) askUser(ctx context.Context, q Question) error {
	answer := make(chan bool, 1)
	u.mu.Lock()
	u.questions[q.ID] = question{q, answer}
	u.raise(q.event())
	u.mu.Unlock()
	allowed, refusal := false, errors.New("not run: the user said no; do not try it another way")
	select {
	case allowed = <-answer:
	case <-ctx.Done():
		refusal = context.Cause(ctx)
	case <-time.After(millis(u.config.Loop.QuestionMs)):
		refusal = errors.New("not run: the user did not answer in time; say what you wanted to do")
	}
	u.mu.Lock()
	delete(u.questions, q.ID)
	u.mu.Unlock()
	if u.raise(event.Event{Type: event.Answered, ID: q.ID, Allowed: allowed}); allowed {
		return nil
	}
	return refusal
}

// raise publishes a question, or its answer, also where the attendant watches.
func (u *turn) raise(e event.Event) {
	raised, elsewhere := u.forAttendant(e)
	if elsewhere || u.Attendant == nil {
		u.publish(e)
	}
	if u.Attendant != nil {
		u.Events.Publish(raised)
	}
}

// forAttendant words an event for the attendant's session, and says if that is another.
func (u *turn) forAttendant(e event.Event) (_ event.Event, elsewhere bool) {
	to := u.Attendant
	if to == nil {
		return e, false
	}
	elsewhere = laneKey(to.Agent, to.Session) != laneKey(u.Turn.Agent, u.Turn.Session)
	if e.Agent, e.Session, e.Turn = to.Agent, to.Session, to.ID; elsewhere && e.Text != "" {
		e.Text = "let " + u.Turn.Agent + " " + e.Text
	}
	return e, elsewhere
}

// raised returns the open questions of other sessions that this one's watcher answers.
func (l *lanes) raised(agent, name string) (events []event.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, lane := range l.turns {
		lane.turn.mu.Lock()
		for _, q := range lane.turn.questions {
			if e, elsewhere := lane.turn.forAttendant(q.event()); elsewhere && laneKey(e.Agent, e.Session) == laneKey(agent, name) {
				events = append(events, e)
			}
		}
		lane.turn.mu.Unlock()
	}
	return events
}

func (q Question) event() event.Event {
	return event.Event{Type: event.Asked, ID: q.ID, Tool: q.Tool, Input: q.Input, Text: q.Risk}
}

// Permit answers a question, once, and reports whether it was still open.
func (t *Team) Permit(id string, allow bool) bool {
	t.lanes.mu.Lock()
	defer t.lanes.mu.Unlock()
	for _, lane := range t.lanes.turns {
		u := lane.turn
		u.mu.Lock()
		q, open := u.questions[id]
		delete(u.questions, id)
		if u.mu.Unlock(); open {
			q.answer <- allow
			return true
		}
	}
	return false
}

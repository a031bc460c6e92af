package agents

import (
	"context"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/inbox"
)

// lanes holds the turn that runs in each session. The inbox keeps the order;
// this keeps apart two that reach one session by different names.
type lanes struct {
	mu    sync.Mutex
	turns map[string]lane
}

type lane struct {
	turn *turn
	free chan struct{}
}

func laneKey(agent, name string) string { return strings.ToLower(agent + "/" + name) }

func (l *lanes) enter(ctx context.Context, u *turn) (leave func(), err error) {
	key, own := laneKey(u.Turn.Agent, u.Turn.Session), lane{u, make(chan struct{})}
	for {
		l.mu.Lock()
		other, taken := l.turns[key]
		if !taken {
			break
		}
		l.mu.Unlock()
		select {
		case <-other.free:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	defer l.mu.Unlock()
	if l.turns == nil {
		l.turns = map[string]lane{}
	}
	l.turns[key] = own
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.turns, key)
		close(own.free)
	}, nil
}

func (l *lanes) running(agent, name string) *turn {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.turns[laneKey(agent, name)].turn
}

// running returns the turn that runs in a session, or nil.
func (t *Team) running(agent, ref string) *turn {
	agent, _ = t.Resolve(agent)
	s, err := session.Open(t.vault, agent, ref)
	if err != nil {
		return nil
	}
	return t.lanes.running(agent, s.Name)
}

// emit passes on what the model is saying.
func (u *turn) emit(delta engine.Delta) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if delta.Thinking != "" {
		u.publish(event.Event{Type: event.Thinking, State: event.Delta, Delta: delta.Thinking})
	}
	if delta.Text != "" {
		u.publish(event.Event{Type: event.Chat, State: event.Delta, Delta: delta.Text, Restart: u.saying.Len() == 0})
		u.saying.WriteString(delta.Text)
	}
}

// resetSaying returns what the model has said since it was last called.
func (u *turn) resetSaying() string {
	u.mu.Lock()
	defer u.mu.Unlock()
	defer u.saying.Reset()
	return u.saying.String()
}

// Watch is [event.Bus.Watch] for one session, by any of its names. If a turn is
// running, the events begin with what it has said and the question that it waits on.
func (t *Team) Watch(ctx context.Context, agent, ref string) (iter.Seq[event.Event], error) {
	if strings.EqualFold(agent, Recall) {
		return t.Events.Watch(ctx, agent, ref), nil
	}
	agent, s, err := t.OpenSession(agent, ref)
	if err != nil {
		return nil, err
	}
	var first []event.Event
	raised := t.lanes.raised(agent, s.Name)
	if u := t.lanes.running(agent, s.Name); u != nil {
		u.mu.Lock() // so that no delta falls between the two
		defer u.mu.Unlock()
		first = append(first, event.Event{Type: event.Started})
		if u.saying.Len() > 0 {
			first = append(first, event.Event{Type: event.Chat, State: event.Delta, Delta: u.saying.String(), Restart: true})
		}
		for _, q := range u.questions {
			first = append(first, q.event())
		}
		for i := range first {
			first[i].Agent, first[i].Session, first[i].Turn = agent, s.Name, u.Job.ID
		}
	}
	rest := t.Events.Watch(ctx, agent, s.Name)
	return func(yield func(event.Event) bool) {
		if !slices.ContainsFunc(append(first, raised...), func(e event.Event) bool { return !yield(e) }) {
			rest(yield)
		}
	}, nil
}

// Queued tells a session's watchers of a change in its queue; see
// [inbox.Inbox.Subscribe]. ahead counts the jobs before this one.
func (t *Team) Queued(work inbox.Work, ahead int) {
	e := event.Event{Agent: work.Agent, Session: work.Session, Turn: work.ID}
	switch work.State {
	case inbox.StateQueued:
		e.Type, e.Text, e.Ahead = event.Queued, work.Title, ahead
	case inbox.StateHeld:
		e.Type, e.Text = event.Held, work.HeldFor
	case inbox.StateCancelled:
		e.Type = event.Dequeued
	default:
		return
	}
	t.Events.Publish(e)
}

package agents

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/inbox"
)

// ErrBadCall marks a mistake in the arguments of one of the team's methods.
var ErrBadCall = errors.New("refused")

// OpenSession opens a session, which need not exist yet, and spells its agent's name.
func (t *Team) OpenSession(agent, ref string) (string, *session.Session, error) {
	agent, err := t.find(agent)
	if err != nil {
		return "", nil, err
	}
	s, err := session.Open(t.vault, agent, ref)
	return agent, s, err
}

// Sessions describes an agent's sessions.
func (t *Team) Sessions(agent string) ([]session.Info, error) {
	agent, err := t.find(agent)
	if err != nil {
		return nil, err
	}
	all, err := t.sessions.List(t.vault, agent)
	private := t.privacy.Batch()
	for i := range all {
		all[i].Private = all[i].Private || private(all[i].Sources)
	}
	return all, err
}

// SetModel makes a session use a model from its next turn on. "" and "default"
// end the override.
func (t *Team) SetModel(agent, ref, model string) error {
	agent, s, err := t.OpenSession(agent, ref)
	if err != nil {
		return err
	}
	var value any
	if model != "" && !strings.EqualFold(model, "default") {
		if _, err := t.gate.Resolve(model); err != nil {
			return fmt.Errorf("%w: %w", ErrBadCall, err)
		}
		value = model
	}
	if err := s.Set(map[string]any{session.KeyModel: value}); err != nil {
		return err
	}
	t.Events.Publish(event.Event{Type: event.Model, Agent: agent, Session: s.Name, Model: model})
	return nil
}

// aside opens a session for something other than a turn, in its lane.
func (t *Team) aside(ctx context.Context, agent, ref string) (u *turn, leave func(), err error) {
	u = t.newTurn(inbox.Job{Agent: agent, Session: ref})
	if err := u.locate(); err != nil {
		return nil, nil, err
	}
	leave, err = t.lanes.enter(ctx, u)
	return u, leave, err
}

// Reset archives what a session holds, after its running turn, and returns the
// archive's id: "" if the session was empty.
func (t *Team) Reset(ctx context.Context, agent, ref string) (string, error) {
	u, leave, err := t.aside(ctx, agent, ref)
	if err != nil {
		return "", err
	}
	defer leave()
	if err := u.Session.Repair(); err != nil {
		return "", err
	}
	archive, err := u.Session.Reset()
	if err != nil || archive == nil {
		return "", err
	}
	u.publish(event.Event{Type: event.Reset, ID: archive.ID})
	t.ended(u.Agent.Name, archive.ID, true)
	return archive.ID, nil
}

// Compact summarises all but the last turns of a session now, and returns how
// many it folded in and the summary. wish says what to keep.
func (t *Team) Compact(ctx context.Context, agent, ref, wish string) (int, string, error) {
	u, leave, err := t.aside(ctx, agent, ref)
	if err != nil {
		return 0, "", err
	}
	defer leave()
	if err := u.open(ctx); err != nil {
		return 0, "", err
	}
	if err := u.choose(); err != nil && !errors.Is(err, gate.ErrPrivate) { // a local worker may still do it
		return 0, "", fmt.Errorf("%w: %w", ErrBadCall, err)
	}
	n, err := u.compact(ctx, u.budget()/3, math.MaxInt, wish)
	return n, u.summary.Summary, err
}

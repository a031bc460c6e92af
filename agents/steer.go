package agents

import (
	"cmp"
	"context"
	"strings"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/history"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// Steering is a message for a turn that is running.
type Steering struct {
	Job  inbox.Job // its Agent and Session say which turn
	From string    // the agent that sends it; "" for the user
	// Take is called when the turn is about to read the message, and may refuse.
	// To make a late message a turn of its own, submit the job to the inbox first
	// and let Take dequeue it.
	Take func() bool
}

// Steer offers a message to the running turn, which reads it after its next
// tool call, if it makes one. It reports whether a turn is running.
func (t *Team) Steer(s Steering) bool {
	u := t.running(s.Job.Agent, s.Job.Session)
	if u == nil || u.Job.ID == s.Job.ID || len(s.Job.Attachments) > 0 {
		return false
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.steering = append(u.steering, s)
	u.publish(event.Event{Type: event.Steer, ID: s.Job.ID, Text: s.Job.Text})
	return true
}

// steered takes the messages that have arrived for the turn.
func (l *loop) steered(ctx context.Context) (messages []engine.Message, err error) {
	l.mu.Lock()
	offered := l.steering
	l.steering = nil
	l.mu.Unlock()
	for _, s := range offered {
		repeated, err := l.privacy.Repeated(ctx, s.Job.Text)
		private := err != nil || repeated != "" || s.Job.Private || strings.Contains(s.Job.Text, note.PrivateMark)
		if private && !l.Turn.Local || l.stopped != "" || s.Take != nil && !s.Take() {
			continue
		}
		l.Turn.Mark(private, s.Job.Untrusted)
		row := vault.SessionRow{
			Kind: vault.RowUser, Text: s.Job.Text, Steer: true, SteerID: s.Job.ID, FromAgent: s.From, Untrusted: s.Job.Untrusted,
			Origin:    &vault.Origin{Kind: "human", Door: s.Job.Origin, Parent: s.Job.Parent},
			Ephemeral: templates.Prompt("steer", "who", cmp.Or(s.From, "the user")),
		}
		if s.From != "" {
			row.Origin.Kind = inbox.OriginAgent
		} else if s.Job.UserWords {
			l.Turn.Words = strings.TrimSpace(l.Turn.Words + "\n" + s.Job.Text)
			l.Turn.See(s.Job.Text)
		}
		if err := l.record(row); err != nil {
			return nil, err
		}
		l.publish(heard(row))
		messages = append(messages, history.Message(row))
	}
	return messages, nil
}

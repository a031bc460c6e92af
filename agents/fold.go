package agents

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/history"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
)

const (
	keptRounds   = 6 // of a builder's turn stay whole
	foldedRounds = 3 // are the fewest that are worth a summary
)

// A fold is what a builder's long turn has summarised of itself.
type fold struct {
	opening string // the turn's first message, without the summary
	sofar   session.Compaction
	retryAt int // the round before which a failed summary is not tried again
}

// foldTurn replaces the older rounds of a builder's turn by a summary, when they
// crowd the window. The request and what the user has said since stay as they are.
func (l *loop) foldTurn(ctx context.Context) {
	if l.Agent.Kind != persona.Builder || l.stopped != "" || l.end.Rounds < l.retryAt {
		return
	}
	var rounds []int
	for i, m := range l.own {
		if m.Role == engine.Assistant {
			rounds = append(rounds, i)
		}
	}
	size := max(l.prefix(l.system).Tokens()+l.earlier.Tokens+history.Size(l.own), l.end.Usage.Context)
	if len(rounds) < keptRounds+foldedRounds || float64(size) < l.config.Compaction.TriggerRatio*float64(l.budget()) {
		return
	}
	cut := rounds[len(rounds)-keptRounds]
	l.publish(event.Event{Type: event.Status, Text: "Summarising the work so far"})
	summariser := history.Summariser{Gate: l.gate, Call: l.call(l.model), Tokens: min(l.budget()/8, maxSummaryTokens)}
	summary, err := summariser.Fold(ctx, l.sofar, []session.Turn{rowsOf(l.Job.Text, l.own[1:cut])})
	if err != nil {
		l.log.Warn("cannot summarise a builder's turn; its tool results are shortened instead", "session", l.Session.Path, "err", err)
		l.retryAt = l.end.Rounds + keptRounds
		return
	}
	if l.opening == "" {
		l.opening = l.own[0].Text
	}
	first := l.own[0]
	first.Text = l.opening + "\n\n" + templates.Prompt("builder-so-far", "summary", session.Fence(summary.Summary))
	meta, _ := l.Session.Meta() // the checklist is only a help
	if todos := session.Value[[]session.Todo](meta, session.KeyTodos); len(todos) > 0 {
		first.Text += "\n\n" + templates.Prompt("todos", "todos", session.Checklist(todos))
	}
	said := slices.DeleteFunc(slices.Clone(l.own[1:cut]), func(m engine.Message) bool { return m.Role != engine.User })
	l.sofar, l.own = summary, slices.Concat([]engine.Message{first}, said, l.own[cut:])
}

// rowsOf words a request and its rounds as a session would hold them.
func rowsOf(request string, messages []engine.Message) session.Turn {
	rows := session.Turn{{Kind: vault.RowUser, Text: request}}
	for _, m := range messages {
		if m.Role == engine.ToolResult {
			output, _ := json.Marshal(m.Text) // a string always encodes
			rows = append(rows, vault.SessionRow{Kind: vault.RowToolResult, CallID: m.CallID, Output: output})
		} else if m.Role == engine.Assistant && m.Text != "" {
			rows = append(rows, vault.SessionRow{Kind: vault.RowAssistant, Text: m.Text})
		}
		for _, c := range m.Calls {
			rows = append(rows, vault.SessionRow{Kind: vault.RowToolCall, CallID: c.ID, Tool: c.Name, Input: json.RawMessage(c.Arguments)})
		}
	}
	return rows
}

package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/internal/clip"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
)

// A Summariser folds turns into a session's rolling summary.
type Summariser struct {
	Gate *gate.Gate
	Call gate.Call
	// Tokens is the most that the summary may take of the session's own window.
	Tokens int
	// Wish says what the user wants kept, if anything.
	Wish string
}

// Fold returns a summary of the last one and the turns after it, with the marks
// and sources of both. Turns that do not fit one call are read in several.
func (s Summariser) Fold(ctx context.Context, last session.Compaction, turns []session.Turn) (session.Compaction, error) {
	window := s.Call.Model.ContextWindow
	for _, model := range s.Call.Fallback {
		window = min(window, model.ContextWindow)
	}
	s.Tokens = min(s.Tokens, window/5)
	portion := max(1000, window*2/5*engine.BytesPerToken) // of one call

	next := last
	next.TS, next.Sources = time.Now().UnixMilli(), slices.Clone(last.Sources)
	next.Private = next.Private || s.Call.Private
	var texts []string
	for _, turn := range turns {
		next.ThroughTS = max(next.ThroughTS, turn[len(turn)-1].TS)
		next.Private, next.Untrusted = next.Private || turn.Private(), next.Untrusted || turn.Untrusted()
		next.Sources = append(next.Sources, turn.Sources()...)
		if matters(turn) {
			texts = append(texts, transcript(turn, portion))
		}
	}
	slices.Sort(next.Sources)
	next.Sources = slices.Compact(next.Sources)
	s.Call.Private, s.Call.Purpose = next.Private, "compaction"

	for rest := strings.Join(texts, "\n\n"); rest != ""; {
		_, end := clip.Window(rest, 0, portion)
		if err := s.read(ctx, &next, rest[:end]); err != nil {
			return last, err
		}
		rest = rest[end:]
	}
	return next, nil
}

func (s Summariser) read(ctx context.Context, summary *session.Compaction, text string) error {
	req := engine.Request{
		System: strings.TrimSpace(templates.Prompt("compact", "words", strconv.Itoa(s.Tokens/3)) + "\n\n" + s.Wish),
		Messages: []engine.Message{{Role: engine.User, Text: templates.Prompt("compact-input",
			"summary", session.Fence(cmp.Or(summary.Summary, "(none yet)")), "turns", session.Fence(text))}},
	}
	reply, err := s.Gate.Chat(ctx, s.Call, req, nil)
	switch {
	case err != nil:
		return err
	case reply.Cut != "":
		return fmt.Errorf("the summary by %s was cut off: %s", reply.Model, reply.Cut)
	case strings.TrimSpace(reply.Text) == "":
		return errors.New(reply.Model.String() + " wrote an empty summary")
	}
	// A little over is better than a summary without its last sections.
	summary.Summary = clip.Text(strings.TrimSpace(reply.Text), 0, s.Tokens*engine.BytesPerToken*3/2)
	summary.ByEngine, summary.ByModel = reply.Model.Engine, reply.Model.String()
	return nil
}

// transcript words a turn. A message that no window held is cut to a few portions.
func transcript(turn session.Turn, portion int) string {
	const toolBytes = 300
	var lines []string
	for _, row := range turn {
		switch row.Text = clip.Text(row.Text, 0, 4*portion); row.Kind {
		case vault.RowUser:
			who := "User"
			if row.Origin != nil && row.Origin.Kind != "human" {
				who = "Message, not from the user"
			}
			lines = append(lines, who+": "+row.Text)
		case vault.RowAssistant:
			lines = append(lines, "Agent: "+row.Text)
		case vault.RowToolCall:
			lines = append(lines, "Tool call: "+row.Tool+" "+clip.Line(string(row.Input), toolBytes))
		case vault.RowToolResult:
			lines = append(lines, "Tool result: "+clip.Line(session.Result(row), toolBytes))
		}
	}
	return strings.Join(lines, "\n")
}

package agents

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/vault"
)

const (
	replayedResultBytes = 800
	recentTurns         = 3 // that help recall to read a follow-up
)

// A history is the part of a session that a model is shown again.
type history struct {
	messages []engine.Message
	shown    []string // recall's keys of the passages in messages
	tokens   int
}

// replay takes the newest answered turns that fit. Once a turn is too large
// with its recalled and attached text, it and all before it come as words only.
func replay(turns []session.Turn, tokens int) history {
	var h history
	whole := true
	for _, past := range slices.Backward(turns) {
		answer, answered := past.Find(vault.RowAssistant)
		if !answered {
			continue
		}
		asked, said := past[0], engine.Message{Role: engine.Assistant, Text: answer.Text}
		messages := slices.Concat([]engine.Message{userMessage(asked.Ephemeral, asked.Text)}, toolMessages(past), []engine.Message{said})
		if whole = whole && h.tokens+size(messages) <= tokens; whole {
			h.shown = append(h.shown, asked.Shown...)
		} else {
			messages = []engine.Message{userMessage("", asked.Text), said}
		}
		if h.tokens+size(messages) > tokens {
			break
		}
		h.tokens += size(messages)
		h.messages = append(messages, h.messages...)
	}
	return h
}

func size(messages []engine.Message) int {
	return engine.Request{Messages: messages}.Tokens()
}

// toolMessages replays a turn's calls with the start of their results. Servers
// refuse a call that has no result, so such a one is left out.
func toolMessages(past session.Turn) []engine.Message {
	var messages []engine.Message
	calls := map[string]engine.Call{}
	for _, row := range past {
		if row.Kind == vault.RowToolCall {
			calls[row.CallID] = engine.Call{ID: row.CallID, Name: row.Tool, Arguments: cmp.Or(string(row.Input), "{}")}
		}
		if call, ok := calls[row.CallID]; ok && row.Kind == vault.RowToolResult {
			var output string
			if json.Unmarshal(row.Output, &output) != nil {
				output = string(row.Output)
			}
			messages = append(messages,
				engine.Message{Role: engine.Assistant, Calls: []engine.Call{call}},
				engine.Message{Role: engine.ToolResult, CallID: call.ID, Text: clip(cmp.Or(row.Error, output), 0, replayedResultBytes)})
		}
	}
	return messages
}

// recent returns the last messages, oldest first. It leaves out an earlier
// asking of the question, whose answer would steer the search for the next.
func recent(turns []session.Turn, question string) []string {
	var messages []string
	for _, past := range turns[max(0, len(turns)-recentTurns):] {
		if answer, ok := past.Find(vault.RowAssistant); ok && !strings.EqualFold(past[0].Text, question) {
			messages = append(messages, past[0].Text, answer.Text)
		}
	}
	return messages
}

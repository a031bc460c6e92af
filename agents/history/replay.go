// Package history fits a conversation into a model's window. It turns session
// rows into messages, shortens old tool results inside a turn, and has a model
// summarise old turns. It never changes a transcript.
package history

import (
	"cmp"
	"slices"
	"strings"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/internal/clip"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/vault"
)

const (
	resultBytes = 800 // of a tool's result, in later turns
	maxImages   = 8   // that are shown again
	recentTurns = 3   // that help recall to read a follow-up
)

// A Past is the part of a session that a model is shown again.
type Past struct {
	Messages []engine.Message
	Shown    []string // recall's keys of the passages in Messages
	Tokens   int
	Reduced  int // turns that came as words only
	Dropped  int // turns that did not fit at all
}

// Replay takes the newest turns that fit. Once a turn is too large with its
// recalled text and tool calls, it and all before it come as words only.
// images, which may be nil, loads the pictures among a message's attachments.
func Replay(turns []session.Turn, tokens int, images func([]vault.Attachment) []engine.Image) Past {
	var past Past
	var parts [][]engine.Message
	pictures := 0
	for i, turn := range slices.Backward(turns) {
		if !matters(turn) {
			continue
		}
		var messages []engine.Message
		if past.Reduced == 0 {
			messages = whole(turn)
			if files := turn[0].Attachments; images != nil && len(files) > 0 && pictures+len(files) <= maxImages {
				messages[0].Images = images(files)
				pictures += len(messages[0].Images)
			}
		}
		if messages != nil && past.Tokens+Size(messages) <= tokens {
			past.Shown = append(past.Shown, turn[0].Shown...)
		} else {
			messages = words(turn)
			past.Reduced++
		}
		if past.Tokens+Size(messages) > tokens {
			past.Dropped = i + 1
			break
		}
		past.Tokens += Size(messages)
		parts = append(parts, messages)
	}
	slices.Reverse(parts)
	past.Messages = slices.Concat(parts...)
	return past
}

// Size estimates the tokens of messages.
func Size(messages []engine.Message) int { return engine.Request{Messages: messages}.Tokens() }

// matters leaves out a turn that merely failed. One that acted or was stopped
// is part of what happened.
func matters(turn session.Turn) bool {
	return slices.ContainsFunc(turn, func(row vault.SessionRow) bool {
		return row.Kind == vault.RowAssistant || row.Kind == vault.RowToolResult || row.Interrupted
	})
}

// Message is what a model is shown for a user_message row.
func Message(row vault.SessionRow) engine.Message {
	if row.Ephemeral != "" {
		row.Text = row.Ephemeral + "\n\n" + row.Text
	}
	return engine.Message{Role: engine.User, Text: row.Text}
}

func whole(turn session.Turn) (messages []engine.Message) {
	for i := 0; i < len(turn); i++ {
		switch row := turn[i]; {
		case row.Kind == vault.RowUser:
			messages = append(messages, Message(row))
		case row.Kind == vault.RowAssistant && row.Text != "":
			messages = append(messages, engine.Message{Role: engine.Assistant, Text: row.Text})
		case row.Kind == vault.RowToolCall:
			n := 1
			for i+n < len(turn) && turn[i+n].Kind == vault.RowToolCall {
				n++
			}
			messages = append(messages, step(turn[i:i+n], turn[i+n:])...)
			i += n - 1
		}
	}
	if last := messages[len(messages)-1]; last.Role != engine.Assistant {
		messages = append(messages, unfinished(turn))
	}
	return messages
}

// step replays calls that were made together, with the start of their results.
// Servers refuse a call that has no result, so such a one is left out.
func step(calls, after session.Turn) []engine.Message {
	messages := []engine.Message{{Role: engine.Assistant, Text: calls[0].Text}}
	for _, call := range calls {
		at := slices.IndexFunc(after, func(row vault.SessionRow) bool { return row.CallID == call.CallID })
		if at < 0 || after[at].Kind != vault.RowToolResult {
			continue
		}
		messages[0].Calls = append(messages[0].Calls, engine.Call{ID: call.CallID, Name: call.Tool, Arguments: cmp.Or(string(call.Input), "{}")})
		messages = append(messages, engine.Message{
			Role: engine.ToolResult, CallID: call.CallID, Failed: after[at].Error != "", Text: clip.Text(session.Result(after[at]), 0, resultBytes),
		})
	}
	if len(messages) == 1 {
		return nil
	}
	return messages
}

func words(turn session.Turn) []engine.Message {
	var asked []string
	for _, row := range turn {
		if row.Kind == vault.RowUser {
			asked = append(asked, row.Text)
		}
	}
	said := unfinished(turn)
	if answer, _ := turn.Find(vault.RowAssistant); answer.Text != "" {
		said.Text = answer.Text
	}
	return []engine.Message{{Role: engine.User, Text: strings.Join(asked, "\n\n")}, said}
}

func unfinished(turn session.Turn) engine.Message {
	failure, _ := turn.Find(vault.RowError)
	return engine.Message{Role: engine.Assistant, Text: strings.TrimSpace(failure.Text + "\n\n(This turn ended before it was finished.)")}
}

// Recent returns the last messages, oldest first. It leaves out an earlier
// asking of the question, whose answer would steer the search for the next.
func Recent(turns []session.Turn, question string) []string {
	var messages []string
	for _, turn := range turns[max(0, len(turns)-recentTurns):] {
		if answer, ok := turn.Find(vault.RowAssistant); ok && !strings.EqualFold(turn[0].Text, question) {
			messages = append(messages, turn[0].Text, answer.Text)
		}
	}
	return messages
}

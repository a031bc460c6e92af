package engine

import (
	"encoding/json"
	"slices"
)

// A rewording changes the form of a conversation, and not what was said in it,
// for a server that has objected to that form. It may change the slice.
type rewording struct {
	objections []string
	apply      func([]Message) []Message
}

func rewordings() []rewording {
	return []rewording{
		{[]string{"after role 'tool'"}, separateResults},
		{[]string{"tool call id", "ids must be unique"}, renameCalls},
		{[]string{"invalid `signature`", "invalid signature", "corrupted thought signature"}, dropReasoning},
		{[]string{"must be passed back", "reasoning_content is missing"}, fillReasoning},
	}
}

// separateResults is for Mistral's models, which take no user message straight
// after a tool's result.
func separateResults(messages []Message) []Message {
	for i := 1; i < len(messages); i++ {
		if messages[i].Role == User && messages[i-1].Role == ToolResult {
			messages = slices.Insert(messages, i, Message{Role: Assistant, Text: "I have the results."})
		}
	}
	return messages
}

// renameCalls replaces the ids that another model gave earlier in the session.
func renameCalls(messages []Message) []Message {
	renamed := map[string]string{}
	for i, m := range messages {
		m.Calls, m.CallID, m.Signed = slices.Clone(m.Calls), renamed[m.CallID], nil
		for j, call := range m.Calls {
			m.Calls[j].ID = CallID()
			renamed[call.ID] = m.Calls[j].ID
		}
		messages[i] = m
	}
	return messages
}

// dropReasoning is for signatures that are bound to all that came before them,
// and so break when a long turn shortens its older results.
func dropReasoning(messages []Message) []Message {
	for i := range messages {
		messages[i].Signed = nil
	}
	return messages
}

// fillReasoning is for DeepSeek and Kimi, which want reasoning also with the
// calls of earlier turns, where none was kept.
func fillReasoning(messages []Message) []Message {
	for i, m := range messages {
		if m.Role == Assistant && m.Signed == nil {
			messages[i].Signed = json.RawMessage(encode(replay{Reasoning: " "}))
		}
	}
	return messages
}

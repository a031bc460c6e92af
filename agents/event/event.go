// Package event carries what happens in sessions to whoever is watching: the
// chat, the web client, the dreams.
//
// Events are for display, and the session's file is the record. Publishing never
// waits for a watcher; one that falls far behind is cut off, and reads the
// history again.
package event

import (
	"encoding/json"

	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/vault"
)

// The types of event, with the fields that each sets.
const (
	User     = "user_message" // Text, Attachments, Origin, FromAgent; ID if it steers
	Started  = "turn_started"
	Agent    = "agent"             // Phase start: Model. Phase end, the last event of every turn: Model, Usage, Error
	Chat     = "chat"              // State delta: Delta. State final: Text, the answer
	Thinking = "thinking"          // as Chat
	Tool     = "tool"              // ID, Tool, Summary. Phase call: Input, Text. Phase result or error: Text
	Memory   = "memory"            // Refs, Count, TopScore, Text
	Fallback = "model_fallback"    // Requested, Model, Text (the reason)
	Asked    = "question_asked"    // ID, Tool, Input, Text (what the call would do)
	Answered = "question_answered" // ID, Allowed
	Steer    = "steer_queued"      // ID, Text
	Todos    = "todo_updated"      // Todos
	Model    = "session_model"     // Model
	Status   = "status"            // Text, such as that the session is being compacted
	Reset    = "session_reset"     // ID of the archive
	Failed   = "turn_error"        // Error
	Queued   = "turn_queued"       // Ahead
	Dequeued = "turn_dequeued"     // it was taken out of the queue, steered or stopped
	Held     = "turn_held"         // Text (why, and until when); it starts again by itself
)

// The values of [Event.State] and [Event.Phase].
const (
	Delta  = "delta"
	Final  = "final"
	Start  = "start"
	End    = "end"
	Call   = "call"
	Result = "result"
	Error  = "error"
)

// An Event is one thing that happened in a session.
type Event struct {
	Type    string `json:"type"`
	Agent   string `json:"agent,omitempty"`
	Session string `json:"session,omitempty"` // its shortest name
	Turn    string `json:"turnId,omitempty"`

	State string `json:"state,omitempty"`
	Phase string `json:"phase,omitempty"`
	ID    string `json:"id,omitempty"`
	Text  string `json:"text,omitempty"`
	// Delta continues what the model has said since its last tool call, or since
	// the last Delta with Restart, which replaces all before it.
	Delta   string `json:"delta,omitempty"`
	Restart bool   `json:"restart,omitempty"`
	Error   string `json:"error,omitempty"`
	// Held says that the Error which ends a turn only puts it back in the queue.
	Held bool `json:"held,omitempty"`

	Tool    string          `json:"tool,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	Summary string          `json:"summary,omitempty"` // one line
	Allowed bool            `json:"allowed,omitempty"`

	Model     string           `json:"model,omitempty"`
	Requested string           `json:"requested,omitempty"`
	Usage     *vault.TurnUsage `json:"usage,omitempty"`
	Window    int              `json:"contextWindow,omitempty"`

	Refs     []string `json:"refs,omitempty"`
	Count    int      `json:"count,omitempty"`
	TopScore float64  `json:"topScore,omitempty"`
	Ahead    int      `json:"ahead,omitempty"`

	Todos       []session.Todo     `json:"todos,omitempty"`
	Attachments []vault.Attachment `json:"attachments,omitempty"`
	Origin      *vault.Origin      `json:"origin,omitempty"`
	FromAgent   string             `json:"from_agent,omitempty"`
}

package vault

import "encoding/json"

// The kinds of session row. A turn is a user message, a start, any number of
// tool calls, results and steering messages, an assistant message or an error,
// and an end.
// Readers skip kinds that they do not know.
const (
	RowUser       = "user_message"
	RowTurnStart  = "turn_start"
	RowToolCall   = "tool_call"
	RowToolResult = "tool_result"
	RowAssistant  = "assistant_message"
	RowThinking   = "thinking_message" // shown on request; never replayed or dreamed
	RowFallback   = "model_fallback"
	RowError      = "error"
	RowTurnEnd    = "turn_end"
)

// A SessionRow is one line of agents/NAME/sessions/ID.jsonl. The format only
// ever gains fields.
type SessionRow struct {
	Kind   string `json:"kind"`
	TS     int64  `json:"ts"` // epoch milliseconds
	Engine string `json:"engine,omitempty"`

	// Text is what the user or the agent said, and nothing else. On a tool call
	// it is what the agent said before calling, and on an error what it had said.
	Text string `json:"text,omitempty"`

	// Of a user message.
	Origin    *Origin  `json:"origin,omitempty"`
	Ephemeral string   `json:"ephemeral,omitempty"` // what the model was shown before Text
	Shown     []string `json:"shown,omitempty"`     // recall's keys of the passages in it
	Sources   []string `json:"sources,omitempty"`   // the files that the turn drew on; also of a tool result
	Steer     bool     `json:"steer,omitempty"`     // it was handed into a running turn
	SteerID   string   `json:"steer_id,omitempty"`
	FromAgent string   `json:"from_agent,omitempty"`

	Attachments []Attachment `json:"attachments,omitempty"`

	Private   bool `json:"private,omitempty"`   // the session has seen private text
	Untrusted bool `json:"untrusted,omitempty"` // it is, or was written in sight of, fetched, clipped or dropped text
	NoRecall  bool `json:"norecall,omitempty"`  // never a source, as when a turn only quoted recall

	// Of a tool call or its result.
	CallID string          `json:"callId,omitempty"`
	Tool   string          `json:"tool,omitempty"`
	Input  json.RawMessage `json:"input,omitempty"`
	Output json.RawMessage `json:"output,omitempty"`
	Error  string          `json:"error,omitempty"`
	Files  []string        `json:"files,omitempty"` // that the call wrote

	// Of a fallback.
	Requested string `json:"requested,omitempty"`
	Actual    string `json:"actual,omitempty"`
	Reason    string `json:"reason,omitempty"`

	// Of an error.
	Message       string `json:"message,omitempty"`
	ProviderError bool   `json:"providerError,omitempty"`

	// Of a turn's start or end.
	TurnID      string     `json:"turnId,omitempty"`
	Model       string     `json:"model,omitempty"`
	Usage       *TurnUsage `json:"usage,omitempty"`
	Rounds      int        `json:"rounds,omitempty"`
	ForcedFinal string     `json:"forced_final,omitempty"`
	Interrupted bool       `json:"interrupted,omitempty"`
	Held        bool       `json:"held,omitempty"` // it went back to the queue, and starts again
}

// An Attachment is a file that came with a user message. The home keeps its
// bytes under their hash.
type Attachment struct {
	Hash string `json:"hash"`
	Name string `json:"name"`
	MIME string `json:"mime"`
	Size int64  `json:"size"`
}

// An Origin says where a user message came from.
type Origin struct {
	Kind   string `json:"kind"`             // "human" for the user's own words, otherwise "agent" or "wake"
	Door   string `json:"door,omitempty"`   // "note", "drop", "queue", "cli" or "http"
	Path   string `json:"path,omitempty"`   // of the note or drop
	Parent string `json:"parent,omitempty"` // the turn that asked for this one
}

// TurnUsage sums the tokens of a turn's calls.
type TurnUsage struct {
	In        int `json:"tokens_in"`
	Out       int `json:"tokens_out"`
	Cached    int `json:"tokens_in_cached,omitempty"`
	Reasoning int `json:"tokens_out_reasoning,omitempty"`
	Context   int `json:"context_tokens"` // the size of the last request
}

package vault

// A SessionRow is one line of an agent's sessions/<id>.jsonl.
type SessionRow struct {
	Kind    string `json:"kind"` // "user_message", "assistant_message", …
	TS      int64  `json:"ts"`   // epoch milliseconds
	Text    string `json:"text,omitempty"`
	Origin  string `json:"origin,omitempty"`
	Private bool   `json:"private,omitempty"` // only local providers may see it
}

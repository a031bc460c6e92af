package rem

import (
	"encoding/json"
	"time"

	"github.com/somora/somora/vault"
)

// loopKey is where a session's meta says that a review loop is open, and when it
// was last used. What is said in one is about a dream's output, and goes to the
// wiki by that way.
const loopKey = "dreamLoopTs"

// loopExpiry is how long a review loop stays open with no message.
const loopExpiry = 24 * time.Hour

// loopEdges finds the starts and ends of review loops in rows that come last first.
type loopEdges map[string]bool // the calls that failed

func (failed loopEdges) of(row vault.SessionRow) (action string) {
	switch {
	case row.Kind == vault.RowToolResult && row.Error != "":
		failed[row.CallID] = true
	case row.Kind == vault.RowToolCall:
		var input struct{ Action string }
		if row.Tool == "dream_review" && !failed[row.CallID] && json.Unmarshal(row.Input, &input) == nil {
			action = input.Action
		}
		delete(failed, row.CallID)
	}
	return action
}

// outsideLoops keeps the messages outside review loops. open is the time of the
// last message in an open loop, or 0: before the messages, and after them.
func outsideLoops(messages []message, open int64) (kept []message, _ int64) {
	for _, m := range messages {
		switch {
		case m.loop == "end":
			open = 0
		case m.loop == "start", open != 0 && m.through-open < loopExpiry.Milliseconds():
			open = m.through
		default:
			open, kept = 0, append(kept, m)
		}
	}
	return kept, open
}

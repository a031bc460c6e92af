package history

import (
	"fmt"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/internal/clip"
)

const (
	noticeBytes = 200 // a result this short is as good as its notice
	spared      = 4   // of the newest results
)

// Shrink makes messages fit, if it can, by shortening tool results in place,
// and reports whether it changed any. Old results become one-line notices, all
// at once so that the provider's cache is broken seldom; the newest four go
// last, and the very newest keeps what there is room for.
func Shrink(messages []engine.Message, tokens int) (changed bool) {
	over := Size(messages) - tokens
	if over <= 0 {
		return false
	}
	var results []*engine.Message
	for i := range messages {
		if m := &messages[i]; m.Role == engine.ToolResult {
			results = append(results, m)
		}
	}
	for i, m := range results {
		if over <= 0 && i >= len(results)-spared {
			break
		}
		if len(m.Text) <= noticeBytes && len(m.Images) == 0 {
			continue
		}
		before, start := m.Tokens(), clip.Line(m.Text, noticeBytes/3)
		if i == len(results)-1 {
			start = clip.Text(m.Text, 0, len(m.Text)-over*engine.BytesPerToken-noticeBytes)
		}
		m.Text, m.Images = fmt.Sprintf("%s [The rest of these %d bytes was removed to make room; call the tool again if you need it.]", start, len(m.Text)), nil
		over, changed = over-before+m.Tokens(), true
	}
	return changed
}

package agents

import (
	"context"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
)

// Rights returns what a session's tools could reach, for the user to look at.
// Since no model is involved, that includes private text.
func (t *Team) Rights(ctx context.Context, agent, ref string) (*tool.Turn, error) {
	u := t.newTurn(inbox.Job{Agent: agent, Session: ref})
	u.Dry = true
	if err := u.locate(); err != nil {
		return nil, err
	}
	if err := u.open(ctx); err != nil {
		return nil, err
	}
	u.Turn.Local = true
	return u.Turn, nil
}

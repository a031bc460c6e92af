package agents

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
)

// roomyWindow has room for all of somora's own tools.
const roomyWindow = 24_000

// Cramped names each model whose window keeps tools from an agent, with the
// remedy. It starts no MCP server, and so does not count their tools.
func (t *Team) Cramped(ctx context.Context) (lines []string) {
	short := map[string][]string{}
	all, _ := t.List()
	for _, def := range all {
		if model, err := t.gate.Resolve(def.Model); err != nil || model.ContextWindow >= roomyWindow {
			continue
		}
		u, err := t.dryTurn(ctx, inbox.Job{Agent: def.Name, Session: "a new session"})
		if err != nil || u.choose() != nil {
			continue // List reports what is wrong with an agent
		}
		u.Turn.Tools = tool.Filter{Deny: []string{"mcp__*"}, Within: new(u.Turn.Tools)}
		if u.equip(ctx); len(u.LeftOut) > 0 {
			model := fmt.Sprintf("%s has a contextWindow of %d", u.model, u.model.ContextWindow)
			short[model] = append(short[model], fmt.Sprintf("%s %d of %d", def.Name, len(u.tools), len(u.Offered)))
		}
	}
	for _, model := range slices.Sorted(maps.Keys(short)) {
		lines = append(lines, fmt.Sprintf("%s, so agents get fewer tools (%s); raise it in config.yaml if the server allows", model, strings.Join(short[model], ", ")))
	}
	return lines
}

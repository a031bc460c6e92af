package agents

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/somora/somora/agents/builtin"
	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/tool"
)

// offer returns the tools that the turn may use.
func (u *turn) offer(ctx context.Context) []tool.Tool {
	host := builtin.Host{
		Model: func() gate.Model { return u.model }, Models: u.gate.Models, Sessions: u.Sessions, Load: u.loadFile, Describe: u.describe,
		SetModel: func(ref string) error { return u.SetModel(u.Agent.Name, u.Session.ID, ref) },
		SetTodos: func(todos []session.Todo) error {
			u.publish(event.Event{Type: event.Todos, Todos: todos})
			return u.Session.Set(map[string]any{session.KeyTodos: todos})
		},
	}
	sources := append([]tool.Source{host.Tools()}, u.sources...)
	for _, e := range u.extensions {
		if e.Tools != nil {
			sources = append(sources, e.Tools)
		}
	}
	return tool.Offer(ctx, u.Turn, sources...)
}

// equip gives the turn its tools. They may take two fifths of the request; in a
// small window, those for the vault and for files are the ones that stay.
func (u *turn) equip(ctx context.Context) {
	u.tools = u.offer(ctx)
	for _, t := range u.tools {
		u.Offered = append(u.Offered, t.Name)
	}
	rank := func(t tool.Tool) int {
		first := []string{"plan_write", "submit_plan", "memory_search", "memory_get", "memory_write", "file_read", "exec", "note_", "file_", "memory_", "web_", "skill", "agent_ask", "spawn_"}
		at := slices.IndexFunc(first, func(start string) bool { return strings.HasPrefix(t.Name, start) })
		return cmp.Or(at+1, len(first)+1)
	}
	room := u.budget() * 2 / 5
	for _, t := range slices.SortedStableFunc(slices.Values(u.tools), func(a, b tool.Tool) int { return rank(a) - rank(b) }) {
		if size := (engine.Request{Tools: []engine.Tool{describeTool(t)}}).Tokens(); size <= room {
			room -= size
		} else {
			u.LeftOut = append(u.LeftOut, t.Name)
		}
	}
	u.tools = slices.DeleteFunc(u.tools, func(t tool.Tool) bool { return slices.Contains(u.LeftOut, t.Name) })
	if len(u.LeftOut) > 0 && len(u.past) == 0 {
		u.publish(event.Event{Type: event.Status, Text: "The model's contextWindow has no room for these tools: " + strings.Join(u.LeftOut, ", ")})
	}
}

func describeTool(t tool.Tool) engine.Tool {
	return engine.Tool{Name: t.Name, Description: t.Description, Parameters: t.Parameters}
}

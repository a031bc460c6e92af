package agents

import (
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

// equip gives the turn its tools, and returns the system prompt that goes with
// them. They may take two fifths of the request, and give way further until a
// fifth is left for recall and the conversation. They do so in large steps, so
// that a session's prompt stays the same from turn to turn.
func (u *turn) equip(ctx context.Context) (system []Block) {
	all := u.rouse(u.offer(ctx))
	for _, t := range all {
		u.Offered = append(u.Offered, t.Name)
	}
	for _, tenths := range []int{4, 2, 1, 0} {
		u.tools, u.LeftOut = fitTools(all, u.budget()*tenths/10)
		if system = u.blocks(ctx); u.room(u.prefix(system)) >= min(u.budget()/5, maxRecallTokens) {
			break
		}
	}
	if len(u.LeftOut) > 0 && len(u.past) == 0 {
		u.publish(event.Event{Type: event.Status, Text: "The model's contextWindow has no room for these tools: " + strings.Join(u.LeftOut, ", ")})
	}
	return system
}

// rouse takes Idle off the tools that can do something by now, so that requests
// describe them for the rest of the turn. An engine with its own loop is told of
// its tools only once, and so of all.
func (u *turn) rouse(tools []tool.Tool) []tool.Tool {
	for i, t := range tools {
		if t.Idle != nil && (u.model.OwnLoop() || !t.Idle(u.Turn)) {
			tools[i].Idle = nil
		}
	}
	return tools
}

// fitTools keeps the tools that fit in some tokens, first those for the vault and
// for files. The lesser ones stay or go by family, such as task_*, since one of
// them is of no use without the others.
func fitTools(all []tool.Tool, room int) (kept []tool.Tool, leftOut []string) {
	first := []string{
		"plan_write", "submit_plan", "memory_search", "memory_get", "memory_write", "file_read", "exec", "note_", "file_", "web_", "skill",
		"agent_ask", "spawn_", "memory_", "mcp__",
	}
	type family struct {
		rank  int
		name  string
		tools []engine.Tool
	}
	var families []family
	for _, t := range all { // which are sorted by name
		f := family{rank: slices.IndexFunc(first, func(start string) bool { return strings.HasPrefix(t.Name, start) }), name: t.Name}
		if f.rank < 0 {
			f.rank = len(first)
			f.name, _, _ = strings.Cut(t.Name, "_")
		}
		if len(families) == 0 || families[len(families)-1].name != f.name {
			families = append(families, f)
		}
		last := &families[len(families)-1]
		last.tools = append(last.tools, describeTool(t))
	}
	slices.SortStableFunc(families, func(a, b family) int { return a.rank - b.rank })
	for _, f := range families {
		if size := (engine.Request{Tools: f.tools}).Tokens(); size <= room {
			room -= size
			continue
		}
		if f.rank < len(first)-1 {
			room = 0 // or a small tool would stay in place of the one that it serves
		}
		for _, t := range f.tools {
			leftOut = append(leftOut, t.Name)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(t tool.Tool) bool { return slices.Contains(leftOut, t.Name) }), leftOut
}

func describeTool(t tool.Tool) engine.Tool {
	return engine.Tool{Name: t.Name, Description: t.Description, Parameters: t.Parameters}
}

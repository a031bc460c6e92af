package agents

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
)

// A Preview is what a session's next turn would start from.
type Preview struct {
	Agent   string `json:"agent"`
	Session string `json:"session"`

	Model    string          `json:"model"` // "" if none is configured
	Local    bool            `json:"local,omitempty"`
	Thinking engine.Thinking `json:"thinking,omitempty"`
	Sampling engine.Sampling `json:"sampling,omitzero"`
	Mode     tool.Mode       `json:"permissions"`

	Private   bool `json:"private,omitempty"`
	Untrusted bool `json:"untrusted,omitempty"`

	// Tokens of the window are in use, and at CompactAt old turns are summarised.
	Tokens    int `json:"tokens"`
	Window    int `json:"contextWindow"`
	CompactAt int `json:"compactAt"`
	Turns     int `json:"turns"` // since the summary

	Todos    []session.Todo `json:"todos,omitempty"`
	Warnings []string       `json:"warnings,omitempty"`

	System     string     `json:"system,omitempty"`
	Blocks     []Block    `json:"blocks,omitempty"`
	Tools      []ToolInfo `json:"tools,omitempty"`
	ToolTokens int        `json:"toolTokens"`
	Budgets    Budgets    `json:"budgets"`
}

// ToolInfo describes a tool that an agent could have.
type ToolInfo struct {
	Name        string         `json:"name"`
	Toolset     string         `json:"toolset"`
	Description string         `json:"description"`
	Parameters  map[string]any `json:"parameters"`
	Enabled     bool           `json:"enabled"` // by the agent's settings
}

// dryTurn opens a turn that writes no session and tells no watcher.
func (t *Team) dryTurn(ctx context.Context, job inbox.Job) (*turn, error) {
	u := t.newTurn(job)
	u.Dry = true
	if err := u.locate(); err != nil {
		return nil, err
	}
	return u, u.open(ctx)
}

// Rights returns what a session's tools could reach, for the user to look at.
// Since no model is involved, that includes private text.
func (t *Team) Rights(ctx context.Context, agent, ref string) (*tool.Turn, error) {
	u, err := t.dryTurn(ctx, inbox.Job{Agent: agent, Session: ref})
	if err != nil {
		return nil, err
	}
	u.Turn.Local = true
	return u.Turn, nil
}

// Preview changes nothing and calls no model.
func (t *Team) Preview(ctx context.Context, agent, ref string) (Preview, error) {
	u, err := t.dryTurn(ctx, inbox.Job{Agent: agent, Session: ref})
	if err != nil {
		return Preview{}, err
	}
	p := Preview{Agent: u.Agent.Name, Session: u.Session.Name, Mode: u.Turn.Mode, Turns: len(u.past), Budgets: u.config.Budgets}
	if err := u.choose(); errors.Is(err, gate.ErrPrivate) {
		p.Warnings = append(p.Warnings, fmt.Sprintf("%s is not local and will not be asked, because %s", u.model, u.why))
	} else if err != nil {
		p.Warnings = append(p.Warnings, err.Error())
	}
	if u.model.ID == "" {
		u.tools = u.offer(ctx)
		p.Blocks = u.blocks(ctx)
	} else {
		p.Blocks = u.equip(ctx)
		p.Model, p.Local, p.Window = u.model.String(), u.model.Local, u.model.ContextWindow
		p.Thinking, p.Sampling = u.thinking, u.sampling.Over(u.model.Sampling)
	}
	prefix := u.prefix(p.Blocks)
	p.System, p.ToolTokens = prefix.System, engine.Request{Tools: prefix.Tools}.Tokens()
	p.Tokens, p.CompactAt = u.size(prefix, u.replay(u.share(u.room(prefix)))), int(u.config.Compaction.TriggerRatio*float64(u.budget()))
	p.Private, p.Untrusted, p.Todos = u.Turn.Private(), u.Turn.Untrusted(), session.Value[[]session.Todo](u.Meta, session.KeyTodos)
	p.Warnings = append(p.Warnings, u.warnings(p.Blocks)...)

	filter := u.Turn.Tools
	u.Turn.Tools = tool.Filter{}
	for _, t := range u.offer(ctx) {
		p.Tools = append(p.Tools, ToolInfo{t.Name, t.Toolset, t.Description, t.Parameters, filter.Allows(t.Name, t.Toolset)})
	}
	return p, nil
}

func (u *turn) warnings(blocks []Block) (all []string) {
	over := func(what, text string, budget int) {
		if n := len([]rune(text)); n > budget {
			all = append(all, fmt.Sprintf("%s has %d characters, and its budget is %d; every turn pays for them", what, n, budget))
		}
	}
	for _, file := range u.Agent.Files {
		data, _ := u.vault.Read(file) // it was read a moment ago
		over(file, string(data), u.config.Budgets.PersonaFile)
	}
	over("the persona", u.Agent.Persona, u.config.Budgets.PersonaTotal)
	for _, block := range blocks {
		if block.Name == TeamSlot.String() {
			over("the team block", block.Text, u.config.Budgets.TeamBlock)
		}
	}
	if len(u.LeftOut) > 0 {
		all = append(all, fmt.Sprintf("the contextWindow of %s has no room for these tools: %s", u.model, strings.Join(u.LeftOut, ", ")))
	}
	return all
}

// Invoke runs one of an agent's tools for the user, who thereby allows the call
// and may see private text. No model is involved and no session is written.
func (t *Team) Invoke(ctx context.Context, run vault.Run, agent, name string, input json.RawMessage) (tool.Result, error) {
	u, err := t.dryTurn(ctx, inbox.Job{ID: run.ID, Agent: agent, Run: run})
	if err != nil {
		return tool.Result{}, err
	}
	u.model, _ = u.wanted() // only analyze_file needs one, and then says so
	u.Turn.Local = true
	u.tools = u.offer(ctx)
	chosen, err := u.toolNamed(name)
	var result tool.Result
	if err == nil {
		result, err = u.execute(ctx, chosen, input, time.Hour)
	}
	if err != nil {
		return result, fmt.Errorf("%w: %w", ErrBadCall, err)
	}
	return result, nil
}

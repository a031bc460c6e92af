package role

import (
	"cmp"
	"context"
	_ "embed" // for the description
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault/note"
)

const findingKind = "agent"

//go:embed agent_create.md
var draftText string

type definition struct {
	Name        string   `json:"name" jsonschema:"one word"`
	Description string   `json:"description"`
	Prompt      string   `json:"instructions"`
	Kind        string   `json:"kind,omitempty"`
	Tools       []string `json:"tools,omitempty" jsonschema:"the only ones it may use; leave out for all"`
}

func (r *Roles) draft(_ context.Context, u *tool.Turn, in definition) (tool.Result, error) {
	in.Kind = cmp.Or(in.Kind, persona.Chat)
	_, taken := r.team.Resolve(in.Name)
	switch err := persona.CheckName(in.Name); {
	case err != nil:
		return tool.Result{}, err
	case taken:
		return tool.Result{}, fmt.Errorf("an agent is called %s already; choose another name", in.Name)
	case strings.TrimSpace(in.Prompt) == "" || in.Kind != persona.Chat && in.Kind != persona.Builder:
		return tool.Result{}, errors.New("an agent needs instructions, and its kind is chat or builder")
	case u.Private():
		return tool.Result{}, errors.New("this conversation has seen private notes, and any model may read an agent's instructions; the user can ask in a new session")
	}
	tools := "all that the config allows"
	if in.Tools != nil {
		tools = cmp.Or(strings.Join(in.Tools, ", "), "none")
	}
	body := review.Code(fmt.Sprintf("Description: %s\nKind (it cannot be changed later): %s\nTools: %s", in.Description, in.Kind, tools))
	if u.Untrusted() {
		body += "\n\nIt was drafted with text from outside in sight, so read it with care."
	}
	payload, err := json.Marshal(in)
	if err != nil {
		return tool.Result{}, err
	}
	ids, err := r.board.Propose(review.Series{Name: "New agents"},
		review.Finding{Kind: findingKind, Agent: u.Agent, Title: "Create the agent " + in.Name, Body: body, Text: in.Prompt, Payload: payload})
	if err != nil {
		return tool.Result{}, err
	}
	shown, err := r.board.Show(ids[0])
	return tool.Result{Text: fmt.Sprintf("Not created yet. Tell the user that the draft waits for their tick in %s (or `somora review apply %s`).", shown.Path, ids[0])}, err
}

func (r *Roles) create(_ context.Context, tick review.Tick) (string, error) {
	var def definition
	if err := json.Unmarshal(tick.Payload, &def); err != nil {
		return "", err
	}
	set := map[string]any{"description": note.Inert(note.OneLine(def.Description)), "kind": def.Kind}
	if def.Tools != nil {
		set["allowed_tools"] = def.Tools
	}
	return "Created @" + def.Name + ".", r.team.Create(tick.Run, def.Name, persona.Change{Prompt: new(note.Inert(tick.Text)), Set: set})
}

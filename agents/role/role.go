// Package role lends one agent's definition to another's conversation, and drafts
// new definitions for the user to review.
//
// A role brings instructions and takes rights away. The conversation keeps its
// agent, model, memory and folder, and gains no tool that it did not have.
package role

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/internal/offer"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/templates"
)

// key names the role among a session's settings.
const key = "role"

// Roles applies and drafts definitions. It is safe for concurrent use.
type Roles struct {
	team  *agents.Team
	board *review.Board
}

// New adds roles and drafts to a team.
func New(team *agents.Team, board *review.Board) *Roles {
	r := &Roles{team, board}
	tools := tool.Lazy(func() tool.List {
		return tool.List{tool.New("agent_create", "agents", draftText, r.draft).Choose("kind", persona.Chat, persona.Builder)}
	})
	board.Register(findingKind, review.Kind{Apply: r.create, Alone: true})
	team.Extend(agents.Extension{
		Tools: tools, Prepare: r.prepare,
		Frame: func(_ context.Context, s *agents.Scene) string {
			if drafting(s) {
				return templates.Prompt("create-agent")
			}
			return ""
		},
	})
	return r
}

func drafting(s *agents.Scene) bool { return strings.HasPrefix(s.Turn.Words, "/create-agent") }

func (r *Roles) prepare(_ context.Context, s *agents.Scene) error {
	if !drafting(s) {
		offer.Sparingly(r.team, s, "", "agent_create")
	}
	name := session.Value[string](s.Meta, key)
	if name == "" {
		return nil
	}
	def, err := r.find(s.Agent, name)
	if err != nil && s.Dry {
		return nil
	} else if err != nil {
		return fmt.Errorf("this conversation's role cannot be used; end it with /role none: %w", err)
	}
	s.Agent.Persona, s.Agent.Files = def.Persona, slices.Concat(s.Agent.Files, def.Files)
	s.Turn.Mode = s.Turn.Mode.Narrow(def.Permissions)
	s.Turn.Tools, s.Turn.Skills = s.Turn.Tools.And(def.ToolFilter()), s.Turn.Skills.And(def.SkillFilter())
	return nil
}

func (r *Roles) find(wearer agents.Definition, name string) (agents.Definition, error) {
	folder, err := r.team.Folder(strings.TrimPrefix(name, "@"))
	if err != nil {
		return agents.Definition{}, err
	}
	if folder.Kind == persona.Builder || wearer.Kind == persona.Builder {
		return agents.Definition{}, fmt.Errorf("%w: a builder neither takes a role nor is one", agents.ErrBadCall)
	}
	return folder.Definition, folder.Err()
}

// Of returns a session's role, or "".
func (r *Roles) Of(agent, ref string) (string, error) {
	_, s, err := r.team.OpenSession(agent, ref)
	if err != nil {
		return "", err
	}
	meta, err := s.Meta()
	return session.Value[string](meta, key), err
}

// Set gives a session a role from its next turn on. "" ends it.
func (r *Roles) Set(agent, ref, name string) error {
	wearer, err := r.team.Folder(agent)
	if err != nil {
		return err
	}
	var value any
	if name != "" {
		def, err := r.find(wearer.Definition, name)
		if err != nil {
			return err
		}
		value = def.Name
	}
	_, s, err := r.team.OpenSession(agent, ref)
	if err != nil {
		return err
	}
	return s.Set(map[string]any{key: value})
}

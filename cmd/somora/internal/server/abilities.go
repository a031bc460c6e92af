package server

import (
	"net/http"
	"slices"

	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/vault"
)

func (s *server) abilityRoutes(m mux) {
	m.json("GET /agents/{agent}/abilities", func(r *http.Request) (any, error) { return s.abilities(r) })
	m.json("PUT /agents/{agent}/abilities", withBody(s.switchAbility))
}

// Abilities are the tools and skills that the config allows an agent.
type Abilities struct {
	Abilities []Ability `json:"abilities"`
	RunID     string    `json:"run,omitempty"` // that undoes the change just made
}

// An Ability is a tool or a skill, and its switch.
type Ability struct {
	Group       string `json:"group"` // "tools" or "skills"
	Name        string `json:"name"`
	Enabled     bool   `json:"enabled"`
	Toolset     string `json:"toolset,omitempty"`
	Description string `json:"description,omitempty"`
	Locked      string `json:"locked,omitempty"`      // why the switch cannot turn it on
	Unavailable string `json:"unavailable,omitempty"` // what a skill lacks
}

func (s *server) abilities(r *http.Request) (Abilities, error) {
	folder, err := s.folder(r.PathValue("agent"))
	if err != nil {
		return Abilities{}, err
	}
	preview, err := s.preview(r)
	all := []Ability{}
	for _, t := range preview.Tools {
		if !t.Enabled && folder.ToolFilter().Allows(t.Name, t.Toolset) {
			continue // it is for other kinds of agent, so its switch would change nothing
		}
		all = append(all, Ability{
			Group: persona.Tools, Name: t.Name, Enabled: t.Enabled, Toolset: t.Toolset, Description: t.Description,
			Locked: folder.Lock(persona.Tools, t.Name, t.Toolset),
		})
	}
	for _, skill := range s.Skills.List() {
		all = append(all, Ability{
			Group: persona.Skills, Name: skill.Name, Enabled: folder.SkillFilter().Allows(skill.Name, ""), Description: skill.Description,
			Locked: folder.Lock(persona.Skills, skill.Name, ""), Unavailable: skill.Unavailable,
		})
	}
	return Abilities{Abilities: all}, err
}

// Switch turns an ability on or off.
type Switch struct {
	Group   string `json:"group"`
	Name    string `json:"name"`
	Enabled *bool  `json:"enabled"`
}

func (s *server) switchAbility(r *http.Request, body Switch) (any, error) {
	before, err := s.abilities(r)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(before.Abilities, func(a Ability) bool { return a.Group == body.Group && a.Name == body.Name })
	if at < 0 || body.Enabled == nil {
		return nil, errorf(http.StatusBadRequest, `send {"group", "name", "enabled"} of one of the abilities that GET lists`)
	}
	folder, err := s.folder(r.PathValue("agent"))
	if err != nil {
		return nil, err
	}
	run := vault.NewRun("Switch " + headline(body.Name) + " for the agent " + folder.Name)
	if err := folder.Switch(run, body.Group, body.Name, before.Abilities[at].Toolset, *body.Enabled); err != nil {
		return nil, err
	}
	after, err := s.abilities(r)
	after.RunID = run.ID
	return after, err
}

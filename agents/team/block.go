package team

import (
	"context"
	"slices"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/internal/clip"
	"github.com/somora/somora/agents/team/chart"
	"github.com/somora/somora/templates"
)

const descriptionBytes = 160

// block is the team as an agent's system prompt shows it.
func (c *Crew) block(_ context.Context, s *agents.Scene) string {
	current, _ := c.Chart.Load()
	asks := slices.Contains(s.Offered, "agent_ask") || s.Model.ID == ""
	if slices.Contains(s.LeftOut, "agent_ask") || !asks && len(current.Agents) == 0 {
		// Without a way to ask them, colleagues would only take room.
		if len(current.Rules) == 0 && current.Principal.About == "" {
			return ""
		}
		return current.Render(s.Turn.Agent, nil)
	}
	var members []chart.Member
	all, _ := c.team.List()
	for _, def := range all {
		m := chart.Member{Name: def.Name, Closed: c.accepts(def, Rights{For: []string{s.Turn.Agent}}) != nil}
		if len(current.Entry(def.Name).InvolveFor) == 0 && !c.team.Privacy().Any(def.Files) {
			m.Description = clip.Line(def.Description, descriptionBytes)
		}
		members = append(members, m)
	}
	if len(members) < 2 && current.Version == 0 && len(current.Rules) == 0 {
		return ""
	}
	text := current.Render(s.Turn.Agent, members)
	if asks && len(members) > 1 {
		text += "\n\n" + templates.Prompt("team")
	}
	return text
}

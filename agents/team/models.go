package team

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/gate"
)

// assignmentKey binds the work that is handed to an agent to one assignment.
const assignmentKey = "subagent_assignment"

// A choice is the models of a piece of work, in fallback order. With none, the
// agent runs on its own.
type choice struct {
	models []gate.Model
	note   string // why they are not those that its definition names
}

// choose picks the models for work. wish is the one that the caller has asked for.
func (c *Crew) choose(from Caller, def agents.Definition, sub bool, wish string) (pick choice, err error) {
	g, assignments := c.team.Gate(), c.config.Load().Assignments
	var bound string
	if err := def.Decode(assignmentKey, &bound); err != nil {
		return pick, fmt.Errorf("%w: the definition of %s: %w", ErrRefused, def.Name, err)
	}
	name, assigned := bound, named(assignments, bound)
	if len(assigned.Models) == 0 {
		if bound != "" && len(g.Models()) > 1 {
			pick.note = fmt.Sprintf("config.yaml has no model_assignments.%s, to which %s is bound", bound, def.Name)
		}
		if !sub && wish == "" {
			return pick, nil
		}
		name, assigned = subagents, named(assignments, subagents)
	}
	pick.models = c.resolve(assigned.Models...)
	self, err := g.Override(from.Provider, from.Model)
	if assigned.AllowSelf && err == nil {
		pick.models = append(pick.models, self)
	}
	free := len(pick.models) == 0
	if wish == "" {
		if free && def.Name == from.Agent && err == nil {
			pick.models = append([]gate.Model{self}, c.resolve(def.Fallback...)...)
		}
		return pick, nil
	}
	first, err := g.Resolve(wish)
	if err != nil {
		return pick, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if free {
		pick.models = c.resolve(def.Fallback...)
	} else if !slices.Contains(refs(pick.models), first.String()) {
		return pick, fmt.Errorf("%w: %s is not in model_assignments.%s; leave the model out, or choose one of %s", ErrRefused, wish, name, strings.Join(refs(pick.models), ", "))
	}
	pick.models = append([]gate.Model{first}, slices.DeleteFunc(pick.models, func(m gate.Model) bool { return m.String() == first.String() })...)
	return pick, nil
}

// discreet returns nil if private text can be given to an agent. It would
// otherwise get no answer, and close a colleague's session to its model for good.
func (c *Crew) discreet(def agents.Definition, pick choice, sessionModel string) error {
	chain := pick.models
	if len(chain) == 0 {
		chain = c.resolve(append([]string{cmp.Or(sessionModel, def.Model)}, def.Fallback...)...)
	}
	if slices.ContainsFunc(chain, func(m gate.Model) bool { return m.Local }) {
		return nil
	}
	return fmt.Errorf("%w: this conversation holds private notes, and %s would not run on a local model; do the work yourself", ErrRefused, def.Name)
}

// resolve leaves out the models that the config lacks.
func (c *Crew) resolve(names ...string) (models []gate.Model) {
	for _, name := range names {
		if model, err := c.team.Gate().Resolve(name); err == nil {
			models = append(models, model)
		}
	}
	return models
}

func refs(models []gate.Model) (names []string) {
	for _, model := range models {
		names = append(names, model.String())
	}
	return names
}

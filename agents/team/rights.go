package team

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
)

// Rights are the most that a piece of work may do.
type Rights struct {
	// For names who is behind it: the agent that works with its own rights, and
	// then each sub-agent down to the caller. It is empty for the user, who
	// restricts nothing.
	For  []string  `json:"for,omitempty"`
	Mode tool.Mode `json:"mode,omitempty"`
	// Depth counts the sub-agents above it, and itself if it is one.
	Depth int `json:"depth,omitempty"`
	// Addresses are those in its text that no model has made up.
	Addresses []string `json:"addresses,omitempty"`

	// The rest bind only a sub-agent.
	Tools     []string    `json:"tools,omitempty"`
	Skills    tool.Filter `json:"skills,omitzero"`
	Workspace string      `json:"workspace,omitempty"`
	Project   string      `json:"project,omitempty"`
}

// A Caller is a turn that hands work over, as it was at one moment. It may be
// kept, as JSON in the home, for work that starts later. The zero Caller is the user.
type Caller struct {
	Job     string `json:"job,omitempty"`
	Agent   string `json:"agent,omitempty"`
	Session string `json:"session,omitempty"`
	Rights  Rights `json:"rights,omitzero"`

	Private   bool `json:"private,omitempty"`
	Untrusted bool `json:"untrusted,omitempty"`
	// Builder says that its turns have caps of their own, and no budget to share.
	Builder bool `json:"builder,omitempty"`
	// Provider and Model are those that it runs on.
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`

	turn *tool.Turn
}

// Caller describes a running turn. Take it in the tool call that hands work over.
func (c *Crew) Caller(u *tool.Turn) (Caller, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.turns[u.Job]
	if t == nil {
		return Caller{}, fmt.Errorf("%w: only a running turn can do that; from outside, use POST /spawn-async or POST /chat/send", ErrRefused)
	}
	s := t.scene
	rights := Rights{
		For: []string{u.Agent}, Mode: u.Mode, Depth: t.rights.Depth,
		Tools: s.Offered, Skills: u.Skills, Workspace: u.Workspace, Project: u.Project,
	}
	if kindOf(t.owner) == work.Sub {
		rights.For = append(slices.Clone(t.rights.For), u.Agent)
	}
	return Caller{
		Job: u.Job, Agent: u.Agent, Session: u.Session, Rights: rights, Private: u.Private(), Untrusted: u.Untrusted(),
		Builder: s.Agent.Kind == persona.Builder, Provider: s.Model.Provider, Model: s.Model.ID, turn: u,
	}, nil
}

func kindOf(job work.Job) string {
	if job.Brief == nil {
		return ""
	}
	return job.Brief.Kind
}

// rightsFor returns what a caller gives a piece of work.
func (from Caller) rightsFor(w Work) Rights {
	rights := from.Rights
	if w.Sub {
		rights.Depth++
	} else {
		rights = Rights{For: rights.For, Mode: rights.Mode, Depth: rights.Depth}
	}
	if from.Private || from.Untrusted {
		users := from.Agent == "" && !from.Untrusted
		rights.Addresses = slices.DeleteFunc(tool.Addresses(w.Text), func(address string) bool {
			return !users && (from.turn == nil || !from.turn.Saw(address))
		})
	}
	return rights
}

func rightsOf(job work.Job) (rights Rights, err error) {
	if job.HandedOver() {
		err = json.Unmarshal(job.Brief.Rights, &rights)
	}
	return rights, err
}

// narrow cuts a turn down to the rights of its line.
func (c *Crew) narrow(t *turn) (err error) {
	s, brief := t.scene, t.owner.Brief
	if !t.owner.HandedOver() {
		// A wake can outlive the record of the turn that caused it, and with it that turn's rights.
		if t.owner.Origin == inbox.OriginWake && t.owner.Parent != "" {
			s.Turn.Keep()
		}
		return nil
	}
	if t.rights, err = rightsOf(t.owner); err != nil {
		return fmt.Errorf("the record of this work's rights is damaged; hand it over again: %w", err)
	}
	if len(brief.Models) > 0 {
		s.Job.Provider, s.Job.Model, s.Agent.Fallback = t.owner.Provider, t.owner.Model, brief.Models[1:]
	}
	rights, u := t.rights, s.Turn
	if u.Give(rights.Addresses...); len(rights.For) == 0 {
		return nil
	}
	u.Mode = u.Mode.Narrow(cmp.Or(rights.Mode, tool.Ask))
	if brief.Kind == work.Ask {
		return c.accepts(s.Agent, rights) // the settings may have changed while it waited
	}
	u.Keep(rights.Tools...)
	u.Skills, u.Workspace, u.Project = u.Skills.And(rights.Skills), rights.Workspace, rights.Project
	return nil
}

// power says what an agent can do that makes it choose its callers, or "".
func (c *Crew) power(def agents.Definition) string {
	switch {
	case c.ceiling.Shell.Allows(def.Name):
		return "a shell"
	case def.Kind == persona.Builder:
		return "a project folder"
	case def.Workspace == "":
		return ""
	}
	common, _ := c.ceiling.Folder(c.vault.Home(), "") // the default is always allowed
	if own, err := c.ceiling.Folder(c.vault.Home(), def.Workspace); err == nil && !vault.Holds(common, own) {
		return "a project folder"
	}
	return ""
}

// accepts returns nil if a colleague takes work from all who are behind it.
func (c *Crew) accepts(def agents.Definition, rights Rights) error {
	power := c.power(def)
	if power == "" {
		return nil
	}
	listed := named(c.config.Load().Limits.Callers, def.Name)
	for _, agent := range rights.For {
		if agent != def.Name && !lists(listed, agent) {
			return fmt.Errorf("%w: %s has %s, so it takes work only from the agents in team.callers.%s of config.yaml; the user can add %s there, or ask %s directly",
				ErrRefused, def.Name, power, def.Name, agent, def.Name)
		}
	}
	return nil
}

func lists(callers []string, agent string) bool {
	return slices.ContainsFunc(callers, func(name string) bool { return name == "*" || strings.EqualFold(name, agent) })
}

// OpenTo names the agents whose team.callers list a caller.
func (c *Crew) OpenTo(caller string) (names []string) {
	for name, callers := range c.config.Load().Limits.Callers {
		if lists(callers, caller) {
			names = append(names, name)
		}
	}
	return names
}

// Accepts returns nil if an agent, as a colleague, takes work from a caller.
func (c *Crew) Accepts(from Caller, agent string) error {
	def, err := c.colleague(agent)
	if err != nil {
		return err
	}
	return c.accepts(def, from.Rights)
}

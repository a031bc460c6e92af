// Package offer keeps the tools of a turn few. Tools that organise work go to the
// coordinator, and to agents whose settings name them; never to a sub-agent.
package offer

import (
	"slices"
	"strings"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox/work"
)

// Named returns the patterns by which an agent's settings ask for particular tools.
func Named(def agents.Definition) []string {
	return slices.DeleteFunc(slices.Concat(def.Tools.Allow, def.AllowedTools), func(p string) bool { return strings.TrimSpace(p) == "*" })
}

// SubPrefix begins the name of a sub-agent's session.
const SubPrefix = "sub-"

// Sub reports whether a turn is a sub-agent's.
func Sub(job work.Order) bool {
	return job.Brief != nil && job.Brief.Kind == work.Sub || strings.HasPrefix(job.Session, SubPrefix)
}

// Sparingly hides those of a toolset's tools that the turn is not to have.
func Sparingly(t *agents.Team, s *agents.Scene, toolset string, names ...string) {
	if lead, _ := t.Resolve(agents.Somora); !Sub(s.Job) && lead == s.Agent.Name {
		return
	}
	s.Turn.Hide(slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !Sub(s.Job) && slices.ContainsFunc(Named(s.Agent), func(p string) bool { return tool.Match(p, name, toolset) })
	})...)
}

package server

import (
	"net/http"

	"github.com/somora/somora/agents/skill"
	"github.com/somora/somora/agents/tool/mcp"
	"github.com/somora/somora/agents/tool/shell"
)

// Toolbox is the state of what tools rest on.
type Toolbox struct {
	Servers []mcp.Status  `json:"servers"`
	Skills  []skill.Skill `json:"skills"`
	Jobs    []shell.Job   `json:"jobs"`
}

func (s *server) toolRoutes(m mux) {
	m.json("GET /toolbox", func(*http.Request) (any, error) { return s.toolbox(), nil })
	m.json("POST /toolbox/check", func(r *http.Request) (any, error) {
		if err := s.Owner.Searchable(r.Context(), false); err != nil {
			return nil, err
		}
		s.MCPClient.Check(r.Context())
		return s.toolbox(), nil
	})
}

func (s *server) toolbox() Toolbox {
	return Toolbox{
		Servers: append([]mcp.Status{}, s.MCPClient.Status()...),
		Skills:  append([]skill.Skill{}, s.Skills.List()...),
		Jobs:    append([]shell.Job{}, s.Shell.Jobs()...),
	}
}

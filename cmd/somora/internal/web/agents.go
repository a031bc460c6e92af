package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/cmd/somora/internal/server"
)

// A face is an agent as lists show it.
type face struct {
	server.Agent
	Busy bool
}

func (s *site) faces(team []server.Agent) (faces []face) {
	for _, agent := range team {
		faces = append(faces, face{agent, len(s.Inbox.Work(agent.Name, "")) > 0})
	}
	return faces
}

// Avatar shows the icon on the colour. That is an SVG fill, because pages have
// no inline style; anything but a hex colour gives way to one chosen by the name.
func (f face) Avatar() template.HTML {
	fill := fmt.Sprintf("var(--series-%d)", crc32.ChecksumIEEE([]byte(f.Name))%7)
	if digits := strings.TrimPrefix(f.Color, "#"); (len(digits) == 3 || len(digits) == 6) && strings.Trim(digits, "0123456789abcdefABCDEF") == "" {
		fill = "#" + digits
	}
	sign := cmp.Or(f.Icon, strings.ToUpper(fmt.Sprintf("%.1s", f.Name)))
	return template.HTML(`<span class="avatar" aria-hidden="true"><svg viewBox="0 0 32 32"><rect x=".5" y=".5" width="31" height="31" rx="9" fill="` +
		fill + `" stroke="` + fill + `"/></svg><span>` + template.HTMLEscapeString(sign) + "</span></span>")
}

type agentPage struct {
	face
	Preview  agents.Preview
	Failure  string // why there is no preview
	Budgets  []budget
	Toolsets [][]server.Ability
	Skills   []server.Ability
}

// A budget is one figure of the strip. Without a limit, it is only counted.
type budget struct {
	Label         string
	Chars, Tokens int
	Limit         int
}

func (s *site) agentRoutes() {
	s.page("agents", func(r *http.Request) (view, error) {
		if name := r.FormValue("agent"); name != "" {
			page, err := s.agentPage(r, name)
			return view{Name: "agent", Title: page.Name, Nav: "agents", Data: page}, err
		}
		team, err := get[server.Agents](s, r, "/agents")
		return view{Name: "agents", Title: "Agents", Data: map[string]any{"Agents": s.faces(team.Agents), "Problems": team.Problems}}, err
	})
}

func (s *site) agentPage(r *http.Request, name string) (page agentPage, err error) {
	if page.Agent, err = get[server.Agent](s, r, agentPath(name)); err != nil {
		return page, err
	}
	// A broken agent has no prompt, and is mended here.
	var failure error
	if page.Preview, failure = get[agents.Preview](s, r, href(agentPath(name)+"/prompt-preview", "session", r.FormValue("session"))); failure != nil {
		page.Failure = failure.Error()
		return page, nil //nolint:nilerr // it is shown in the page
	}
	page.Budgets = budgets(page.Prompt, page.Preview)
	list, err := get[server.Abilities](s, r, agentPath(name)+"/abilities")
	for _, a := range list.Abilities {
		switch at := slices.IndexFunc(page.Toolsets, func(set []server.Ability) bool { return set[0].Toolset == a.Toolset }); {
		case a.Group == persona.Skills:
			page.Skills = append(page.Skills, a)
		case at < 0:
			page.Toolsets = append(page.Toolsets, []server.Ability{a})
		default:
			page.Toolsets[at] = append(page.Toolsets[at], a)
		}
	}
	return page, err
}

func budgets(personaText string, p agents.Preview) []budget {
	of := func(label, text string, limit int) budget {
		return budget{label, utf8.RuneCountInString(text), engine.Tokens(text), limit}
	}
	var team strings.Builder
	for _, block := range p.Blocks {
		if block.Name == agents.TeamSlot.String() {
			team.WriteString(block.Text)
		}
	}
	tools := budget{Label: "Tool schemas", Tokens: p.ToolTokens}
	for _, t := range p.Tools {
		if schema, _ := json.Marshal(t.Parameters); t.Enabled { // it came as JSON
			tools.Chars += utf8.RuneCountInString(t.Name + t.Description + string(schema))
		}
	}
	return []budget{of("Persona", personaText, p.Budgets.PersonaTotal), of("Team block", team.String(), p.Budgets.TeamBlock), of("Full prompt", p.System, 0), tools}
}

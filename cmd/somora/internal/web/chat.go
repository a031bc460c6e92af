package web

import (
	"cmp"
	"encoding/json"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/web/markdown"
	"github.com/somora/somora/vault"
)

// How many sessions are listed in the open, and in all.
const (
	recentSessions = 8
	listedSessions = 200
)

func (s *site) chatRoutes() {
	s.page("chat", s.chat)
	s.handle("POST answers", s.answers)
}

type chatPage struct {
	Agent         face
	Session       string
	Agents        []face
	Recent, Older []sessionEntry
	Unlisted      int
}

type sessionEntry struct {
	server.Session
	Sub, Current bool
}

func agentPath(name string) string { return "/agents/" + url.PathEscape(name) }

// chat is the frame of a conversation. Its script fills in what is said.
func (s *site) chat(r *http.Request) (view, error) {
	v := view{Name: "chat", Title: "Chat", Nav: "chat"}
	team, err := get[server.Agents](s, r, "/agents")
	if err != nil || len(team.Agents) == 0 {
		return v, err
	}
	page, name := chatPage{}, r.FormValue("agent")
	if coordinator, _ := s.Team.Resolve(agents.Somora); name == "" {
		name = team.Agents[max(0, slices.IndexFunc(team.Agents, func(a server.Agent) bool { return a.Name == coordinator }))].Name
	}
	if page.Agent.Agent, err = get[server.Agent](s, r, agentPath(name)); err != nil {
		return v, err
	}
	name = page.Agent.Name
	_, opened, err := s.Team.OpenSession(name, r.FormValue("session"))
	if err != nil {
		return v, &server.Error{Status: http.StatusNotFound, Message: err.Error()}
	}
	page.Session = opened.Name
	if _, err := get[server.SessionWork](s, r, agentPath(name)+"/sessions/"+url.PathEscape(opened.Name)+"/work"); err != nil {
		return v, err
	}
	if page.Agents = s.faces(team.Agents); !slices.ContainsFunc(page.Agents, func(f face) bool { return f.Name == name }) {
		page.Agents = append(page.Agents, page.Agent) // a broken one can still be read
	}
	list, err := get[server.Sessions](s, r, agentPath(name)+"/sessions")
	for _, session := range list.Sessions {
		switch entry := (sessionEntry{session, strings.HasPrefix(session.Slug, "sub-"), session.Name == page.Session}); {
		case entry.Current || entry.Busy || !entry.Archived && len(page.Recent) < recentSessions:
			page.Recent = append(page.Recent, entry)
		case len(page.Older) < listedSessions:
			page.Older = append(page.Older, entry)
		default:
			page.Unlisted++
		}
	}
	v.Title, v.Data = name+" · "+page.Session, page
	return v, err
}

// answers renders many texts of one session at once.
func (s *site) answers(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Agent, Session string
		Texts          []string
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return &server.Error{Status: http.StatusBadRequest, Message: "these texts cannot be shown: " + err.Error()}
	}
	reach, pages := workFiles{s.files(), body.Agent, body.Session}, []template.HTML{}
	for _, text := range body.Texts {
		pages = append(pages, markdown.Text(reach, "", text))
	}
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(pages)
}

// workFiles lets an answer also link to an absolute path. The link leads to the
// route that applies the agent's rights, so nothing is looked at here.
type workFiles struct {
	files
	agent, session string
}

// onDisk marks such a path; no file's name can hold it.
const onDisk = "\x00"

func (f workFiles) Resolve(target, from string) (string, bool) {
	inside := target
	if rel, ok := vault.Under(f.Vault.Root(), target); ok {
		inside = "/" + rel
	}
	if file, ok := f.files.Resolve(inside, from); ok {
		return file, true
	}
	return onDisk + target, filepath.IsAbs(target) || strings.HasPrefix(target, "~/")
}

func (f workFiles) Href(file string) string {
	if path, ok := strings.CutPrefix(file, onDisk); ok {
		return href("api"+agentPath(cmp.Or(f.agent, agents.Somora))+"/file/raw", "session", f.session, "path", path)
	}
	return f.files.Href(file)
}

func (f workFiles) Read(file string) ([]byte, error) {
	if strings.HasPrefix(file, onDisk) {
		return nil, fs.ErrPermission
	}
	return f.files.Read(file)
}

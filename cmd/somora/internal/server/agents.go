package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/vault"
)

func (s *server) agentRoutes(m mux) {
	m.json("GET /agents", s.listAgents)
	m.json("POST /agents", withBody(s.createAgent))
	m.json("GET /agents/{agent}", s.showAgent)
	m.json("PATCH /agents/{agent}", withBody(s.editAgent))
	m.json("DELETE /agents/{agent}", s.deleteAgent)
	m.json("GET /agents/{agent}/persona/{file}", s.personaFile)
	m.json("PUT /agents/{agent}/persona/{file}", withBody(s.savePersona))
	m.json("GET /agents/{agent}/prompt-preview", s.promptPreview)
	m.json("GET /tools", s.listTools)
	m.json("GET /agents/{agent}/tools", s.listTools)
	m.json("POST /agents/{agent}/tools/{name}", withBody(s.invoke))
}

// Agents lists the agents that work, and all that is wrong with any.
type Agents struct {
	Agents   []Agent          `json:"agents"`
	Problems []agents.Problem `json:"problems"`
}

// An Agent is its definition. Alone, it comes with its files and problems.
type Agent struct {
	agents.Definition
	Prompt   string           `json:"prompt"` // its persona; in a list, the start of it
	Dir      string           `json:"dir,omitempty"`
	Files    []persona.File   `json:"files,omitempty"`
	Problems []agents.Problem `json:"problems,omitempty"`
	RunID    string           `json:"run,omitempty"` // that undoes the change just made
}

func (s *server) listAgents(*http.Request) (any, error) {
	if _, err := s.Vault.Scan(s.Vault.AgentsDir()); err != nil {
		return nil, err
	}
	all, problems := s.Team.List()
	list := Agents{[]Agent{}, orEmpty(problems)}
	for _, def := range all {
		list.Agents = append(list.Agents, Agent{Definition: def, Prompt: headline(def.Persona)})
	}
	return list, nil
}

func (s *server) folder(name string) (*persona.Folder, error) {
	agent, err := s.agent(name)
	if err != nil {
		return nil, err
	}
	return s.Team.Folder(agent)
}

func (s *server) describeAgent(name string, run vault.Run) (any, error) {
	folder, err := s.folder(name)
	if err != nil {
		return nil, err
	}
	agent := Agent{Definition: folder.Definition, Prompt: folder.Persona, Dir: folder.Dir, Problems: folder.Problems, RunID: run.ID}
	for _, name := range persona.Files {
		if file, err := folder.File(name); err == nil { // otherwise it is among the problems
			agent.Files = append(agent.Files, file)
		}
	}
	return agent, nil
}

func (s *server) showAgent(r *http.Request) (any, error) {
	return s.describeAgent(r.PathValue("agent"), vault.Run{})
}

// NewAgent needs a name and a prompt.
type NewAgent struct {
	Name string `json:"name"`
	persona.Change
}

func (s *server) createAgent(_ *http.Request, body NewAgent) (any, error) {
	run := vault.NewRun("Create the agent " + headline(body.Name))
	if err := s.checkModel(body.Change); err != nil {
		return nil, err
	}
	if err := s.Team.Create(run, body.Name, body.Change); err != nil {
		return nil, err
	}
	return s.describeAgent(body.Name, run)
}

func (s *server) editAgent(r *http.Request, change persona.Change) (any, error) {
	folder, err := s.folder(r.PathValue("agent"))
	if err != nil {
		return nil, err
	}
	if change.Prompt == nil && len(change.Set) == 0 {
		return nil, errorf(http.StatusBadRequest, `there is nothing to change; send {"prompt": "…"} or {"set": {"model": "…"}}`)
	}
	if err := s.checkModel(change); err != nil {
		return nil, err
	}
	run := vault.NewRun("Edit the agent " + folder.Name)
	if err := folder.Edit(run, change); err != nil {
		return nil, err
	}
	return s.describeAgent(folder.Name, run)
}

// checkModel refuses a model with which the agent could not answer.
func (s *server) checkModel(change persona.Change) error {
	if ref, _ := change.Set["model"].(string); ref != "" {
		if _, err := s.Team.Gate().Resolve(ref); err != nil {
			return errorf(http.StatusBadRequest, "%v", err)
		}
	}
	return nil
}

// Deleted says where an agent's folder has gone.
type Deleted struct {
	Agent string `json:"agent"`
	Trash string `json:"trash"`
	RunID string `json:"run"` // that brings it back
}

func (s *server) deleteAgent(r *http.Request) (any, error) {
	folder, err := s.folder(r.PathValue("agent"))
	if err != nil {
		return nil, err
	}
	if open := s.Inbox.Work(folder.Name, ""); len(open) > 0 {
		return nil, errorf(http.StatusConflict, "%s has work that runs or waits; let it finish, or stop it", folder.Name)
	}
	run := vault.NewRun("Delete the agent " + folder.Name)
	trash, err := persona.Delete(s.Vault, run, folder.Name)
	return Deleted{folder.Name, trash, run.ID}, err
}

func (s *server) personaFile(r *http.Request) (any, error) {
	folder, err := s.folder(r.PathValue("agent"))
	if err != nil {
		return nil, err
	}
	file, err := folder.File(r.PathValue("file"))
	return file, notFound(err)
}

func notFound(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errorf(http.StatusNotFound, "%v", err)
	}
	return err
}

// SavePersona replaces a file that had BaseHash when it was read.
type SavePersona struct {
	Content  string `json:"content"`
	BaseHash string `json:"baseHash"`
}

// Saved is a file as it now is.
type Saved struct {
	persona.File
	RunID string `json:"run"`
}

func (s *server) savePersona(r *http.Request, body SavePersona) (any, error) {
	folder, err := s.folder(r.PathValue("agent"))
	if err != nil {
		return nil, err
	}
	run := vault.NewRun("Edit the agent " + folder.Name)
	file, err := folder.Save(run, r.PathValue("file"), body.Content, body.BaseHash)
	return Saved{file, run.ID}, notFound(err)
}

func (s *server) preview(r *http.Request) (agents.Preview, error) {
	agent, err := s.agent(cmp.Or(r.PathValue("agent"), r.FormValue("agent"), agents.Somora))
	if err != nil {
		return agents.Preview{}, err
	}
	return s.Team.Preview(r.Context(), agent, r.FormValue("session"))
}

func (s *server) promptPreview(r *http.Request) (any, error) { return s.preview(r) }

// Tools lists the tools that the config allows an agent, switched on or not.
type Tools struct {
	Tools []agents.ToolInfo `json:"tools"`
}

func (s *server) listTools(r *http.Request) (any, error) {
	preview, err := s.preview(r)
	return Tools{orEmpty(preview.Tools)}, err
}

// Invoked is the result of a tool that the user called.
type Invoked struct {
	Text  string   `json:"text"`
	Files []string `json:"files,omitempty"`
	RunID string   `json:"run"`
}

func (s *server) invoke(r *http.Request, input json.RawMessage) (any, error) {
	agent, err := s.agent(r.PathValue("agent"))
	if err != nil {
		return nil, err
	}
	if err := s.Owner.Searchable(r.Context(), true); err != nil {
		return nil, err
	}
	return busy(s, func() (Invoked, error) {
		run := vault.NewRun("Call " + headline(r.PathValue("name")) + " as " + agent)
		result, err := s.Team.Invoke(r.Context(), run, agent, r.PathValue("name"), input)
		return Invoked{result.Text, result.Files, run.ID}, err
	})
}

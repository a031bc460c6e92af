package server

import (
	"context"
	"net/http"

	"github.com/somora/somora/agents/mate"
	"github.com/somora/somora/agents/task"
	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/vault"
)

// Tasks lists the notes in the tasks folder.
type Tasks struct {
	Tasks []task.Task `json:"tasks"`
	Total int         `json:"total"`
}

// Teammates lists the long-lived helpers.
type Teammates struct {
	Teammates []mate.Mate `json:"teammates"`
}

// Words go with an order to a teammate.
type Words struct {
	Text string `json:"text,omitempty"`
}

func (s *server) taskRoutes(m mux) {
	m.json("GET /tasks", func(r *http.Request) (any, error) {
		all, err := s.Tasks.All()
		if err != nil {
			return nil, err
		}
		tasks, err := paged(r, all)
		return Tasks{tasks, len(all)}, err
	})
	m.json("GET /tasks/{name...}", func(r *http.Request) (any, error) { return s.Tasks.Get(r.PathValue("name")) })
	m.json("POST /tasks", withBody(func(r *http.Request, c task.Change) (any, error) {
		return s.Tasks.Create(context.WithoutCancel(r.Context()), vault.NewRun("New task: "+c.Name), team.Caller{}, c)
	}))
	m.json("PATCH /tasks/{name...}", withBody(func(r *http.Request, c task.Change) (any, error) {
		c.Name = r.PathValue("name")
		return s.Tasks.Update(context.WithoutCancel(r.Context()), vault.NewRun("Change a task: "+c.Name), team.Caller{}, c)
	}))
	m.json("GET /teammates", s.teammates)
	m.json("POST /teammates/{name}/{order}", withBody(s.orderTeammate))
	s.conversationRoutes(m)
}

func (s *server) teammates(*http.Request) (any, error) {
	mates, err := s.Mates.List()
	return Teammates{mates}, err
}

func (s *server) orderTeammate(r *http.Request, body Words) (any, error) {
	err := s.queueing(func() (jobs []string, err error) {
		var id string
		switch name, order := r.PathValue("name"), r.PathValue("order"); order {
		case "approve", "reject":
			id, err = s.Mates.Judge(r.Context(), team.Caller{}, name, order == "approve", body.Text)
		case "tell":
			id, err = s.Mates.Send(r.Context(), team.Caller{}, name, team.Work{Text: body.Text})
		case "shutdown":
			err = s.Mates.Stop(team.Caller{}, name)
		default:
			err = errorf(http.StatusNotFound, "a teammate takes approve, reject, tell or shutdown")
		}
		return []string{id}, err
	})
	if err != nil {
		return nil, err
	}
	return s.teammates(r)
}

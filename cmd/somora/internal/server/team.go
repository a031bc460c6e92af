package server

import (
	"cmp"
	"net/http"
	"time"

	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/agents/team/chart"
)

const defaultListed = 20

func (s *server) teamRoutes(m mux) {
	m.json("GET /team", s.chart)
	m.json("POST /spawn-async", withBody(s.spawn))
	m.json("GET /spawn-result", s.workResult("task_id"))
	m.json("GET /spawn-list", s.subagents)
	m.json("POST /spawn-cancel", withBody(s.cancelWork))
	m.json("GET /a2a/ask-result", s.workResult("call_id"))
	m.json("POST /a2a/ask-cancel", withBody(s.cancelWork))
	m.json("GET /traces", func(r *http.Request) (any, error) {
		limit, err := number(r, "limit", defaultListed, 0)
		return Traces{s.Crew.Traces(limit)}, err
	})
	m.json("GET /traces/{id}", func(r *http.Request) (any, error) { return s.Crew.Trace(r.PathValue("id")) })
}

// Chart is the team.yaml in force.
type Chart struct {
	Path    string      `json:"path"`
	Chart   chart.Chart `json:"team"`
	Problem string      `json:"problem,omitempty"` // with the file, which is then not the one in force
}

func (s *server) chart(*http.Request) (any, error) {
	current, err := s.Crew.Chart.Load()
	reply := Chart{Path: s.Crew.Chart.Path, Chart: current}
	if err != nil {
		reply.Problem = err.Error()
	}
	return reply, nil
}

// Spawn gives a task to a sub-agent, in a fresh session.
type Spawn struct {
	Agent     string `json:"agent,omitempty"`
	Task      string `json:"task"`
	Model     string `json:"model,omitempty"`
	MaxRounds int    `json:"max_rounds,omitempty"`
}

func (s *server) spawn(r *http.Request, body Spawn) (any, error) {
	if err := s.Owner.Searchable(r.Context(), true); err != nil {
		return nil, err
	}
	var id string
	if err := s.queueing(func() (_ []string, err error) {
		id, err = s.Crew.Start(r.Context(), team.Caller{}, team.Work{Sub: true, Agent: body.Agent, Text: body.Task, Model: body.Model, MaxRounds: body.MaxRounds})
		return []string{id}, err
	}); err != nil {
		return nil, err
	}
	result, err := s.Crew.Await(r.Context(), nil, id, 0)
	return accepted{result}, err
}

func (s *server) workResult(key string) func(*http.Request) (any, error) {
	return func(r *http.Request) (any, error) {
		ms, err := number(r, "timeout_ms", 0, 0)
		if err != nil {
			return nil, err
		}
		return s.Crew.Await(r.Context(), nil, r.FormValue(key), time.Duration(ms)*time.Millisecond)
	}
}

// Subagents lists tasks, the newest first.
type Subagents struct {
	Tasks []team.Summary `json:"tasks"`
}

func (s *server) subagents(r *http.Request) (any, error) {
	limit, err := number(r, "limit", defaultListed, 0)
	return Subagents{s.Crew.Subagents(r.FormValue("agent"), r.FormValue("session"), r.FormValue("state"), limit)}, err
}

// WorkID names work that was handed over, by either of its names.
type WorkID struct {
	TaskID string `json:"task_id,omitempty"`
	CallID string `json:"call_id,omitempty"`
}

// Cancelled says whether any of the work was still open.
type Cancelled struct {
	Cancelled bool `json:"cancelled"`
}

func (s *server) cancelWork(_ *http.Request, body WorkID) (any, error) {
	open, err := s.Crew.Cancel(nil, cmp.Or(body.TaskID, body.CallID))
	return Cancelled{open}, err
}

// Traces lists requests for which work was handed over, the newest first.
type Traces struct {
	Traces []team.Trace `json:"traces"`
}

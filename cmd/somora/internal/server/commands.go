package server

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/watch"
)

// Health is what can be said at once, at any time.
type Health struct {
	OK      bool          `json:"ok"`
	Version string        `json:"version"`
	Vault   string        `json:"vault"`
	Serving bool          `json:"serving"` // the owner is `serve`, not a command
	Index   recall.Status `json:"index"`
}

// Status is all that `somora status` shows.
type Status struct {
	Version string `json:"version"`
	Home    string `json:"home"`
	Vault   string `json:"vault"`
	// Serving says that `serve` runs, at URL; otherwise a command owns the home.
	Serving bool   `json:"serving"`
	URL     string `json:"url,omitempty"`
	// Model answers for agents that name none; empty if they only quote recall.
	Model string `json:"model,omitempty"`

	Index          recall.Status    `json:"index"`
	Watch          watch.Status     `json:"watch"`
	Inbox          inbox.Status     `json:"inbox"`
	Agents         []string         `json:"agents"`
	AgentProblems  []agents.Problem `json:"agentProblems,omitempty"`
	ConfigProblems []string         `json:"configProblems,omitempty"`
}

// The bodies of the requests and replies of the other routes.
type (
	// Send asks for one turn.
	Send struct {
		Agent   string `json:"agent,omitempty"`
		Session string `json:"session,omitempty"`
		Text    string `json:"text"`
		Origin  string `json:"origin,omitempty"` // "cli", or else it is "http"
	}
	// Answer ends a turn.
	Answer struct {
		Agent     string `json:"agent"`
		FinalText string `json:"finalText"`
	}
	// Index asks for a complete index.
	Index struct {
		Rebuild bool `json:"rebuild"`
	}
	// History lists runs, the newest first.
	History struct {
		Runs []vault.RunInfo `json:"runs"`
	}
	// Undo names a run by its id, or the start of it.
	Undo struct {
		Run string `json:"run"`
	}
	// Init asks for what is missing of the starter team.
	Init struct {
		Language string `json:"language,omitempty"`
	}
	// Created lists the files that Init wrote.
	Created struct {
		Created []string `json:"created"`
	}
	// Released says whether the owner is stopping.
	Released struct {
		Released bool `json:"released"`
	}
)

func (s *server) health(*http.Request) (any, error) {
	return Health{OK: true, Version: s.Version, Vault: s.Vault.Root(), Serving: s.Serving, Index: s.Owner.IndexStatus()}, nil
}

func (s *server) status(r *http.Request) (any, error) { return s.Owner.Status(r.Context()) }

func (s *server) send(r *http.Request) (any, error) {
	var body Send
	if err := readJSON(r, &body); err != nil {
		return nil, err
	}
	if strings.TrimSpace(body.Text) == "" {
		return nil, errorf(http.StatusBadRequest, `the message is empty; send {"text": "…"}`)
	}
	if err := s.Owner.Searchable(r.Context(), true); err != nil {
		return nil, err
	}
	agent, err := s.agent(cmp.Or(body.Agent, agents.Somora))
	if err != nil {
		return nil, err
	}
	job := inbox.Job{Agent: agent, Session: body.Session, Text: body.Text, Origin: inbox.OriginHTTP}
	if body.Origin == inbox.OriginCLI {
		job.Origin = inbox.OriginCLI
	}
	text, err := s.Owner.Ask(r.Context(), job)
	return Answer{Agent: agent, FinalText: text}, err
}

func (s *server) index(r *http.Request) (any, error) {
	var body Index
	if err := readJSON(r, &body); err != nil {
		return nil, err
	}
	if err := s.Owner.CatchUp(r.Context(), body.Rebuild); err != nil {
		return nil, err
	}
	return s.Owner.IndexStatus(), nil
}

func (s *server) history(r *http.Request) (any, error) {
	limit, err := readLimit(r.URL.Query())
	if err != nil {
		return nil, err
	}
	runs, err := s.Vault.History(limit)
	return History{orEmpty(runs)}, err
}

func (s *server) undo(r *http.Request) (any, error) {
	var body Undo
	if err := readJSON(r, &body); err != nil {
		return nil, err
	}
	if body.Run == "" {
		return nil, errorf(http.StatusBadRequest, "name the run to undo; `somora history` lists them")
	}
	result, err := s.Vault.Undo(body.Run)
	switch {
	case errors.Is(err, vault.ErrUnknownRun):
		err = errorf(http.StatusNotFound, "%v", err)
	case errors.Is(err, vault.ErrAmbiguousRun):
		err = errorf(http.StatusBadRequest, "%v", err)
	case errors.Is(err, vault.ErrAlreadyUndone):
		err = errorf(http.StatusConflict, "%v", err)
	}
	return result, err
}

func (s *server) init(r *http.Request) (any, error) {
	var body Init
	if err := readJSON(r, &body); err != nil {
		return nil, err
	}
	created, err := s.Owner.SetUp(body.Language)
	return Created{orEmpty(created)}, err
}

func (s *server) release(*http.Request) (any, error) { return Released{s.Owner.Release()}, nil }

package server

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/inbox"
)

func (s *server) sendRoutes(m mux) {
	m.json("POST /chat/send-sync", withBody(s.send))
}

// Send asks for one turn.
type Send struct {
	Agent   string `json:"agent,omitempty"`
	Session string `json:"session,omitempty"`
	Text    string `json:"text"`
	Origin  string `json:"origin,omitempty"` // "cli", or else it is "http"
}

// Answer ends a turn.
type Answer struct {
	Agent     string `json:"agent"`
	FinalText string `json:"finalText"`
}

func (s *server) send(r *http.Request, body Send) (any, error) {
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

package server

import (
	"net/http"

	"github.com/somora/somora/agents/builder"
	"github.com/somora/somora/agents/mail"
)

// Role is the definition that a session wears; "" for none.
type Role struct {
	Role string `json:"role"`
}

// Messages lists what other conversations have left for one.
type Messages struct {
	Messages []mail.Message `json:"messages"`
}

// Decision is once, allow, always, hold or discard.
type Decision struct {
	Decision string `json:"decision"`
}

// Choice answers a builder's question with an option's number, or any words.
type Choice struct {
	Answer string `json:"answer"`
}

// inLane serves a session that need not exist yet. change, if any, comes before show.
func inLane[T any](s *server, change func(*http.Request, Lane, T) error, show func(Lane) (any, error)) func(*http.Request) (any, error) {
	return withBody(func(r *http.Request, body T) (_ any, err error) {
		var lane Lane
		if lane.Agent, lane.Session, err = s.lane(r.PathValue("agent"), r.PathValue("session")); err == nil && change != nil {
			err = change(r, lane, body)
		}
		if err != nil {
			return nil, err
		}
		return show(lane)
	})
}

func (s *server) conversationRoutes(m mux) {
	const one = "/agents/{agent}/sessions/{session}"
	role := func(l Lane) (any, error) {
		name, err := s.Roles.Of(l.Agent, l.Session)
		return Role{name}, err
	}
	m.json("GET "+one+"/role", inLane[Role](s, nil, role))
	m.json("PUT "+one+"/role", inLane(s, func(_ *http.Request, l Lane, body Role) error { return s.Roles.Set(l.Agent, l.Session, body.Role) }, role))

	messages := func(l Lane) (any, error) {
		waiting, err := s.Mail.Waiting(l.Agent, l.Session)
		return Messages{waiting}, err
	}
	m.json("GET "+one+"/messages", inLane[Decision](s, nil, messages))
	m.json("POST "+one+"/messages", inLane(s, func(r *http.Request, l Lane, body Decision) error {
		return s.queueing(func() ([]string, error) { return s.Mail.Decide(r.Context(), l.Agent, l.Session, body.Decision) })
	}, messages))

	state := func(l Lane) (any, error) { return s.Builders.State(l.Agent, l.Session) }
	m.json("GET "+one+"/builder", inLane[Choice](s, nil, state))
	m.json("PUT "+one+"/builder", inLane(s, func(_ *http.Request, l Lane, c builder.Change) error { return s.Builders.Set(l.Agent, l.Session, c) }, state))
	m.json("POST /chat/choices/{id}", withBody(func(r *http.Request, c Choice) (any, error) {
		return c, s.Builders.Answer(r.PathValue("id"), c.Answer)
	}))
	m.json("POST "+one+"/builder/go", withBody(func(r *http.Request, body Send) (any, error) {
		body.Agent, body.Session, body.Text, body.Steer = r.PathValue("agent"), r.PathValue("session"), "go", new(false)
		if _, err := s.Builders.State(body.Agent, body.Session); err != nil {
			return nil, err
		}
		return s.send(r, body)
	}))
}

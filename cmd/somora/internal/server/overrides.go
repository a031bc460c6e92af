package server

import (
	"net/http"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/session"
)

// SessionState is a session's settings as they take effect, and its context gauge.
type SessionState struct {
	agents.Preview
	ID        string    `json:"id"`
	Overrides Overrides `json:"overrides"`
}

// Overrides are what a session sets over its agent's settings.
type Overrides struct {
	Model    string          `json:"model,omitempty"`
	Thinking string          `json:"thinking,omitempty"`
	Sampling engine.Sampling `json:"sampling,omitzero"`
}

func (s *server) sessionState(r sessionRequest) (any, error) {
	preview, err := s.Team.Preview(r.Context(), r.agent, r.session.ID)
	if err != nil {
		return nil, err
	}
	preview.System, preview.Blocks, preview.Tools = "", nil, nil
	meta, err := r.session.Meta()
	return SessionState{preview, r.session.ID, Overrides{
		session.Value[string](meta, session.KeyModel), session.Value[string](meta, session.KeyThinking), session.Value[engine.Sampling](meta, session.KeySampling),
	}}, err
}

// override sets one of a session's overrides, or with DELETE removes it.
func (s *server) override(setting string) func(sessionRequest) (any, error) {
	return func(r sessionRequest) (any, error) {
		var body Overrides
		if r.Method == http.MethodPut {
			if err := readJSON(r.Request, &body); err != nil {
				return nil, err
			}
			if given := map[string]bool{"model": body.Model != "", "thinking": body.Thinking != "", "sampling": len(body.Sampling.Fields()) > 0}; !given[setting] {
				return nil, errorf(http.StatusBadRequest, `the body sets no %s; send {%[1]q: …}, or use DELETE to end the override`, setting)
			}
		}
		var err error
		switch setting {
		case "model":
			err = s.Team.SetModel(r.agent, r.session.ID, body.Model)
		case "thinking":
			err = setThinking(r.session, body.Thinking)
		default:
			err = setSampling(r.session, body.Sampling)
		}
		if err != nil {
			return nil, err
		}
		return s.sessionState(r)
	}
}

func setThinking(s *session.Session, word string) error {
	if word == "" || word == "default" {
		return s.Set(map[string]any{session.KeyThinking: nil})
	}
	level, err := engine.ParseThinking(word)
	if err != nil {
		return errorf(http.StatusBadRequest, "%v", err)
	}
	return s.Set(map[string]any{session.KeyThinking: level})
}

// setSampling keeps the keys that an earlier call has set.
func setSampling(s *session.Session, sampling engine.Sampling) error {
	if len(sampling.Fields()) == 0 {
		return s.Set(map[string]any{session.KeySampling: nil})
	}
	meta, err := s.Meta()
	if err != nil {
		return err
	}
	return s.Set(map[string]any{session.KeySampling: sampling.Over(session.Value[engine.Sampling](meta, session.KeySampling))})
}

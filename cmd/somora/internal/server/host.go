package server

import (
	"errors"
	"net/http"
)

// ErrPaused is an Owner's answer to work while the user has paused it.
var ErrPaused = errors.New("somora is paused")

func (s *server) hostRoutes(m mux) {
	m.json("POST /takeover", withBody(func(_ *http.Request, body TakeOver) (any, error) { return s.Owner.TakeOver(body.Confirmed) }))
	m.json("POST /doctor", func(r *http.Request) (any, error) { return s.Owner.Examine(r.Context()) })
}

type (
	// TakeOver asks to make this machine the one that acts.
	TakeOver struct {
		Confirmed bool `json:"confirmed"` // in spite of any warnings
	}
	// TakenOver says what came of it. With warnings, only a confirmed one is done.
	TakenOver struct {
		Done     bool     `json:"done"`
		Already  bool     `json:"already,omitempty"` // this machine was the host
		From     string   `json:"from,omitempty"`
		Warnings []string `json:"warnings"`
	}
)

// The values of [Check.Result].
const (
	CheckOK      = "ok"
	CheckNote    = "note" // worth knowing, but perhaps as the user wants it
	CheckProblem = "problem"
)

// A Check is one line of `somora doctor`.
type Check struct {
	Topic  string `json:"topic"`
	Result string `json:"result"`
	Text   string `json:"text"` // of a note or a problem: the cause and the remedy
}

// Checks are all that `somora doctor` found.
type Checks struct {
	Checks []Check `json:"checks"`
}

// Add adds a check.
func (c *Checks) Add(topic, result, text string) {
	c.Checks = append(c.Checks, Check{topic, result, text})
}

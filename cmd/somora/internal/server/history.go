package server

import (
	"net/http"

	"github.com/somora/somora/vault"
)

// defaultRuns is how many runs a request gets that names no limit.
const defaultRuns = 100

func (s *server) historyRoutes(m mux) {
	m.json("GET /history", s.history)
	m.json("POST /undo", withBody(s.undo))
}

// History lists runs, the newest first.
type History struct {
	Runs []vault.RunInfo `json:"runs"`
}

// Undo names a run by its id, or the start of it.
type Undo struct {
	Run string `json:"run"`
}

func (s *server) history(r *http.Request) (any, error) {
	limit, err := number(r, "limit", defaultRuns, 1)
	if err != nil {
		return nil, err
	}
	runs, err := s.Vault.History(limit)
	return History{orEmpty(runs)}, err
}

func (s *server) undo(_ *http.Request, body Undo) (any, error) {
	if body.Run == "" {
		return nil, errorf(http.StatusBadRequest, "name the run to undo; `somora history` lists them")
	}
	return s.Vault.Undo(body.Run)
}

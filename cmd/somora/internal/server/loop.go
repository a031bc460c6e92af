package server

import (
	"net/http"

	"github.com/somora/somora/dreams/lucid"
)

// LoopState says who is reviewing the wiki with the user.
type LoopState struct {
	Holder *lucid.Holder `json:"holder"`
}

func (s *server) loopState(*http.Request) (any, error) {
	if s.Loop == nil {
		return LoopState{}, nil
	}
	holder, err := s.Loop.Holder()
	return LoopState{holder}, err
}

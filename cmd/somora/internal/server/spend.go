package server

import (
	"net/http"

	"github.com/somora/somora/agents/gate"
)

// maxSpendDays is how far back one request for the spend reaches.
const maxSpendDays = 366

// Spend is what models have been used for, the newest day first.
type Spend struct {
	Today gate.Day   `json:"today"`
	Uses  []gate.Use `json:"uses"`
}

func (s *server) spend(r *http.Request) (any, error) {
	days, err := number(r, "days", 30, 0)
	if err != nil {
		return nil, err
	}
	today, err := s.Team.Gate().Today()
	if err != nil {
		return nil, err
	}
	uses, err := s.Team.Gate().Spending(min(days, maxSpendDays))
	return Spend{today, uses}, err
}

package service

import (
	"context"

	"github.com/somora/somora/dreams"
)

// openDreams comes after the team, and before the parts that add a phase.
func (s *Service) openDreams() error {
	s.Dreams = dreams.Open(dreams.Options{
		Home: s.Vault.Home(), Gate: s.Team.Gate(), Log: s.Log,
		Ready: func(ctx context.Context) error { return s.Searchable(ctx, true) },
	})
	if s.serving {
		s.run(s.Dreams.Serve)
	}
	return nil
}

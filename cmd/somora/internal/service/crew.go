package service

import (
	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/cmd/somora/internal/server"
)

// openCrew lets the agents hand work to each other.
func (s *Service) openCrew() error {
	cfg := s.config()
	s.Crew = team.New(team.Options{
		Vault: s.Vault, Team: s.Team, Inbox: s.Inbox, Config: cfg.Crew, Ceiling: cfg.Tools,
		LoadFile: s.teamOptions.LoadFile, Log: s.Log, Serving: s.serving,
	})
	s.run(s.Crew.Run)
	s.onReload(func(cfg *config.Config) error {
		s.Crew.Reload(cfg.Crew)
		return nil
	}, config.KeysOf[team.Config]()...)
	s.onStatus(func(status *server.Status) {
		if _, err := s.Crew.Chart.Load(); err != nil && s.Vault.Check() == nil {
			status.AddProblems("Team", err.Error())
		}
		status.AddSection("Small models", s.Team.Cramped(s.life)...)
	})
	return nil
}

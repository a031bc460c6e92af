package service

import (
	"github.com/somora/somora/agents"
	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/cmd/somora/internal/server"
)

func (s *Service) openTeam() (err error) {
	cfg, o := s.config(), s.teamOptions
	o.Vault, o.Config, o.Recall, o.LocalOnly, o.Log = s.Vault, cfg.Team, s.Index, cfg.Privacy.LocalOnly, s.Log
	o.Turns, o.Index, o.Language = cfg.Turns, s.Index, cfg.Wiki.Language
	if s.Team, err = agents.New(o); err != nil {
		return err
	}
	s.onStatus(s.teamStatus)
	s.onReload(func(cfg *config.Config) error {
		s.Team.Reload(cfg.Turns)
		return nil
	}, "agentLoop", "compaction", "vision", "promptBudgets")
	return nil
}

func (s *Service) teamStatus(status *server.Status) {
	if model, err := s.Team.Gate().Resolve(""); err == nil {
		status.Model = model.String()
	}
	if status.Away {
		return
	}
	all, problems := s.Team.List()
	for _, agent := range all {
		status.Agents = append(status.Agents, agent.Name)
	}
	status.AgentProblems = problems
}

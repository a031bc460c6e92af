package service

import (
	"github.com/somora/somora/agents"
	"github.com/somora/somora/dreams/lucid"
	"github.com/somora/somora/dreams/overview"
	"github.com/somora/somora/dreams/rem"
	dreamtools "github.com/somora/somora/dreams/tools"
)

// openREM adds REM, the tools of dreams and the wiki's overview.
func (s *Service) openREM() error {
	cfg := s.config()
	s.REM = rem.Open(rem.Options{
		Config: cfg.REM, Dreams: s.Dreams, Vault: s.Vault, Review: s.Review, Index: s.Index,
		LocalOnly: cfg.Privacy.LocalOnly, Language: cfg.Wiki.Language,
	})
	s.onListing(s.REM.Sync)
	tools := dreamtools.Options{Review: s.Review, Dreams: s.Dreams, Kinds: []string{rem.Kind, lucid.Kind}}
	if s.serving {
		tools.Start = s.StartDream
	}
	s.Team.Extend(agents.Extension{Tools: dreamtools.Source(tools), Settings: rem.Settings(), Ended: s.REM.Ended})
	if cfg.Wiki.Enabled {
		s.Team.Extend(overview.Extension(s.Wiki, cfg.Wiki.Search.OverviewMaxChars, cfg.Wiki.Search.OverviewTopNSlugs))
	}
	return nil
}

// resumeDreams is for when the models or the cap have changed.
func (s *Service) resumeDreams() {
	s.REM.Resume()
	s.Dreams.Resume()
}

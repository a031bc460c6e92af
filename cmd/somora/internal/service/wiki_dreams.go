package service

import (
	"time"

	"github.com/somora/somora/dreams/deep"
	"github.com/somora/somora/dreams/lucid"
)

// openWikiDreams adds Deep, Lucid and the review loop.
func (s *Service) openWikiDreams() error {
	cfg := s.config()
	if s.Loop = nil; !cfg.Wiki.Enabled {
		return nil
	}
	s.Dreams.Add(deep.Phase(deep.Options{
		Vault: s.Vault, Wiki: s.Wiki, Index: s.Index, Config: cfg.Wiki.Deep, Private: cfg.Privacy.LocalOnly.Covers,
	}))
	options := lucid.Options{Vault: s.Vault, Wiki: s.Wiki, Index: s.Index, Board: s.Review, Config: cfg.Wiki.Lucid}
	s.Dreams.Add(lucid.Phase(options))
	s.Loop = lucid.NewLoop(options, time.Now)
	s.Team.Extend(s.Loop.Extension())
	return nil
}

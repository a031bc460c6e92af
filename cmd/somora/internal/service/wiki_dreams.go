package service

import (
	"context"
	"time"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/tool"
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
	s.Team.Extend(agents.Extension{Prepare: s.spareWikiTools})
	return nil
}

// spareWikiTools keeps back the tools that need pages. The first page changes
// the prompt anyway, by its overview.
func (s *Service) spareWikiTools(_ context.Context, scene *agents.Scene) error {
	if holder, _ := s.Loop.Holder(); holder != nil {
		return nil
	}
	if snapshot, err := s.Wiki.Snapshot(); err == nil && len(snapshot.Pages) == 0 {
		scene.Turn.Tools = tool.Filter{Deny: []string{"wiki_migrate", "dream_review"}, Within: new(scene.Turn.Tools)}
	}
	return nil
}

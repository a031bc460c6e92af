package service

import (
	"context"

	"github.com/somora/somora/agents/notes"
	"github.com/somora/somora/inbox"
)

// openNotes lets turns read linked notes, propose changes and wait for ticks.
// It comes after the tools, whose way of reading files it shares.
func (s *Service) openNotes() error {
	cfg := s.config()
	n := notes.New(notes.Options{
		Vault: s.Vault, Review: s.Review, LocalOnly: cfg.Privacy.LocalOnly, Language: cfg.Wiki.Language, SendMark: cfg.Inbox.SendMark,
		Watched: s.serving, Load: s.teamOptions.LoadFile, Log: s.Log,
		Job: func(id string) (inbox.Work, bool) { return s.Inbox.Job(id) },
	})
	s.teamOptions.Extensions = append(s.teamOptions.Extensions, n.Extension())
	s.onListing(n.Sync)
	if s.serving {
		s.run(func(context.Context) error {
			if err := n.Tidy(); err != nil {
				s.Log.Warn("cannot withdraw the questions of turns that have ended", "cause", err)
			}
			return nil
		})
	}
	return nil
}

package service

import "github.com/somora/somora/wiki"

func (s *Service) openWiki() error {
	cfg := s.config()
	s.Wiki = wiki.Open(s.Vault, wiki.Options{Language: cfg.Wiki.Language, Examples: cfg.Wiki.DefaultSubdirs, Private: cfg.Privacy.LocalOnly.Covers})
	s.onListing(s.Wiki.Update)
	return nil
}

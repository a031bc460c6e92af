package service

import (
	"fmt"

	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/inbox/review"
)

// openReview comes before the parts that register a kind of finding.
func (s *Service) openReview() (err error) {
	if s.Review, err = review.Open(review.Options{Vault: s.Vault, Language: s.config().Wiki.Language, Log: s.Log}); err != nil {
		return err
	}
	if s.serving {
		s.run(s.Review.Run)
		s.onListing(s.Review.Sync)
	}
	s.onStatus(func(status *server.Status) {
		var open, unreadable []string
		for _, n := range s.Review.List(false) {
			open = append(open, fmt.Sprintf(status.Say("%s: %d open"), n.Path, n.Open))
			if n.Problem != "" {
				unreadable = append(unreadable, n.Problem)
			}
		}
		status.AddSection("To review", open...)
		status.AddProblems("Review notes that cannot be read", unreadable...)
	})
	return nil
}

package server

import (
	"net/http"

	"github.com/somora/somora/inbox/review"
)

// Reviews lists review notes, the oldest first.
type Reviews struct {
	Notes []review.Note `json:"notes"`
}

func (s *server) reviewRoutes(m mux) {
	m.json("GET /reviews", func(r *http.Request) (any, error) {
		return Reviews{orEmpty(s.Review.List(r.URL.Query().Get("all") == "1"))}, nil
	})
	m.json("GET /reviews/{id}", func(r *http.Request) (any, error) { return s.Review.Show(r.PathValue("id")) })
	m.json("POST /reviews/{id}/apply", s.tickReview(false))
	m.json("POST /reviews/{id}/dismiss", s.tickReview(true))
}

func (s *server) tickReview(dismiss bool) func(*http.Request) (any, error) {
	return withBody(func(r *http.Request, choice review.Choice) (any, error) {
		// Appliers may ask the index what links to a page, or what it holds.
		if err := s.Owner.Searchable(r.Context(), false); err != nil {
			return nil, err
		}
		done, err := s.Owner.Busy()
		if err != nil {
			return nil, err
		}
		defer done()
		choice.ID, choice.Dismiss = r.PathValue("id"), dismiss
		return s.Review.Tick(r.Context(), choice)
	})
}

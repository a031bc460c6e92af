package server

import (
	"net/http"

	"github.com/somora/somora/inbox/review"
)

// Reviews lists review notes, the oldest first.
type Reviews struct {
	Notes []review.Note `json:"notes"`
	Total int           `json:"total"`
}

func (s *server) reviewRoutes(m mux) {
	m.json("GET /reviews", func(r *http.Request) (any, error) {
		all := s.Review.List(isOn(r.URL.Query().Get("all")))
		notes, err := paged(r, all)
		return Reviews{notes, len(all)}, err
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
		choice.ID, choice.Dismiss = r.PathValue("id"), dismiss
		return busy(s, func() (review.Note, error) { return s.Review.Tick(r.Context(), choice) })
	})
}

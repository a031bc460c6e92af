package service

import (
	"github.com/somora/somora/vault"
)

// openChanges comes after the other parts, so that they have heard of a listing
// before a browser asks again.
func (s *Service) openChanges() error {
	s.onListing(func(*vault.Listing) { s.Changes.Notify() })
	return nil
}

package session

import (
	"io"

	"github.com/somora/somora/vault"
)

// Backward visits rows from the last to the first, until visit returns false.
// It reads no further than that.
func (s *Session) Backward(visit func(vault.SessionRow) bool) error {
	return s.read(func(file io.ReaderAt, size int64) error {
		return backward(file, size, func(row vault.SessionRow, _ int64) bool { return visit(row) })
	})
}

package vault

import (
	"errors"
	"syscall"
)

// Halts reports whether an error would meet the next write too: the vault is
// away, or a disk is full or read-only.
func Halts(err error) bool {
	return errors.Is(err, ErrUnavailable) || diskFull(err) || errors.Is(err, syscall.EROFS)
}

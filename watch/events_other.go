//go:build !linux && !windows

package watch

import (
	"errors"

	"github.com/somora/somora/vault"
)

func listen(*vault.Vault, *hints) (source, error) {
	return nil, errors.New("on macOS, file events would hold every file of the vault open")
}

//go:build !linux

package watch

import (
	"errors"
	"runtime"

	"github.com/somora/somora/vault"
)

func listen(*vault.Vault, *hints) (source, error) {
	if runtime.GOOS == "windows" {
		return nil, errors.New("on Windows, watching a folder keeps the folders above it from being renamed")
	}
	return nil, errors.New("on macOS, file events would hold every file of the vault open")
}

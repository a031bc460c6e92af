package config

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/somora/somora/vault"
)

// Home is the absolute path of the folder with somora's settings and records.
type Home string

// FindHome returns $SOMORA_HOME, or ~/.somora. It creates nothing.
func FindHome() (Home, error) {
	dir := os.Getenv("SOMORA_HOME")
	if dir == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", Errorf("%w; set SOMORA_HOME to a folder for somora's settings", err)
		}
		dir = filepath.Join(user, ".somora")
	}
	dir, err := filepath.Abs(vault.ExpandTilde(dir))
	return Home(dir), err
}

// Path returns the path of a file in the home.
func (h Home) Path(name ...string) string {
	return filepath.Join(string(h), filepath.Join(name...))
}

// File returns the path of config.yaml.
func (h Home) File() string { return h.Path("config.yaml") }

// Create makes the home if need be, and closes it to other users: the index
// and the history hold the text of the notes.
func (h Home) Create() error {
	if err := os.MkdirAll(string(h), 0o700); err != nil {
		return Errorf("%w; set SOMORA_HOME to a folder that you can write to", err)
	}
	return makePrivate(string(h))
}

// Key returns the server's key, and makes one if there is none. Callers that
// may race to make it hold a lock.
func (h Home) Key() (string, error) {
	path := h.Path("server.key")
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if key := strings.TrimSpace(strings.TrimPrefix(string(data), bom)); key != "" {
		return key, makePrivate(path)
	}
	key := rand.Text()
	return key, vault.WriteRecord(path, []byte(key+"\n"), 0o600)
}

func makePrivate(path string) error {
	info, err := os.Stat(path)
	if err == nil && info.Mode().Perm()&0o077 != 0 {
		err = os.Chmod(path, info.Mode().Perm()&^0o077)
	}
	if err != nil {
		return fmt.Errorf("close %s to other users: %w", path, err)
	}
	return nil
}

package logs

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/somora/somora/vault"
)

func TestAnOutageIsOneLine(t *testing.T) {
	home := t.TempDir()
	log, file := Open(home, secrets, nil)
	defer func() { _ = file.Close() }()
	for n := range 20 {
		log.With("part", n).Error("cannot write", "cause", fmt.Errorf("note %d: %w", n, vault.ErrUnavailable))
	}
	log.Warn("something else", "cause", errors.New("odd"))
	if lines := last(t, home, 10); len(lines) != 2 || !strings.Contains(lines[0], "the vault is away") || !strings.Contains(lines[0], "note 0") {
		t.Error(lines)
	}
}

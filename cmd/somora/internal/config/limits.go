package config

import (
	"fmt"

	"github.com/goccy/go-yaml/token"

	"github.com/somora/somora/vault/yamlshape"
)

// Each is many times what anyone writes.
const (
	maxSize    = 1 << 20
	maxUnknown = 100
)

// checkShape refuses what would take the parser long.
func checkShape(file string, tokens token.Tokens) error {
	if line, excess := yamlshape.Excess(tokens); excess != "" {
		return fmt.Errorf("%s:%d: the file %s; remove what is not somora's settings", file, line, excess)
	}
	return nil
}

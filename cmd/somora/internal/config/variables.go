package config

import (
	"slices"
	"strings"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

// Variables returns the names that config.yaml uses as ${NAME}, sorted. Those
// in comments do not count, and the file need not be valid.
func Variables(home Home) (names []string) {
	src, _ := read(home) // Load reports it
	for _, t := range lexer.Tokenize(string(src)) {
		if t.Type == token.CommentType {
			continue
		}
		names = append(names, t.Value)
	}
	// Joined, because the braces end a token inside {…}.
	text := strings.ReplaceAll(strings.Join(names, ""), "$${", "")
	names = nil
	for _, rest := range strings.Split(text, "${")[1:] {
		if name, _, closed := strings.Cut(rest, "}"); closed {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Keys returns the secrets in the settings.
func (c *Config) Keys() []string {
	keys := c.Tools.Keys()
	for _, provider := range c.Team.Providers {
		keys = append(keys, provider.APIKey)
	}
	return keys
}

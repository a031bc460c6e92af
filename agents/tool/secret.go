package tool

import (
	"slices"
	"strings"
)

// Secrets returns the keys that somora knows just now: no tool shows one or
// passes it on.
type Secrets func() []string

// minSecret tells keys from placeholders such as "ollama" or "lm-studio".
const minSecret = 12

// In reports whether text holds a secret.
func (s Secrets) In(text string) bool {
	return slices.ContainsFunc(s(), func(secret string) bool { return len(secret) >= minSecret && strings.Contains(text, secret) })
}

// Hide returns text without the secrets in it.
func (s Secrets) Hide(text string) string {
	for _, secret := range s() {
		if len(secret) >= minSecret {
			text = strings.ReplaceAll(text, secret, "[a key, hidden by somora]")
		}
	}
	return text
}

// SecretName reports whether a variable or header is named as secrets are.
func SecretName(name string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASSW", "CREDENTIAL", "AUTHORIZATION", "COOKIE"}, func(word string) bool {
		return strings.Contains(name, word)
	})
}

// Keys returns the secrets in the config.
func (c Config) Keys() []string {
	secrets := []string{c.Web.Search.APIKey}
	for _, server := range c.MCP.Servers {
		for _, values := range []map[string]string{server.Env, server.Headers} {
			for name, value := range values {
				if SecretName(name) {
					secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
				}
			}
		}
	}
	return secrets
}

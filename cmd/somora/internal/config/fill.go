package config

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki"
)

const header = `# somora's settings; docs/configuration.md lists them all. To let a model
# write the answers, name a provider; a running somora notices at once:
#
# defaultModel: local
# providers:
#   ollama:
#     engine: openai-compatible
#     baseUrl: http://127.0.0.1:11434/v1
#     local: true
#     models: [{id: qwen3, alias: local, contextWindow: 32768}]

`

// ErrNoVault says that the home has not been set up.
var ErrNoVault = Errorf("no vault is set yet; run `somora serve --vault DIR` or `somora init --vault DIR`")

// Fill returns c with the vault and language that the user gave, if any, and
// with a language where it had none. Nothing is written until Save.
func (c *Config) Fill(home Home, vaultDir, language string) (*Config, error) {
	var err error
	if vaultDir != "" {
		if vaultDir, err = findVault(vaultDir); err != nil {
			return nil, err
		}
	} else if vaultDir = c.Obsidian.Vault; vaultDir == "" {
		return nil, ErrNoVault
	}
	src := c.source
	if len(src) == 0 {
		src = []byte(header)
	}
	if !SameFolder(vaultDir, c.Obsidian.Vault) {
		if src, err = set(home.File(), src, "obsidian", "vault", vaultDir); err != nil {
			return nil, Error{err}
		}
	}
	language = cmp.Or(language, c.Wiki.Language, detectLanguage(filepath.Join(vaultDir, c.Wiki.VaultSubfolder)))
	if language != c.Wiki.Language {
		if src, err = set(home.File(), src, "wiki", "language", language); err != nil {
			return nil, Error{err}
		}
	}
	return c.withSource(home, src)
}

// withSource reads an edit of c's text.
func (c *Config) withSource(home Home, src []byte) (*Config, error) {
	next, err := fromSource(home, src)
	if err == nil {
		next.loaded = c.loaded
	}
	return next, err
}

// Complete makes c ready for use, for a command that does not edit the file.
func (c *Config) Complete() error {
	if c.Obsidian.Vault == "" {
		return ErrNoVault
	}
	if c.Wiki.Language == "" {
		c.Wiki.Language = detectLanguage(filepath.Join(c.Obsidian.Vault, c.Wiki.VaultSubfolder))
	}
	return nil
}

// Save writes the edits, if there are any. A question or a wait may have come
// between them and [Load], so it refuses a file that has changed meanwhile.
func (c *Config) Save(home Home) error {
	switch now, err := read(home); {
	case err != nil || bytes.Equal(c.source, c.loaded) || bytes.Equal(c.source, now):
		return err
	case !bytes.Equal(c.loaded, now):
		return Errorf("%s was changed meanwhile, and is left as it is; run the command again", home.File())
	}
	return vault.WriteRecord(home.File(), c.source, 0o600) // a link into the user's dotfiles stays a link
}

// findVault makes the user's dir absolute, or says why it cannot be a vault.
func findVault(dir string) (string, error) {
	dir, err := filepath.Abs(vault.ExpandTilde(dir))
	if err != nil {
		return "", err
	}
	info, err := os.Stat(dir)
	switch {
	case os.IsNotExist(err):
		return "", Errorf("the vault %s does not exist; check the path, connect its drive, or create the folder", dir)
	case err != nil:
		return "", Errorf("open the vault: %w", err)
	case !info.IsDir():
		return "", Errorf("the vault %s is a file; name the folder that holds your notes", dir)
	}
	return dir, nil
}

// SameFolder tells whether two paths lead to one folder.
func SameFolder(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(x, y)
}

// ParseLanguage reads a wiki language, however it is spelled: de, DE, de_AT.UTF-8, German.
func ParseLanguage(s string) (string, bool) {
	s = strings.ToLower(strings.TrimSpace(s))
	if end := strings.IndexAny(s, "_-."); end >= 0 {
		s = s[:end]
	}
	switch s {
	case "de", "deutsch", "german":
		return "de", true
	case "en", "english":
		return "en", true
	}
	return "", false
}

// detectLanguage gives the language of the wiki in dir, or else the locale's.
func detectLanguage(dir string) string {
	locale, _ := ParseLanguage(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")))
	return cmp.Or(wiki.DetectLanguage(dir), locale, "en")
}

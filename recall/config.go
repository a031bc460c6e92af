package recall

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"github.com/somora/somora/recall/embed"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// Options are what an Index is opened with.
type Options struct {
	Dir       string // for the index's own files
	Vault     *vault.Vault
	Config    Config
	Language  string   // the user's, as an ISO 639-1 code
	SendMarks []string // further marks that end a request
	LocalOnly LocalOnly
	Log       *slog.Logger
	// OpenEmbedder loads a model; nil stands for embed.Open.
	OpenEmbedder func(context.Context, embed.Config, func(embed.Progress)) (embed.Embedder, error)
}

// Config is `memory` in config.yaml.
type Config struct {
	Embedding  embed.Config `yaml:"embedding"`
	AutoInject AutoInject   `yaml:"autoInject"`
	Boosts     Boosts       `yaml:"-"`
}

// AutoInject bounds automatic recall.
type AutoInject struct {
	QueryTurns  int     `yaml:"queryTurns"` // messages that shape the query, the new one included
	MaxResults  int     `yaml:"maxResults"`
	MinScore    float64 `yaml:"minScore"`
	MaxTokens   int     `yaml:"maxTokens"`
	SkipRepeats bool    `yaml:"skipRepeats"`
}

// Boosts is `wiki.search` in config.yaml: how the sources weigh against each
// other when their passages match equally well.
type Boosts struct {
	Wiki    float64 `yaml:"boostWiki"`
	Memory  float64 `yaml:"boostMemory"`
	Vault   float64 `yaml:"boostVault"`
	Session float64 `yaml:"boostSession"`
}

// DefaultConfig returns the settings that apply where config.yaml is silent.
func DefaultConfig() Config {
	return Config{
		AutoInject: AutoInject{QueryTurns: 3, MaxResults: 5, MinScore: 0.35, MaxTokens: 1500, SkipRepeats: true},
		Boosts:     Boosts{Wiki: 1.4, Memory: 0.85, Vault: 0.65, Session: 0.5},
	}
}

// LocalOnly is `privacy.localOnly` in config.yaml: the notes that only local
// providers may see, besides those with the property `somora: local`.
type LocalOnly struct {
	Folders []string `yaml:"folders"`
	Tags    []string `yaml:"tags"`
}

// Covers reports whether the note at path is private. n is nil for other files.
func (l LocalOnly) Covers(path string, n *note.Note) bool {
	if n == nil {
		return l.covers(path, nil)
	}
	return markedLocal(n) || l.covers(path, n.Tags)
}

func (l LocalOnly) covers(path string, tags []string) bool {
	return slices.ContainsFunc(l.Folders, func(folder string) bool {
		folder = strings.Trim(strings.TrimPrefix(strings.ReplaceAll(folder, `\`, "/"), "./"), "/")
		return folder == "" || folder == "." || vault.Within(note.Fold(path), note.Fold(folder))
	}) || slices.ContainsFunc(l.Tags, func(tag string) bool { return hasTag(tags, tag) })
}

func markedLocal(n *note.Note) bool {
	return slices.ContainsFunc(n.Strings("somora"), func(value string) bool {
		return strings.EqualFold(strings.TrimSpace(value), "local")
	})
}

// hasTag reports whether tags holds want or a tag nested in it.
func hasTag(tags []string, want string) bool {
	want = note.Fold(strings.Trim(want, "#/ "))
	return slices.ContainsFunc(tags, func(tag string) bool { return want != "" && vault.Within(note.Fold(tag), want) })
}

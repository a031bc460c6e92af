package gate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Config is the part of config.yaml that says which models somora may use.
type Config struct {
	DefaultModel string              `yaml:"defaultModel,omitempty"`
	Providers    map[string]Provider `yaml:"providers,omitempty"`
	Spend        Spend               `yaml:"spend,omitempty"`
}

// Spend limits the use of providers that are not local.
type Spend struct {
	// DailyTokens counts uncached tokens in and all tokens out, from local
	// midnight. Nil means DefaultDailyTokens; 0 allows no call.
	DailyTokens *int `yaml:"dailyTokens,omitempty"`
}

// DefaultDailyTokens is the cap for a config that names none.
const DefaultDailyTokens = 1_000_000

// A Provider is a model server that the user has chosen.
type Provider struct {
	Engine  string        `yaml:"engine"`
	BaseURL string        `yaml:"baseUrl,omitempty"`
	APIKey  string        `yaml:"apiKey,omitempty"` // the key, or ${VARIABLE}
	Local   bool          `yaml:"local,omitempty"`  // may see private notes; not capped
	Models  []ModelConfig `yaml:"models,omitempty"`
}

// A ModelConfig is one of a provider's models.
type ModelConfig struct {
	ID            string `yaml:"id"`
	Alias         string `yaml:"alias,omitempty"`
	ContextWindow int    `yaml:"contextWindow,omitempty"`
	MaxTokens     int    `yaml:"maxTokens,omitempty"` // of one reply
}

// Windows for a model that states none. The local one is Ollama's smallest
// default, because Ollama drops the excess without a word.
const (
	localWindow  = 4096
	remoteWindow = 32768
)

// A Model is a resolved reference. ContextWindow is always set.
type Model struct {
	ModelConfig
	Provider string
	Engine   string
	Local    bool
}

// String returns provider/id.
func (m Model) String() string { return m.Provider + "/" + m.ID }

// ErrNoModel means that the user has chosen no model.
var ErrNoModel = errors.New("no model is configured; add a provider and defaultModel to config.yaml")

// Resolve finds the model for an alias, an id or provider/id; "" is the
// default model. A reference may come from the vault, so it can only pick
// among the models that the config names.
func (c Config) Resolve(ref string) (Model, error) {
	ref = cmp.Or(strings.TrimSpace(ref), c.DefaultModel)
	if ref == "" || len(c.Providers) == 0 && c.DefaultModel == "" {
		return Model{}, ErrNoModel
	}
	var known []string
	var sameID []Model
	for _, m := range c.models() {
		if strings.EqualFold(m.Alias, ref) || m.String() == ref {
			return m, nil
		}
		if m.ID == ref {
			sameID = append(sameID, m)
		}
		known = append(known, cmp.Or(m.Alias, m.String()))
	}
	if len(sameID) == 1 {
		return sameID[0], nil
	}
	if len(sameID) > 1 {
		return Model{}, fmt.Errorf("several providers have a model %q; write %s or %s", ref, sameID[0], sameID[1])
	}
	if m, ok := c.unlisted(ref); ok && ref == c.DefaultModel {
		return m, nil
	}
	remedy := "add it to a provider's models"
	if len(known) > 0 {
		remedy += ", or use one of: " + strings.Join(known, ", ")
	}
	return Model{}, fmt.Errorf("config.yaml has no model %q; %s", ref, remedy)
}

// unlisted reads provider/id, for references that the config itself makes.
func (c Config) unlisted(ref string) (Model, bool) {
	provider, id, _ := strings.Cut(ref, "/")
	_, ok := c.Providers[provider]
	return c.model(provider, ModelConfig{ID: id}), ok && id != ""
}

func (c Config) model(provider string, m ModelConfig) Model {
	p := c.Providers[provider]
	if p.Local {
		m.ContextWindow = cmp.Or(m.ContextWindow, localWindow)
	}
	m.ContextWindow = cmp.Or(m.ContextWindow, remoteWindow)
	return Model{ModelConfig: m, Provider: provider, Engine: p.Engine, Local: p.Local}
}

func (c Config) models() []Model {
	var all []Model
	for _, name := range slices.Sorted(maps.Keys(c.Providers)) {
		for _, m := range c.Providers[name].Models {
			all = append(all, c.model(name, m))
		}
	}
	return all
}

// Validate returns the first mistake, with its key and remedy.
func (c Config) Validate() error {
	for _, name := range slices.Sorted(maps.Keys(c.Providers)) {
		p := c.Providers[name]
		u, err := url.Parse(p.BaseURL)
		switch {
		case name == "" || strings.Contains(name, "/"):
			return fmt.Errorf("providers: %q cannot be a name; use a word without a slash", name)
		case p.Engine != openAICompatible:
			return fmt.Errorf("providers.%s.engine: %q is not an engine; write %s", name, p.Engine, openAICompatible)
		case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
			return fmt.Errorf("providers.%s.baseUrl is not an address; write one like http://127.0.0.1:11434/v1", name)
		}
	}
	aliases := map[string]Model{}
	for _, m := range c.models() {
		other, taken := aliases[strings.ToLower(m.Alias)]
		switch {
		case m.ID == "":
			return fmt.Errorf("providers.%s.models: an entry has no id; add the name that the server knows the model by", m.Provider)
		case taken && m.Alias != "":
			return fmt.Errorf("providers: %s and %s both have the alias %q; rename one", other, m, m.Alias)
		case m.MaxTokens < 0 || m.MaxTokens >= m.ContextWindow:
			return fmt.Errorf("providers.%s.models: %s has a contextWindow of %d and maxTokens of %d; make the window the larger, and neither negative", m.Provider, m.ID, m.ContextWindow, m.MaxTokens)
		}
		aliases[strings.ToLower(m.Alias)] = m
	}
	if c.Spend.limit() < 0 {
		return errors.New("spend.dailyTokens is negative; write how many tokens a day to allow")
	}
	if _, err := c.Resolve(""); err != nil && !errors.Is(err, ErrNoModel) {
		return fmt.Errorf("defaultModel: %w", err)
	}
	return nil
}

func (s Spend) limit() int {
	if s.DailyTokens == nil {
		return DefaultDailyTokens
	}
	return *s.DailyTokens
}

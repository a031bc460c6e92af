package gate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/somora/somora/agents/engine"
)

// Config is the part of config.yaml that says which models somora may use.
type Config struct {
	DefaultModel string              `yaml:"defaultModel,omitempty"`
	Providers    map[string]Provider `yaml:"providers,omitempty"`
	Spend        Spend               `yaml:"spend,omitempty"`
	Fallback     Fallback            `yaml:"fallback,omitempty"`
}

// Fallback tunes the chains of backup models.
type Fallback struct {
	// RetryUnavailableMinutes is how long a model that was not reached is passed
	// over in favour of its backups. Nil means 60.
	RetryUnavailableMinutes *int `yaml:"retryUnavailableMinutes,omitempty"`
}

// Spend limits the use of providers that are not local, from local midnight.
type Spend struct {
	// DailyTokens counts uncached tokens in and all tokens out. Nil means
	// DefaultDailyTokens; 0 allows no call.
	DailyTokens *int `yaml:"dailyTokens,omitempty"`
	// DailyMoney, if set, takes the place of DailyTokens for models with a price.
	DailyMoney *float64 `yaml:"dailyMoney,omitempty"`
}

// DefaultDailyTokens is the cap for a config that names none.
const DefaultDailyTokens = 1_000_000

// The engines, as config.yaml names them.
const (
	OpenAICompatible = "openai-compatible"
	Anthropic        = "anthropic"
	ClaudeCLI        = "claude-cli"
	CodexCLI         = "codex-cli"
)

// A Provider is a model server or program that the user has chosen.
type Provider struct {
	Engine         string        `yaml:"engine"`
	BaseURL        string        `yaml:"baseUrl,omitempty"`
	APIKey         string        `yaml:"apiKey,omitempty"`  // the key, or ${VARIABLE}
	Command        string        `yaml:"command,omitempty"` // of a CLI that is not on the PATH
	Local          bool          `yaml:"local,omitempty"`   // may see private notes; not capped
	SendUserTag    *bool         `yaml:"sendUserTag,omitempty"`
	TimeoutSeconds int           `yaml:"timeoutSeconds,omitempty"` // of silence
	Models         []ModelConfig `yaml:"models,omitempty"`
}

// A ModelConfig is one of a provider's models.
type ModelConfig struct {
	ID            string           `yaml:"id"`
	Alias         string           `yaml:"alias,omitempty"`
	ContextWindow int              `yaml:"contextWindow,omitempty"`
	MaxTokens     int              `yaml:"maxTokens,omitempty"` // of one reply
	Capabilities  []string         `yaml:"capabilities,omitempty"`
	Sampling      engine.Sampling  `yaml:"sampling,omitempty"`
	Reasoning     engine.Reasoning `yaml:"reasoning,omitempty"`
	Price         Price            `yaml:"price,omitempty"`
}

// A Price is the money for a million tokens, in any one currency.
type Price struct {
	Input       float64 `yaml:"input,omitempty"`
	CachedInput float64 `yaml:"cachedInput,omitempty"` // Input if not set
	CacheWrite  float64 `yaml:"cacheWrite,omitempty"`  // 1.25 times Input if not set
	Output      float64 `yaml:"output,omitempty"`
}

// Cost returns what a use of the model counts for: nothing if it is local.
func (m Model) Cost(u engine.Usage) (tokens int, money float64) {
	var t Tally
	t.add(Row{Local: m.Local}.using(u, m.Price))
	return t.Tokens, t.Money
}

// of prices a use. Keeping tokens in Anthropic's cache for an hour costs twice Input.
func (p Price) of(u engine.Usage) float64 {
	return (float64(u.In-u.Cached-u.Written)*p.Input + float64(u.Cached)*cmp.Or(p.CachedInput, p.Input) +
		float64(u.Written-u.WrittenLong)*cmp.Or(p.CacheWrite, 1.25*p.Input) + float64(u.WrittenLong)*2*p.Input + float64(u.Out)*p.Output) / 1e6
}

// Windows for a model that states none. The local one is the smallest that
// local servers start with.
const (
	localWindow  = 4096
	remoteWindow = 32768
	vendorWindow = 200_000 // of the engines that serve one vendor's models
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

// Vision tells whether the model can be shown images.
func (m Model) Vision() bool { return m.can("image") }

// Reasons tells whether the model takes a thinking level.
func (m Model) Reasons() bool { return m.can("reasoning") }

// OwnLoop tells whether the model's engine runs tools itself, through
// [engine.Request.Run].
func (m Model) OwnLoop() bool { return m.Engine == ClaudeCLI || m.Engine == CodexCLI }

func (m Model) can(capability string) bool {
	if len(m.Capabilities) == 0 {
		return m.Engine == Anthropic || m.OwnLoop()
	}
	return slices.ContainsFunc(m.Capabilities, func(c string) bool { return strings.EqualFold(c, capability) })
}

// ErrNoModel means that the user has chosen no model.
var ErrNoModel error = &Failure{Kind: "no_model", Err: errors.New("no model is configured; add a provider and defaultModel to config.yaml")}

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
	for _, m := range c.Models() {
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

// Override resolves the --provider and --model of one run; either may be empty.
// A provider alone means the default model if that is one of its own, and
// otherwise its first. With both, the model need not be listed, so the words
// must be the user's, never those of a file in the vault.
func (c Config) Override(provider, model string) (Model, error) {
	if provider == "" {
		return c.Resolve(model)
	}
	names := slices.Sorted(maps.Keys(c.Providers))
	at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, provider) })
	if at < 0 {
		return Model{}, fmt.Errorf("config.yaml has no provider %q; it has %s", provider, cmp.Or(strings.Join(names, ", "), "none"))
	}
	provider = names[at]
	if m, err := c.Resolve(model); err == nil && m.Provider == provider {
		return m, nil
	}
	if listed := c.Providers[provider].Models; model == "" && len(listed) > 0 {
		model = listed[0].ID
	}
	if m, ok := c.unlisted(provider + "/" + model); ok {
		return m, nil
	}
	return Model{}, fmt.Errorf("providers.%s lists no models; name one with --model", provider)
}

// unlisted reads provider/id, for references that the config itself makes. The
// model has its settings if it is listed after all.
func (c Config) unlisted(ref string) (Model, bool) {
	provider, id, _ := strings.Cut(ref, "/")
	p, ok := c.Providers[provider]
	m := ModelConfig{ID: id}
	if at := slices.IndexFunc(p.Models, func(m ModelConfig) bool { return m.ID == id }); at >= 0 {
		m = p.Models[at]
	}
	return c.model(provider, m), ok && id != ""
}

func (c Config) model(provider string, m ModelConfig) Model {
	p := c.Providers[provider]
	if p.Local {
		m.ContextWindow = cmp.Or(m.ContextWindow, localWindow)
	}
	if p.Engine != OpenAICompatible {
		m.ContextWindow = cmp.Or(m.ContextWindow, vendorWindow)
	}
	m.ContextWindow = cmp.Or(m.ContextWindow, remoteWindow)
	return Model{ModelConfig: m, Provider: provider, Engine: p.Engine, Local: p.Local}
}

// Models lists every configured model, by provider.
func (c Config) Models() []Model {
	var all []Model
	for _, name := range slices.Sorted(maps.Keys(c.Providers)) {
		for _, m := range c.Providers[name].Models {
			all = append(all, c.model(name, m))
		}
	}
	return all
}

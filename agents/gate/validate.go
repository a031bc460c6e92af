package gate

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/somora/somora/agents/engine"
)

// Validate returns the first mistake, with its key and remedy.
func (c Config) Validate() error {
	for _, name := range slices.Sorted(maps.Keys(c.Providers)) {
		if name == "" || strings.Contains(name, "/") {
			return fmt.Errorf("providers: %q cannot be a name; use a word without a slash", name)
		}
		if err := c.Providers[name].validate(); err != nil {
			return fmt.Errorf("providers.%s.%w", name, err)
		}
	}
	aliases := map[string]Model{}
	for _, m := range c.Models() {
		if err := m.validate(); err != nil {
			return fmt.Errorf("providers.%s.models: %w", m.Provider, err)
		}
		if other, taken := aliases[strings.ToLower(m.Alias)]; taken && m.Alias != "" {
			return fmt.Errorf("providers: %s and %s both have the alias %q; rename one", other, m, m.Alias)
		}
		aliases[strings.ToLower(m.Alias)] = m
	}
	switch money := c.Spend.DailyMoney; {
	case c.Spend.tokens() < 0:
		return errors.New("spend.dailyTokens is negative; write how many tokens a day to allow")
	case money != nil && !(*money >= 0):
		return errors.New("spend.dailyMoney is negative; write how much a day to allow")
	case money != nil && !slices.ContainsFunc(c.Models(), func(m Model) bool { return m.Price != Price{} }):
		return errors.New("spend.dailyMoney is set, but no model has a price; add price: {input: 3, output: 15} to a model, for a million tokens")
	}
	if _, err := c.Resolve(""); err != nil && !errors.Is(err, ErrNoModel) {
		return fmt.Errorf("defaultModel: %w", err)
	}
	return nil
}

func (p Provider) validate() error {
	switch p.Engine {
	case ClaudeCLI, CodexCLI:
		if p.Local {
			return fmt.Errorf("local: %s sends what it is given to its vendor, so it cannot be local; remove that line", p.Engine)
		}
		return nil
	case Anthropic:
		if p.BaseURL == "" && !p.Local {
			return nil
		}
	case OpenAICompatible:
	default:
		return fmt.Errorf("engine: %q is not an engine; write %s, %s, %s or %s", p.Engine, OpenAICompatible, Anthropic, ClaudeCLI, CodexCLI)
	}
	if u, err := url.Parse(p.BaseURL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("baseUrl is not an address; write one like http://127.0.0.1:11434/v1")
	}
	return nil
}

func (m Model) validate() error {
	switch {
	case m.ID == "":
		return errors.New("an entry has no id; add the name that the server knows the model by")
	case m.MaxTokens < 0 || m.MaxTokens >= m.ContextWindow:
		return fmt.Errorf("%s has a contextWindow of %d and maxTokens of %d; make the window the larger, and neither negative", m.ID, m.ContextWindow, m.MaxTokens)
	case !(min(m.Price.Input, m.Price.CachedInput, m.Price.CacheWrite, m.Price.Output) >= 0):
		return fmt.Errorf("%s has a negative price; write what a million tokens cost", m.ID)
	case m.Local && engine.OllamaCloud(m.ID):
		return fmt.Errorf("%s runs on Ollama's servers, not on this machine; list it under a second provider without local: true", m.ID)
	case !slices.Contains([]string{"", "reasoning_effort", "reasoning", "chat_template_kwargs"}, m.Reasoning.Param):
		return fmt.Errorf("%s has the reasoning.param %q; write reasoning_effort, reasoning or chat_template_kwargs", m.ID, m.Reasoning.Param)
	}
	for _, c := range m.Capabilities {
		if !slices.Contains([]string{"text", "image", "pdf", "reasoning"}, strings.ToLower(c)) {
			return fmt.Errorf("%s has the capability %q; write text, image, pdf or reasoning", m.ID, c)
		}
	}
	return nil
}

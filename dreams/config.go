package dreams

import (
	"fmt"
	"time"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/gate"
)

// REMConfig is `rem` in config.yaml. An agent's own `rem` settings go before it.
type REMConfig struct {
	Enabled        bool `yaml:"enabled"`
	Models         `yaml:",inline"`
	IdleMinutes    float64 `yaml:"idleMinutes"`
	ChunkTokens    int     `yaml:"chunkTokens"`
	ChunkTimeoutMs int     `yaml:"chunkTimeoutMs"`
	// AutoApply names the agents whose findings need no tick. No file in the vault can.
	AutoApply []string `yaml:"autoApply"`
}

// DefaultREM returns the settings that apply where config.yaml is silent.
func DefaultREM() REMConfig {
	return REMConfig{Enabled: true, IdleMinutes: 30, ChunkTokens: 6000, ChunkTimeoutMs: 600_000}
}

// Validate checks the models of the phase whose settings are under key.
func (m Models) Validate(key string, config gate.Config) error {
	if _, err := engine.ParseThinking(m.Thinking); err != nil {
		return fmt.Errorf("%s.thinking: %w", key, err)
	}
	if m.Model != "" {
		if _, err := config.Resolve(m.Model); err != nil {
			return fmt.Errorf("%s.model: %w", key, err)
		}
	}
	for _, ref := range m.Fallback {
		if _, err := config.Resolve(ref); err != nil {
			return fmt.Errorf("%s.fallback: %w", key, err)
		}
	}
	return nil
}

// Interval turns a setting, which may be a fraction of its unit, into a time of
// at most ten years.
func Interval(amount float64, unit time.Duration) time.Duration {
	return time.Duration(min(amount*float64(unit), float64(10*365*24*time.Hour)))
}

// DeepConfig is `wiki.deep` in config.yaml.
type DeepConfig struct {
	Enabled       bool `yaml:"enabled"` // on a schedule; it can always be run by hand
	Models        `yaml:",inline"`
	IntervalHours float64 `yaml:"intervalHours"`
	SkipCacheDays int     `yaml:"skipCacheDays"`
	MaxPageChars  int     `yaml:"maxPageChars"`
}

// DefaultDeep returns the settings that apply where config.yaml is silent.
func DefaultDeep() DeepConfig {
	return DeepConfig{Enabled: true, IntervalHours: 12, SkipCacheDays: 30, MaxPageChars: 50_000}
}

// Every is the time between runs, or 0 for no schedule.
func (c DeepConfig) Every() time.Duration { return every(c.Enabled, c.IntervalHours, time.Hour) }

// LucidConfig is `wiki.lucid` in config.yaml.
type LucidConfig struct {
	Enabled         bool `yaml:"enabled"` // on a schedule; it can always be run by hand
	Models          `yaml:",inline"`
	IntervalDays    float64 `yaml:"intervalDays"`
	RequireApproval bool    `yaml:"requireApproval"`
	MaxCallsPerTurn int     `yaml:"maxCallsPerTurn"`
	MaxFindings     int     `yaml:"maxFindings"`
	MaxPairs        int     `yaml:"maxPairs"` // of passages that one run has judged
	OversizedChars  int     `yaml:"oversizedChars"`
	AutoLinks       bool    `yaml:"autoLinks"`
	AutoLinksPerRun int     `yaml:"autoLinksPerRun"`
}

// DefaultLucid returns the settings that apply where config.yaml is silent.
func DefaultLucid() LucidConfig {
	return LucidConfig{
		Enabled: true, IntervalDays: 7, RequireApproval: true, MaxCallsPerTurn: 3,
		MaxFindings: 12, MaxPairs: 200, OversizedChars: 50_000, AutoLinks: true, AutoLinksPerRun: 30,
	}
}

// Every is the time between runs, or 0 for no schedule.
func (c LucidConfig) Every() time.Duration { return every(c.Enabled, c.IntervalDays, 24*time.Hour) }

func every(enabled bool, amount float64, unit time.Duration) time.Duration {
	if !enabled || amount <= 0 {
		return 0
	}
	return max(time.Second, Interval(amount, unit))
}

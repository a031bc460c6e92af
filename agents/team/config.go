package team

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/somora/somora/agents/gate"
)

// Config holds the top-level keys of config.yaml that bound the work of a team.
// Zero stands for each default.
type Config struct {
	Limits Limits `yaml:"team"`
	// Assignments name the models of delegated work: "subagents" for all of it,
	// and any other for the agents whose definitions are bound to that.
	Assignments map[string]Assignment `yaml:"model_assignments"`
}

// Limits hold for each tree.
type Limits struct {
	MaxSteps  int     `yaml:"maxIterations"`
	MaxTokens int     `yaml:"maxTokens"` // counted as the daily cap counts them
	MaxMoney  float64 `yaml:"maxMoney"`  // no limit if zero

	MaxDepth int `yaml:"maxDepth"`
	PerAgent int `yaml:"subagentsPerAgent"`
	Total    int `yaml:"subagentsTotal"`

	// Callers lists, for an agent with a shell or a project folder, the agents
	// from which it takes work. "*" is all of them.
	Callers map[string][]string `yaml:"callers"`
}

// An Assignment is a list of models in fallback order.
type Assignment struct {
	Models []string `yaml:"models"`
	// AllowSelf adds the caller's own model at the end.
	AllowSelf bool `yaml:"allow_self"`
}

const subagents = "subagents"

// Validate returns the first mistake, given the models that are configured.
func (c Config) Validate(models gate.Config) error {
	if l := c.Limits; min(l.MaxSteps, l.MaxTokens, l.MaxDepth, l.PerAgent, l.Total) < 0 || l.MaxMoney < 0 {
		return errors.New("team: a limit is negative; write a positive number, or leave the key out")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Assignments)) {
		if c.Assignments[name].AllowSelf && !strings.EqualFold(name, subagents) {
			return fmt.Errorf("model_assignments.%s.allow_self has no effect, because a bound assignment holds only its own models; list the model, or remove the key", name)
		}
		for _, ref := range c.Assignments[name].Models {
			if _, err := models.Resolve(ref); err != nil {
				return fmt.Errorf("model_assignments.%s.models: %w", name, err)
			}
		}
	}
	return nil
}

func (c Config) withDefaults() Config {
	l := &c.Limits
	l.MaxSteps, l.MaxTokens = cmp.Or(l.MaxSteps, 50), cmp.Or(l.MaxTokens, 400_000)
	l.MaxDepth, l.PerAgent, l.Total = cmp.Or(l.MaxDepth, 3), cmp.Or(l.PerAgent, 4), cmp.Or(l.Total, 16)
	return c
}

// named finds a key in any letter case.
func named[V any](m map[string]V, name string) (value V) {
	for key, v := range m {
		if strings.EqualFold(key, name) {
			return v
		}
	}
	return value
}

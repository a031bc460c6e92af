package engine

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
)

// Thinking is how hard a model should reason. "" leaves it to the provider.
type Thinking string

// The thinking levels.
const (
	Off    Thinking = "off"
	Low    Thinking = "low"
	Medium Thinking = "medium"
	High   Thinking = "high"
)

// ParseThinking reads a level as people write it.
func ParseThinking(word string) (Thinking, error) {
	switch level := Thinking(strings.ToLower(strings.TrimSpace(word))); level {
	case "", Off, Low, Medium, High:
		return level, nil
	case "false", "none":
		return Off, nil
	}
	return "", fmt.Errorf("%q is not a thinking level; write off, low, medium or high", word)
}

// Reasoning says how an OpenAI-compatible server is told the thinking level.
type Reasoning struct {
	// Param is reasoning_effort (the default), reasoning or chat_template_kwargs.
	Param string `yaml:"param,omitempty"`
	// Levels gives the server's word for a level. An empty word, or off with no
	// entry, leaves the parameter out.
	Levels map[string]string `yaml:"levels,omitempty"`
}

func (r Reasoning) word(level Thinking) string {
	if word, mapped := r.Levels[string(level)]; mapped || level == Off {
		return word
	}
	return string(level)
}

// Sampling holds the settings that are set, under their names on the wire.
type Sampling struct {
	Temperature       *float64 `yaml:"temperature,omitempty" json:"temperature,omitempty"`
	TopP              *float64 `yaml:"top_p,omitempty" json:"top_p,omitempty"`
	TopK              *int     `yaml:"top_k,omitempty" json:"top_k,omitempty"`
	MinP              *float64 `yaml:"min_p,omitempty" json:"min_p,omitempty"`
	FrequencyPenalty  *float64 `yaml:"frequency_penalty,omitempty" json:"frequency_penalty,omitempty"`
	PresencePenalty   *float64 `yaml:"presence_penalty,omitempty" json:"presence_penalty,omitempty"`
	RepetitionPenalty *float64 `yaml:"repetition_penalty,omitempty" json:"repetition_penalty,omitempty"`
	Seed              *int     `yaml:"seed,omitempty" json:"seed,omitempty"`
	Stop              []string `yaml:"stop,omitempty" json:"stop,omitempty"`
}

// Over returns base with each setting replaced that s has.
func (s Sampling) Over(base Sampling) (merged Sampling) {
	fields := base.Fields()
	maps.Copy(fields, s.Fields())
	_ = json.Unmarshal([]byte(encode(fields)), &merged) // it came from this type
	return merged
}

// Fields returns the settings that are set, by name.
func (s Sampling) Fields() map[string]any {
	fields := map[string]any{}
	decoder := json.NewDecoder(strings.NewReader(encode(s)))
	decoder.UseNumber()         // a seed may not fit a float
	_ = decoder.Decode(&fields) // only NaN fails, and is then left out
	return fields
}

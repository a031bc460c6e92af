package persona

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/tool"
)

// The kinds of agent.
const (
	Chat    = "chat"
	Builder = "builder"
)

// ThinkingLevels are the depths of thinking that can be chosen.
var ThinkingLevels = []string{"off", "low", "medium", "high"}

// Settings are the keys of agent.yaml, which are also properties of AGENTS.md.
type Settings struct {
	Kind        string          `json:"kind"`
	Model       string          `json:"model,omitempty"` // "" for the default
	Fallback    []string        `json:"fallback,omitempty"`
	Thinking    string          `json:"thinking,omitempty"`
	Sampling    engine.Sampling `json:"sampling,omitzero"`
	Loop        Loop            `json:"agentLoop,omitzero"`
	Steering    bool            `json:"steering,omitempty"` // a message typed during a turn steers it
	Permissions tool.Mode       `json:"permissions,omitempty"`
	Workspace   string          `json:"workspace,omitempty"`
	Tools       Choice          `json:"tools,omitzero"`
	Skills      Choice          `json:"skills,omitzero"`
	// AllowedTools is nil for all tools, and empty for none.
	AllowedTools []string `json:"allowedTools,omitzero"`

	// rest holds the settings of other packages, by dotted key in lower case.
	rest map[string]ast.Node
}

// Loop caps one turn. Zero leaves a cap to the config.
type Loop struct {
	MaxRounds    int `json:"maxRounds,omitempty" yaml:"maxRounds"`
	MaxToolCalls int `json:"maxToolCallsPerTurn,omitempty" yaml:"maxToolCallsPerTurn"`
	MaxTurnMs    int `json:"maxTurnMs,omitempty" yaml:"maxTurnMs"`
	ToolCallMs   int `json:"toolCallTimeoutMs,omitempty" yaml:"toolCallTimeoutMs"`
}

// A Choice holds patterns as [tool.Filter] reads them.
type Choice struct {
	Allow []string `json:"allow,omitempty"`
	Deny  []string `json:"deny,omitempty"`
}

// ToolFilter returns the agent's choice of tools.
func (s Settings) ToolFilter() tool.Filter {
	filter := tool.Filter{Allow: s.Tools.Allow, Deny: s.Tools.Deny}
	if s.AllowedTools != nil {
		filter.Only = [][]string{s.AllowedTools}
	}
	return filter
}

// SkillFilter returns the agent's choice of skills.
func (s Settings) SkillFilter() tool.Filter {
	return tool.Filter{Allow: s.Skills.Allow, Deny: s.Skills.Deny}
}

// Decode reads one setting of another package, such as "rem.idleMinutes", into
// a string, int, bool, []string or any other type. If the agent does not set
// it, value stays as it is.
func (s Settings) Decode(key string, value any) error {
	node, ok := s.rest[strings.ToLower(key)]
	if !ok {
		return nil
	}
	if err := decode(node, value); err != nil {
		return fmt.Errorf("%s %w", key, err)
	}
	return nil
}

// target returns where the value of a dotted key in lower case goes, or nil.
func (s *Settings) target(key string) any {
	switch key {
	case "model":
		return &s.Model
	case "fallback":
		return &s.Fallback
	case "kind":
		return oneOf{&s.Kind, []string{Chat, Builder}}
	case "thinking":
		return oneOf{&s.Thinking, ThinkingLevels}
	case "permissions", "permissions.mode":
		return oneOf{(*string)(&s.Permissions), []string{string(tool.Ask), string(tool.Auto)}}
	case "steering":
		return &s.Steering
	case "workspace", "workspace.path":
		return &s.Workspace
	case "agentloop.maxrounds":
		return &s.Loop.MaxRounds
	case "agentloop.maxtoolcallsperturn":
		return &s.Loop.MaxToolCalls
	case "agentloop.maxturnms":
		return &s.Loop.MaxTurnMs
	case "agentloop.toolcalltimeoutms":
		return &s.Loop.ToolCallMs
	case "tools", "tools.allow":
		return &s.Tools.Allow
	case "tools.deny":
		return &s.Tools.Deny
	case "skills", "skills.allow":
		return &s.Skills.Allow
	case "skills.deny":
		return &s.Skills.Deny
	case "allowed_tools", "allowed-tools", "allowedtools":
		return allowList{&s.AllowedTools}
	}
	if name, ok := strings.CutPrefix(key, "sampling."); ok {
		return samplingKey{&s.Sampling, name}
	}
	return nil
}

// groups are the top-level keys that mean a setting also among the user's own
// properties. Some are here only to be reported as having no effect.
var groups = []string{
	"model", "fallback", "kind", "thinking", "permissions", "steering", "workspace", "agentloop", "tools", "skills", "sampling",
	"allowed_tools", "allowed-tools", "allowedtools", "resources", "imagereview", "voice", "rem", "dreams",
}

type (
	oneOf struct {
		value   *string
		choices []string
	}
	allowList   struct{ list *[]string }
	samplingKey struct {
		sampling *engine.Sampling
		name     string
	}
)

// decode takes values as people and Obsidian's property editor write them:
// quoted or not, and a list also as one name or as names between commas.
func decode(node ast.Node, target any) (err error) {
	if len(ast.Filter(ast.AliasType, node)) > 0 { // nested ones would multiply
		return errors.New("holds a YAML alias; write the value out, and quote one that starts with a star")
	}
	var text string
	_, list := node.(*ast.SequenceNode)
	if !list {
		err = yaml.NodeToValue(node, &text)
		text = strings.TrimSpace(text)
	}
	switch t := target.(type) {
	case *string:
		if *t = text; list || err != nil {
			return errors.New("is not one name or line of text")
		}
	case oneOf:
		if text = strings.ToLower(text); text == "false" { // as YAML 1.1 editors rewrite "off"
			text = "off"
		}
		if !slices.Contains(t.choices, text) {
			return fmt.Errorf("must be one of %s", strings.Join(t.choices, ", "))
		}
		*t.value = text
	case *int:
		if *t, err = strconv.Atoi(text); err != nil || *t < 0 {
			return errors.New("must be a whole number, 0 or more")
		}
	case *bool:
		at := slices.Index([]string{"false", "true", "no", "yes", "off", "on"}, strings.ToLower(text))
		if *t = at%2 == 1; at < 0 {
			return errors.New("must be true or false")
		}
	case *[]string:
		*t = strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
		if list {
			*t = []string{}
			err = yaml.NodeToValue(node, t)
		}
		if err != nil {
			return errors.New("must be a list of names, such as [a, b]")
		}
	case allowList:
		if !strings.EqualFold(text, "all") {
			return decode(node, t.list)
		}
	case samplingKey:
		return setSampling(t.sampling, t.name, node)
	default:
		return yaml.NodeToValue(node, target)
	}
	return nil
}

package agents

import (
	"errors"
	"fmt"
	"strings"

	"github.com/adrg/frontmatter"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// identity is the frontmatter of a persona file. Other properties are the
// user's own.
type identity struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	Icon        string `yaml:"icon"`
	Color       string `yaml:"color"`
	Role        string `yaml:"role"`
}

// properties decodes the frontmatter of text into v, and returns the body.
func (l *loader) properties(file, text string, v any) string {
	trimmed := strings.TrimLeft(text, " \t\n")
	fenceLine := 1 + strings.Count(text[:len(text)-len(trimmed)], "\n")
	first, _, _ := strings.Cut(trimmed, "\n")
	if strings.TrimSpace(first) != "---" {
		return strings.TrimSpace(text)
	}
	rest, err := frontmatter.MustParse(strings.NewReader(trimmed), v, frontmatter.NewFormat("---", "---", unmarshalAnyCase))
	if errors.Is(err, frontmatter.ErrNotFound) {
		l.report(file, fenceLine, true, "the properties are never closed; add a line of --- after them")
	} else if err != nil {
		l.reportYAML(file, fenceLine, err)
	}
	return strings.TrimSpace(string(rest))
}

// unmarshalAnyCase ignores the letter case of keys, as Obsidian does.
func unmarshalAnyCase(data []byte, v any) error {
	file, err := parser.ParseBytes(data, 0)
	if err != nil || len(file.Docs) == 0 || file.Docs[0].Body == nil {
		return err
	}
	if mapping, ok := file.Docs[0].Body.(*ast.MappingNode); ok {
		for _, pair := range mapping.Values {
			if key, ok := pair.Key.(*ast.StringNode); ok {
				key.Value = strings.ToLower(key.Value)
			}
		}
	}
	return yaml.NodeToValue(file.Docs[0].Body, v)
}

// settings reads agent.yaml.
func (l *loader) settings(text string) {
	file, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		l.reportYAML(settingsFile, 0, err)
		return
	}
	for _, doc := range file.Docs {
		switch body := doc.Body.(type) {
		case nil, *ast.NullNode, *ast.CommentGroupNode:
		case *ast.MappingNode:
			for _, pair := range body.Values {
				l.setting(pair)
			}
		default:
			l.report(settingsFile, body.GetToken().Position.Line, true, `this is not a setting; write lines like "model: local", with a space after the colon`)
		}
	}
}

func (l *loader) setting(pair *ast.MappingValueNode) {
	key := pair.Key.GetToken()
	switch name := strings.ToLower(key.Value); {
	case name == "model":
		l.modelLine = key.Position.Line
		if err := yaml.NodeToValue(pair.Value, &l.def.Model); err != nil {
			l.report(settingsFile, l.modelLine, true, "model is not one name; write an alias or provider/id from config.yaml")
		}
	case name == "kind" && strings.EqualFold(pair.Value.GetToken().Value, "chat"):
	default:
		l.report(settingsFile, key.Position.Line, false, fmt.Sprintf("%q has no effect: somora acts only on model and on kind: chat; correct or remove it", key.Value))
	}
}

// reportYAML reports an error in YAML that starts after the given line.
func (l *loader) reportYAML(file string, line int, err error) {
	cause := err.Error()
	if located, ok := errors.AsType[yaml.Error](err); ok {
		cause = located.GetMessage()
		if token := located.GetToken(); token != nil {
			line += token.Position.Line
		}
	}
	if _, ok := errors.AsType[*yaml.TypeError](err); ok {
		cause = "a list or map stands where text belongs, or the reverse"
	}
	l.report(file, line, true, fmt.Sprintf(`invalid YAML (%s); write each as "key: value", once, indent with spaces, and quote a value that holds a colon or starts with a bracket`, cause))
}

package config

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/somora/somora/agents/gate"
)

// WithProvider returns c, unsaved, with its first provider, and with that
// provider's first model as the default.
func (c *Config) WithProvider(home Home, name string, p gate.Provider) (*Config, error) {
	fields := []string{"engine: " + p.Engine}
	for _, field := range [][2]string{{"baseUrl", p.BaseURL}, {"command", p.Command}} {
		if field[1] != "" {
			fields = append(fields, field[0]+": "+yamlText(field[1]))
		}
	}
	if p.APIKey != "" {
		fields = append(fields, "apiKey: "+strconv.Quote(p.APIKey))
	}
	if p.Local {
		fields = append(fields, "local: true")
	}
	var models []string
	for _, m := range p.Models {
		entry := "id: " + yamlText(m.ID)
		if m.ContextWindow > 0 {
			entry += ", contextWindow: " + strconv.Itoa(m.ContextWindow)
		}
		if len(m.Capabilities) > 0 {
			entry += ", capabilities: [" + strings.Join(m.Capabilities, ", ") + "]"
		}
		models = append(models, "{"+entry+"}")
	}
	ref := name + "/" + p.Models[0].ID
	inline := "{" + strings.Join(fields, ", ") + ", models: [" + strings.Join(models, ", ") + "]}"
	block := "\nproviders:\n  " + name + ":\n    " + strings.Join(fields, "\n    ") + "\n    models:\n      - " + strings.Join(models, "\n      - ")

	return c.edited(home, "defaultModel: "+yamlText(ref)+block,
		func(next *Config) bool {
			return next.Team.DefaultModel == ref && reflect.DeepEqual(next.Team.Providers[name].Models, p.Models)
		},
		func(e editor, top ast.Node) []byte {
			if old := child(top, "defaultModel"); old != nil {
				return e.replace(old, yamlText(ref))
			}
			return e.add(top, "defaultModel: "+yamlText(ref))
		},
		func(e editor, top ast.Node) []byte {
			if m, ok := top.(*ast.MappingNode); ok && m.IsFlowStyle || child(top, "providers") != nil {
				return e.set(top, "providers", name, inline)
			}
			return e.add(top, block[1:])
		})
}

// WithPrivate returns c, unsaved, with its first private folders.
func (c *Config) WithPrivate(home Home, folders []string) (*Config, error) {
	var quoted []string
	for _, folder := range folders {
		quoted = append(quoted, yamlText(folder))
	}
	list := "[" + strings.Join(quoted, ", ") + "]"
	return c.edited(home, "privacy:\n  localOnly: {folders: "+list+"}",
		func(next *Config) bool { return slices.Equal(next.Privacy.LocalOnly.Folders, folders) },
		func(e editor, top ast.Node) []byte {
			if privacy := child(top, "privacy"); privacy != nil && child(privacy.Value, "localOnly") != nil {
				if folders := child(child(privacy.Value, "localOnly").Value, "folders"); folders != nil {
					if empty, ok := folders.Value.(*ast.SequenceNode); ok {
						return e.splice(e.offset(empty.Start), e.offset(empty.End)+1, list)
					}
				}
				return e.set(privacy.Value, "localOnly", "folders", list)
			}
			return e.set(top, "privacy", "localOnly", "{folders: "+list+"}")
		})
}

// edited applies edits in turn and reads the result back, as YAML has more
// layouts than the editor knows.
func (c *Config) edited(home Home, byHand string, worked func(*Config) bool, edits ...func(editor, ast.Node) []byte) (*Config, error) {
	src := c.source
	for _, edit := range edits {
		if top, err := parse(home.File(), src); err == nil { // otherwise it fails again below
			src = edit(src, top)
		}
	}
	next, err := c.withSource(home, src)
	if err != nil || !worked(next) {
		return nil, Errorf("%s: its layout cannot be edited safely; add this by hand:\n\n%s", home.File(), byHand)
	}
	return next, nil
}

// add puts lines at the end of the top mapping.
func (e editor) add(top ast.Node, lines string) []byte {
	indent := ""
	if m, ok := top.(*ast.MappingNode); ok && m.IsFlowStyle {
		return e.prepend(m, lines)
	} else if ok {
		indent = indentOf(m.Values[0])
	}
	text := indent + strings.ReplaceAll(lines, "\n", e.newline()+indent) + e.newline()
	if len(e) > 0 && e[len(e)-1] != '\n' {
		text = e.newline() + text
	}
	return e.splice(len(e), len(e), text)
}

// yamlText quotes a value so that it is read back as it is, variables included.
func yamlText(value string) string { return strconv.Quote(strings.ReplaceAll(value, "${", "$${")) }

package persona

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/adrg/frontmatter"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"

	"github.com/somora/somora/vault/yamlshape"
)

// errNoEffect is the answer to a key that nothing acts on.
var errNoEffect = errors.New("has no effect in somora; correct or remove it")

// properties takes what the frontmatter of a persona file sets, and returns
// the body. Properties that are neither identity nor settings are the user's.
func (f *Folder) properties(file, text string) string {
	trimmed := strings.TrimLeft(text, " \t\n")
	fence := place{file, 1 + strings.Count(text[:len(text)-len(trimmed)], "\n")}
	first, _, _ := strings.Cut(trimmed, "\n")
	if strings.TrimSpace(first) != "---" {
		return strings.TrimSpace(text)
	}
	var pairs []*ast.MappingValueNode
	body, err := frontmatter.MustParse(strings.NewReader(trimmed), nil, frontmatter.NewFormat("---", "---", func(data []byte, _ any) error {
		pairs = f.parse(fence, data)
		return nil
	}))
	if err != nil {
		f.report(fence, true, "the properties are never closed; add a line of --- after them")
	}
	for _, pair := range pairs {
		key := keyOf(pair)
		group, _, _ := strings.Cut(strings.ToLower(key), ".")
		switch {
		case file == UserFile: // they describe the user
		case slices.Contains(groups, group) || f.isOthers(group):
			f.setting(fence, key, pair)
		default:
			f.identity(place{file, fence.line + lineOf(pair)}, key, pair.Value)
		}
	}
	return strings.TrimSpace(string(body))
}

func (f *Folder) identity(at place, key string, node ast.Node) {
	var name, text string
	field := map[string]*string{"name": &name, "description": &f.Description, "icon": &f.Icon, "color": &f.Color, "role": &f.Role}[strings.ToLower(key)]
	if field == nil || *field != "" {
		return
	}
	if err := decode(node, &text); err != nil {
		f.report(at, true, key+" "+err.Error())
	}
	if *field = text; name != "" && !strings.EqualFold(name, f.Name) {
		f.report(at, false, fmt.Sprintf("its name is %q, but an agent answers to the name of its folder, %q; change one of them", name, f.Name))
	}
}

// settings reads agent.yaml.
func (f *Folder) settings(text string) {
	start := place{file: SettingsFile}
	for _, pair := range f.parse(start, []byte(text)) {
		f.setting(start, keyOf(pair), pair)
	}
}

// parse returns the top-level keys of YAML that begins after a place.
func (f *Folder) parse(start place, data []byte) (pairs []*ast.MappingValueNode) {
	tokens := lexer.Tokenize(string(data))
	if line, excess := yamlshape.Excess(tokens); excess != "" {
		f.report(place{start.file, start.line + line}, true, "the file "+excess+"; remove what is not a setting")
		return nil
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		cause := err.Error()
		if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
			cause = located.GetMessage()
			start.line += located.GetToken().Position.Line
		}
		f.report(start, true, fmt.Sprintf(`invalid YAML (%s); write each as "key: value", once, indent with spaces, and quote a value that holds a colon or starts with a bracket or star`, cause))
		return nil
	}
	for _, doc := range file.Docs {
		switch body := doc.Body.(type) {
		case nil, *ast.NullNode, *ast.CommentGroupNode:
		case *ast.MappingNode:
			pairs = append(pairs, body.Values...)
		default:
			f.report(place{start.file, start.line + body.GetToken().Position.Line}, true, `this is not a setting; write lines like "model: local", with a space after the colon`)
		}
	}
	return pairs
}

func keyOf(pair *ast.MappingValueNode) string { return pair.Key.GetToken().Value }
func lineOf(pair *ast.MappingValueNode) int   { return pair.Key.GetToken().Position.Line }

func (f *Folder) isOthers(group string) bool {
	return slices.ContainsFunc(f.others, func(key string) bool { return strings.EqualFold(key, group) })
}

// setting takes one key. A nested key and its dotted spelling, which Obsidian's
// property editor can hold, are the same; letter case is ignored, as there.
func (f *Folder) setting(start place, name string, pair *ast.MappingValueNode) {
	key, at := strings.ToLower(name), place{start.file, start.line + lineOf(pair)}
	group, _, _ := strings.Cut(key, ".")
	target := f.target(key)
	_, ours := map[string]bool{"agentloop": true, "sampling": true}[key]
	nested, isMap := pair.Value.(*ast.MappingNode)
	_, empty := pair.Value.(*ast.NullNode)
	earlier, twice := f.places[key]
	switch {
	case isMap && (target != nil || ours || f.isOthers(group)):
		for _, inner := range nested.Values {
			f.setting(start, name+"."+keyOf(inner), inner)
		}
	case empty && (target != nil || ours):
	case twice:
		f.report(at, false, fmt.Sprintf("%q is also set in %s, line %d, and that counts; remove one of them", name, earlier.file, earlier.line))
	case target != nil:
		f.places[key] = at
		if err := decode(pair.Value, target); err != nil {
			f.report(at, !errors.Is(err, errNoEffect), fmt.Sprintf("%q %v", name, err))
		} else if key == "kind" && f.Kind == Builder && !f.isOthers(key) {
			f.report(at, false, `"kind: builder" has no effect here: this agent runs as a chat agent`)
		}
	case f.isOthers(group):
		if f.rest == nil {
			f.rest = map[string]ast.Node{}
		}
		f.places[key], f.rest[key] = at, pair.Value
	default:
		// A misspelt restriction must not leave an agent with more than the user meant.
		restricts := group == "tools" || group == "skills" || group == "permissions"
		f.report(at, restricts, fmt.Sprintf("%q %v", name, errNoEffect))
	}
}

package persona

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// The groups of settings that have switches.
const (
	Tools  = "tools"
	Skills = "skills"
)

func (s Settings) choice(group string) Choice {
	if group == Skills {
		return s.Skills
	}
	return s.Tools
}

// with returns the choice in which a name is on or off, as far as names alone
// can make it so.
func (c Choice) with(name, toolset string, on bool) Choice {
	if (tool.Filter{Allow: c.Allow, Deny: c.Deny}).Allows(name, toolset) == on {
		return c
	}
	if !on {
		return Choice{c.Allow, append(slices.Clone(c.Deny), name)}
	}
	c.Deny = slices.DeleteFunc(slices.Clone(c.Deny), func(denied string) bool { return strings.EqualFold(denied, name) })
	if !(tool.Filter{Allow: c.Allow}).Allows(name, toolset) {
		c.Allow = append(slices.Clone(c.Allow), name)
	}
	return c
}

// Lock names the rule that keeps a tool or skill off whatever its switch says,
// or is empty. A switch leaves such rules alone, since they cover others too.
func (s Settings) Lock(group, name, toolset string) string {
	if group == Tools && !(tool.Filter{Only: s.ToolFilter().Only}).Allows(name, toolset) {
		return "allowed_tools leaves it out"
	}
	c := s.choice(group).with(name, toolset, true)
	if at := slices.IndexFunc(c.Deny, func(pattern string) bool { return tool.Match(pattern, name, toolset) }); at >= 0 && len(c.Allow) == 0 {
		return fmt.Sprintf("%s.deny has %s", group, c.Deny[at])
	}
	return ""
}

// Switch turns one tool or skill on or off, by adding its name to a list or
// taking it out. Every other byte stays, also within that list.
func (f *Folder) Switch(run vault.Run, group, name, toolset string, on bool) error {
	if err := f.Err(); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if lock := f.Lock(group, name, toolset); on && lock != "" {
		return fmt.Errorf("%w: %s stays off because %s; change that in the agent's settings", ErrInvalid, name, lock)
	}
	old := f.choice(group)
	want := old.with(name, toolset, on)
	draft, hashes := map[string]string{}, map[string]string{}
	for leaf, grows := range map[string]int{"allow": len(want.Allow) - len(old.Allow), "deny": len(want.Deny) - len(old.Deny)} {
		if grows == 0 {
			continue
		}
		file, err := f.File(cmp.Or(f.places[group+"."+leaf].file, f.places[group].file, SettingsFile))
		if err != nil {
			return err
		}
		p := split(cmp.Or(draft[file.Name], file.Content), file.Name != SettingsFile)
		p.editList(group, leaf, name, grows > 0)
		draft[file.Name], hashes[file.Name] = p.String(), file.Hash
	}
	same := func(a, b []string) bool {
		return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
	}
	next := load(f.vault, f.Name, f.others, draft)
	if got := next.choice(group); len(next.Problems) > len(f.Problems) || !same(got.Allow, want.Allow) || !same(got.Deny, want.Deny) {
		return fmt.Errorf("%w: the list under %q is written in a way that a switch cannot change; edit it by hand", ErrInvalid, group)
	}
	return f.write(run, draft, hashes)
}

// find returns the pairs of a group and of one of its lists; either may be nil.
func (p *page) find(group, leaf string) (outer, list *ast.MappingValueNode) {
	named := func(node ast.Node, key string) *ast.MappingValueNode {
		if mapping, ok := node.(*ast.MappingNode); ok {
			if at := slices.IndexFunc(mapping.Values, func(pair *ast.MappingValueNode) bool { return strings.EqualFold(keyOf(pair), key) }); at >= 0 {
				return mapping.Values[at]
			}
		}
		return nil
	}
	file, err := parser.ParseBytes([]byte(note.LineFeeds(strings.Join(p.lines[p.from:p.to], ""))), 0)
	if err != nil {
		return nil, nil
	}
	for _, doc := range file.Docs {
		outer, list = cmp.Or(outer, named(doc.Body, group)), cmp.Or(list, named(doc.Body, group+"."+leaf))
	}
	if outer != nil && list == nil {
		if list = named(outer.Value, leaf); leaf == "allow" && outer.Value.Type() != ast.MappingType {
			list = outer
		}
	}
	return outer, list
}

// editList adds or removes a name. YAML has many spellings, so the caller must
// check that the result means what was wanted.
func (p *page) editList(group, leaf, name string, add bool) {
	item := name
	if !regexp.MustCompile(`^\pL[\pL\pN_.-]*$`).MatchString(name) {
		item = strconv.Quote(name)
	}
	line := func(node ast.Node) int { return p.from + node.GetToken().Position.Line - 1 }
	lead := func(at int) string { return p.lines[at][:len(p.lines[at])-len(strings.TrimLeft(p.lines[at], " "))] }
	// replace rewrites the first match from a line on. Its first group stays.
	replace := func(at int, pattern, with string) bool {
		rest := strings.Join(p.lines[at:], "")
		match := regexp.MustCompile(`(?i)^` + pattern).FindStringSubmatchIndex(rest)
		if match != nil {
			p.lines = append(p.lines[:at], rest[:match[3]]+with+rest[match[1]:])
		}
		return match != nil
	}
	outer, list := p.find(group, leaf)
	if list == nil {
		entry := leaf + ": [" + item + "]"
		var mapping *ast.MappingNode
		if outer != nil {
			mapping, _ = outer.Value.(*ast.MappingNode)
		}
		switch {
		case outer == nil && p.from == 0:
			p.lines = append(p.lines, group+":"+p.eol+"  "+entry+p.eol)
		case mapping == nil || len(mapping.Values) == 0:
			p.lines = slices.Insert(p.lines, p.to, group+"."+entry+p.eol)
		case mapping.IsFlowStyle:
			replace(line(outer.Key), `([^{]*\{)`, entry+", ")
		default:
			p.lines = slices.Insert(p.lines, line(outer.Key)+1, lead(line(mapping.Values[0].Key))+entry+p.eol)
		}
		return
	}
	at, key, word := line(list.Key), `.*?`+regexp.QuoteMeta(keyOf(list))+`["']? *:`, `["']?`+regexp.QuoteMeta(name)+`["']?`
	switch value := list.Value.(type) {
	case *ast.NullNode:
		replace(at, `(`+key+`)(?: +(?:~|null))?`, " ["+item+"]")
	case *ast.SequenceNode:
		found := slices.IndexFunc(value.Values, func(node ast.Node) bool { return strings.EqualFold(node.GetToken().Value, name) })
		opening := `(` + key + `\s*\[`
		switch {
		case add && len(value.Values) == 0:
			replace(at, opening+`)`, item)
		case add && value.IsFlowStyle:
			replace(at, opening+`)`, item+", ")
		case add:
			last := line(value.Values[len(value.Values)-1])
			p.lines = slices.Insert(p.lines, last+1, lead(last)+"- "+item+p.eol)
		case found < 0:
		case !value.IsFlowStyle:
			p.lines = slices.Delete(p.lines, line(value.Values[found]), line(value.Values[found])+1)
		case !replace(at, opening+`(?:[^\]]*?[\s,])??)`+word+` *, *`, ""):
			replace(at, opening+`[^\]]*?)(?:, *)?`+word+` *\]`, "]")
		}
	default: // names between commas
		old := value.GetToken().Value
		names := slices.DeleteFunc(strings.FieldsFunc(old, func(r rune) bool { return r == ',' || r == ' ' }), func(n string) bool { return strings.EqualFold(n, name) })
		if add {
			names = append(names, name)
		}
		replace(at, `(`+key+` *)["']?`+regexp.QuoteMeta(old)+`["']?`, strconv.Quote(strings.Join(names, ", ")))
	}
}

package persona

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

const bom = "\ufeff"

// A page is the lines of a file, each with its end.
type page struct {
	bom, eol string
	lines    []string
	from, to int // the YAML; both are 0 in a note with no properties
}

func split(text string, isNote bool) page {
	p := page{eol: "\n"}
	if rest, ok := strings.CutPrefix(text, bom); ok {
		p.bom, text = bom, rest
	}
	if strings.Contains(text, "\r\n") {
		p.eol = "\r\n"
	} else if strings.Contains(text, "\r") && !strings.Contains(text, "\n") {
		p.eol = "\r"
	}
	end := p.eol[len(p.eol)-1:]
	if text != "" && !strings.HasSuffix(text, end) {
		text += p.eol
	}
	p.lines = strings.SplitAfter(text, end)
	p.lines = p.lines[:len(p.lines)-1] // nothing follows the last end
	if !isNote {
		p.to = len(p.lines)
		return p
	}
	isFence := func(line string) bool { return strings.TrimSpace(line) == "---" }
	first := slices.IndexFunc(p.lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if first >= 0 && isFence(p.lines[first]) {
		if n := slices.IndexFunc(p.lines[first+1:], isFence); n >= 0 {
			p.from, p.to = first+1, first+1+n
		}
	}
	return p
}

func (p page) String() string { return p.bom + strings.Join(p.lines, "") }

// setKey replaces the lines of a top-level key and of its dotted spellings with
// one line, or with none for nil. All other lines keep their bytes.
func setKey(text string, isNote bool, key string, value any) (string, error) {
	p := split(text, isNote)
	file, err := parser.ParseBytes([]byte(plain(strings.Join(p.lines[p.from:p.to], ""))), 0)
	if err != nil || !utf8.ValidString(text) {
		return "", errors.New("it is not valid YAML in UTF-8; correct it in an editor")
	}
	var pairs []*ast.MappingValueNode
	for _, doc := range file.Docs {
		if mapping, ok := doc.Body.(*ast.MappingNode); ok {
			if mapping.IsFlowStyle && len(mapping.Values) > 0 {
				return "", errors.New("its keys stand between braces; change it in an editor")
			}
			pairs = append(pairs, mapping.Values...)
		}
	}
	at, end, found := p.to, p.to, false
	for _, pair := range slices.Backward(pairs) {
		start := p.from + lineOf(pair) - 1
		if group, _, _ := strings.Cut(keyOf(pair), "."); strings.EqualFold(group, key) {
			for end > start+1 && (strings.TrimSpace(p.lines[end-1]) == "" || p.lines[end-1][0] == '#') {
				end-- // these lead up to the next key
			}
			p.lines, at, found = slices.Delete(p.lines, start, end), start, true
		}
		end = start
	}
	if value == nil {
		if !found {
			return text, nil
		}
		return p.String(), nil
	}
	// JSON is YAML on one line, in which text can only be text.
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	added := []string{key + ": " + strings.TrimSpace(line.String()) + p.eol}
	if isNote && p.from == 0 {
		added = []string{"---" + p.eol, added[0], "---" + p.eol, p.eol}
	}
	p.lines = slices.Insert(p.lines, at, added...)
	return p.String(), nil
}

// setBody replaces what follows a note's properties.
func setBody(text, body string) string {
	p := split(text, true)
	body = strings.TrimSpace(plain(body)) + "\n"
	switch {
	case p.from > 0:
		p.lines, body = p.lines[:p.to+1], "\n"+body
	case strings.HasPrefix(body, "---"): // would pass for properties
		p.lines, body = nil, "---\n---\n\n"+body
	default:
		p.lines = nil
	}
	return p.String() + strings.ReplaceAll(body, "\n", p.eol)
}

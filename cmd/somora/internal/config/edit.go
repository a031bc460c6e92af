package config

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// set returns src with section.key set to value, and every other byte kept.
func set(file string, src []byte, section, key, value string) ([]byte, error) {
	top, err := parse(file, src)
	if err != nil {
		return nil, err
	}
	value = strings.ReplaceAll(value, "${", "$${")
	quoted := strconv.Quote(value) // Go's escapes are a subset of YAML's
	if strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == "" && len(value) == 2 {
		quoted = value // a language reads better bare
	}
	edited := editor(src).set(top, section, key, quoted)

	// YAML has more layouts than the editor knows, so its work is read back.
	top, err = parse(file, edited)
	if s := child(top, section); err == nil && s != nil {
		if k := child(s.Value, key); k != nil && k.Value.GetToken().Value == value {
			return edited, nil
		}
	}
	return nil, fmt.Errorf("%s: its layout cannot be edited safely; write `%s: %s` under `%s:` by hand", file, key, quoted, section)
}

func child(n ast.Node, name string) *ast.MappingValueNode {
	if m, ok := n.(*ast.MappingNode); ok {
		for _, pair := range m.Values {
			if pair.Key.GetToken().Value == name {
				return pair
			}
		}
	}
	return nil
}

// An editor makes changed copies of a YAML file's bytes.
type editor []byte

func (e editor) set(top ast.Node, section, key, value string) []byte {
	entry := key + ": " + value
	s := child(top, section)
	if s == nil {
		if m, ok := top.(*ast.MappingNode); ok && m.IsFlowStyle {
			return e.prepend(m, section+": {"+entry+"}")
		}
		indent, text := "", ""
		if m, ok := top.(*ast.MappingNode); ok {
			indent = indentOf(m.Values[0])
		}
		if body := bytes.TrimPrefix(e, []byte(bom)); len(body) > 0 && body[len(body)-1] != '\n' {
			text = e.newline()
		}
		text += indent + section + ":" + e.newline() + indent + "  " + entry + e.newline()
		return e.splice(len(e), len(e), text)
	}
	if k := child(s.Value, key); k != nil {
		return e.replace(k, value)
	}
	if m, ok := s.Value.(*ast.MappingNode); ok {
		return e.prepend(m, entry)
	}
	return e.replace(s, "{"+entry+"}")
}

// prepend makes entry the first of a mapping.
func (e editor) prepend(m *ast.MappingNode, entry string) []byte {
	if m.IsFlowStyle {
		if len(m.Values) > 0 {
			entry += ", "
		}
		at := e.offset(m.Start) + 1
		return e.splice(at, at, entry)
	}
	at := e.offset(m.Values[0].Key.GetToken())
	return e.splice(at, at, entry+e.newline()+indentOf(m.Values[0]))
}

// replace gives a pair another scalar, or its first.
func (e editor) replace(pair *ast.MappingValueNode, value string) []byte {
	old := pair.Value.GetToken()
	colon := e.offset(pair.Key.GetToken())
	colon += bytes.IndexByte(e[colon:], ':') + 1
	if old.Type == token.ImplicitNullType {
		return e.splice(colon, colon, " "+value)
	}
	start := len(e) - len(bytes.TrimLeft(e[colon:], " \t\r\n"))
	end := start + len(old.Value)
	if old.Type == token.SingleQuoteType || old.Type == token.DoubleQuoteType {
		end = e.closingQuote(start) + 1
	}
	return e.splice(start, min(end, len(e)), value)
}

func (e editor) closingQuote(open int) int {
	quote, i := e[open], open+1
	for ; i < len(e); i++ {
		if quote == '"' && e[i] == '\\' || quote == '\'' && bytes.HasPrefix(e[i:], []byte("''")) {
			i++
		} else if e[i] == quote {
			break
		}
	}
	return i
}

// offset turns a token's line and column, counted in characters, into bytes.
func (e editor) offset(t *token.Token) int {
	rest := bytes.TrimPrefix(e, []byte(bom))
	for range t.Position.Line - 1 {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	for range t.Position.Column - 1 {
		_, size := utf8.DecodeRune(rest)
		rest = rest[size:]
	}
	return len(e) - len(rest)
}

func (e editor) splice(start, end int, text string) []byte {
	return slices.Concat([]byte(e[:start]), []byte(text), []byte(e[end:]))
}

func (e editor) newline() string {
	if bytes.Contains(e, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

func indentOf(pair *ast.MappingValueNode) string {
	return strings.Repeat(" ", pair.Key.GetToken().Position.Column-1)
}

// Package yamlshape bounds what the YAML parser is given, since a small file of
// the wrong shape can exhaust its memory.
package yamlshape

import (
	"fmt"

	"github.com/goccy/go-yaml/token"
)

// Each is many times what anyone writes. The parser's memory grows with the
// square of the depth, and with a key's length times the keys beneath it.
const (
	maxTokens  = 30_000 // about 7,000 keys
	maxDepth   = 32     // of brackets
	maxIndent  = 200
	maxKey     = 200
	maxAliases = 100
)

// Excess says where and how a file is too much for the parser, in words that
// follow "the file". They are empty if it is not.
func Excess(tokens token.Tokens) (line int, excess string) {
	depth, aliases := 0, 0
	for i, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth = max(0, depth-1)
		case token.AliasType:
			aliases++
		}
		isKey := t.NextType() == token.MappingValueType
		opens := isKey || t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType
		switch {
		case i >= maxTokens:
			excess = "has too many keys and values"
		case depth > maxDepth || depth == 0 && opens && t.Position.Column > maxIndent:
			excess = "is nested too deeply"
		case isKey && len(t.Value) > maxKey:
			excess = fmt.Sprintf("has a key of over %d bytes", maxKey)
		case aliases > maxAliases:
			excess = fmt.Sprintf("has over %d aliases", maxAliases)
		default:
			continue
		}
		return t.Position.Line, excess
	}
	return 0, ""
}

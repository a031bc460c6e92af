package engine

import (
	"encoding/json"
	"regexp"
	"sync"
)

var objectStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\s*(["'}]|$|\w+\s*:)`) })

// JSONObjects finds the valid objects at the top level of a model's text, in or
// out of fences. It never returns one that is part of a broken object, and
// reports whether the text ends inside one.
func JSONObjects(text string) (objects []json.RawMessage, cut bool) {
	for {
		at := objectStart().FindStringIndex(text)
		if at == nil {
			return objects, false
		}
		text = text[at[0]:]
		end := closingBrace(text)
		if end < 0 {
			return objects, true
		}
		if object := json.RawMessage(text[:end+1]); json.Valid(object) {
			objects = append(objects, object)
		}
		text = text[end+1:]
	}
}

// closingBrace finds the partner of the brace that text starts with, or -1.
func closingBrace(text string) int {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case !quoted && c == '{':
			depth++
		case !quoted && c == '}':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

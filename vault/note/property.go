package note

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
)

// SetProperty returns src with one property set, and every other byte as it
// was, comments included. The key is found in any letter case; a new one goes
// last, in a new frontmatter block only if there is none.
//
// The value is a string, bool, int, int64, float64, [time.Time] (written as a
// date if it is midnight), []string, a [json.RawMessage] of one line, or nil for
// an empty property. Frontmatter
// that is broken, or written so that one property cannot change alone, gives
// an error that says what to correct.
func SetProperty(src []byte, key string, value any) ([]byte, error) {
	v := yamlValue{}
	switch value := value.(type) {
	case nil:
	case string:
		v.scalar = yamlText(value)
	case bool, int, int64:
		v.scalar = fmt.Sprint(value)
	case float64:
		v.scalar = strconv.FormatFloat(value, 'f', -1, 64)
	case time.Time:
		v.scalar = strings.TrimSuffix(value.Format("2006-01-02T15:04:05"), "T00:00:00")
	case json.RawMessage:
		v.scalar = string(value)
	case []string:
		for _, item := range value {
			v.items = append(v.items, yamlText(item))
		}
		if len(value) == 0 {
			v.scalar = "[]"
		}
	default:
		return nil, fmt.Errorf("property %s cannot hold a %T", key, value)
	}
	return changeProperty(src, key, &v)
}

// RemoveProperty is [SetProperty] for taking a property out, if it is there.
func RemoveProperty(src []byte, key string) ([]byte, error) { return changeProperty(src, key, nil) }

// A yamlValue is a scalar or a list, ready to be written.
type yamlValue struct {
	scalar string
	items  []string
}

func (v *yamlValue) entry(key, comment, indent, eol string) string {
	lines := []string{strings.TrimRight(key+": "+v.scalar, " ") + comment}
	for _, item := range v.items {
		lines = append(lines, indent+"- "+item)
	}
	return strings.Join(lines, eol) + eol
}

// yamlText quotes text unless every YAML version reads it back as it is. Dates
// stay bare, as Obsidian writes them.
func yamlText(text string) string {
	text = strings.ToValidUTF8(text, "\ufffd")
	props, _ := decodeProps([]byte("k: " + text + "\n"))
	if props["k"] == any(text) && !strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) }) {
		return text
	}
	return strconv.Quote(text)
}

func changeProperty(src []byte, key string, value *yamlValue) ([]byte, error) {
	n := Parse(src)
	if n.PropsErr != nil {
		return nil, fmt.Errorf("cannot change %s, because %w", key, n.PropsErr)
	}
	key = n.spelling(key)
	old, had := n.Props[key]
	var wanted map[string]any
	if value != nil {
		wanted, _ = decodeProps([]byte(value.entry(yamlText(key), "", "", "\n")))
	}
	if now, has := wanted[key]; has == had && reflect.DeepEqual(old, now) {
		return src, nil
	}
	out := n.withProperty(key, value)
	expected := map[string]any{}
	maps.Copy(expected, n.Props)
	delete(expected, key)
	maps.Copy(expected, wanted)
	// Printed, because a map that holds .nan is not equal to itself.
	if after := Parse(out); after.PropsErr != nil || fmt.Sprint(after.Props) != fmt.Sprint(expected) {
		return nil, errors.New("cannot change " + key + " alone; write each property once, as `name: value` on a line of its own")
	}
	return out, nil
}

// spelling returns key as the note has it.
func (n *Note) spelling(key string) string {
	if _, ok := n.Props[key]; !ok {
		for _, k := range slices.Sorted(maps.Keys(n.Props)) {
			if strings.EqualFold(k, key) {
				return k
			}
		}
	}
	return key
}

// propertyLine splits the first line of a property into its key, the rest of
// the value, and a comment.
var propertyLine = sync.OnceValue(func() *regexp.Regexp {
	const quoted = `"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'`
	return regexp.MustCompile(`^(` + quoted + `|[^\s#].*?)[ \t]*:(?:[ \t]+(` + quoted + `|\[(?:` + quoted + `|[^"'])*\]|[^\s#].*?))??([ \t]+#.*)?$`)
})

func (n *Note) withProperty(key string, value *yamlValue) []byte {
	src, start := n.original, n.starts[0]
	eol := lineEnding(src, lineEnd(src, start))
	if n.Frontmatter.Empty() {
		return slices.Concat(src[:start], []byte("---"+eol+value.entry(yamlText(key), "", "  ", eol)+"---"+eol), src[start:])
	}
	closing := n.LineAt(n.Frontmatter.End - 1)
	first, last, parts := n.findProperty(key, closing)
	if first == 0 {
		if value == nil {
			return src
		}
		at := n.lineStart(closing)
		return slices.Concat(src[:at], []byte(value.entry(yamlText(key), "", "  ", eol)), src[at:])
	}
	indent, block := "  ", strings.HasPrefix(parts[2], "|") || strings.HasPrefix(parts[2], ">")
	var comments []byte
	for no := first + 1; no <= last && !block; no++ {
		line := n.bytes(n.line(no))
		if text := line[blankWidth(line):]; bytes.HasPrefix(text, []byte("#")) {
			comments = append(comments, src[n.lineStart(no):n.lineStart(no+1)]...)
		} else if no == first+1 && bytes.HasPrefix(text, []byte("- ")) {
			indent = string(line[:blankWidth(line)])
		}
	}
	entry := ""
	if value != nil {
		entry = value.entry(parts[1], parts[3], indent, eol)
	}
	return slices.Concat(src[:n.lineStart(first)], []byte(entry), comments, src[n.lineStart(last+1):])
}

// findProperty returns the lines that a property takes up, and the parts of the
// first. Comments and blank lines after its value belong to what follows.
func (n *Note) findProperty(key string, closing int) (first, last int, parts []string) {
	for no := 2; no < closing; no++ {
		line := n.bytes(n.line(no))
		switch {
		case len(line) == 0 || line[0] == '#':
		case isSpace(line[0]) || line[0] == ']' || line[0] == '-' && (len(line) == 1 || isSpace(line[1])):
			last = no
		case first > 0:
			return first, last, parts
		default:
			if parts = propertyLine().FindStringSubmatch(string(line)); parts != nil {
				props, _ := decodeProps([]byte(parts[1] + ": 1"))
				if _, ok := props[key]; ok {
					first, last = no, no
				}
			}
		}
	}
	return first, last, parts
}

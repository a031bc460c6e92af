package note

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	meta "github.com/yuin/goldmark-meta"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"gopkg.in/yaml.v2"
)

// maxFrontmatter bounds the YAML that is decoded, and the text that one
// property may expand to through aliases.
const maxFrontmatter = 256 << 10

// readFrontmatter fills in the properties and returns where the body starts.
// It finds the fences itself: goldmark-meta misses them after a BOM, ends at an
// empty list item, and takes a whole note for YAML if the second is missing.
func (n *Note) readFrontmatter(r *reader) int {
	first := 1
	for first < len(n.starts) && n.line(first).Empty() {
		first++
	}
	if string(n.bytes(n.line(first))) != "---" {
		return n.starts[0]
	}
	last := first + 1
	for last <= len(n.starts) && !n.endsYAML(last) {
		last++
	}
	inner := Span{n.lineStart(first + 1), n.lineStart(last)}
	if closed := last <= len(n.starts) && len(n.bytes(n.line(last))) == len("---"); first > 1 || !closed {
		for no := first + 1; no < last && !closed; no++ {
			if n.line(no).Empty() {
				inner.End = min(inner.End, n.lineStart(no))
			}
		}
		if n.salvage(n.bytes(inner)); len(n.Props) == 0 {
			return n.starts[0]
		}
		if n.PropsErr = errors.New("the properties are never closed: add a line of --- after them"); closed {
			n.PropsErr = errors.New("the properties do not start on the first line: remove the blank lines above them")
			r.readBlocks(inner)
			return n.lineStart(last + 1)
		}
		return inner.Start
	}
	n.Frontmatter = Span{n.starts[0], n.lineStart(last + 1)}
	// With its opening fence, so that errors count lines as the file does.
	source := n.src[n.starts[0]:inner.End]
	if props, err := decodeProps(source); err != nil {
		n.PropsErr = fmt.Errorf("the properties are not valid: %w", err)
		n.salvage(n.bytes(inner))
		r.readBlocks(inner)
	} else if len(props) == 0 {
		r.readBlocks(inner) // a heading between two rules is a comment to YAML
	} else {
		n.setProps(props, source)
		r.readPropertyLinks(2, last)
	}
	return n.Frontmatter.End
}

// endsYAML reports whether a YAML parser would read no further than this line.
func (n *Note) endsYAML(no int) bool {
	line := n.bytes(n.line(no))
	return (bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("..."))) && (len(line) == 3 || isSpace(line[3]))
}

func decodeProps(source []byte) (map[string]any, error) {
	if len(source) > maxFrontmatter {
		return nil, fmt.Errorf("they are longer than %d KB", maxFrontmatter>>10)
	}
	block, context := ast.NewTextBlock(), parser.NewContext()
	block.Lines().Append(text.NewSegment(0, len(source)))
	doc := ast.NewDocument()
	doc.AppendChild(doc, block)
	meta.NewParser().Close(block, text.NewReader(source), context)
	return meta.TryGet(context)
}

// salvage decodes broken frontmatter one property at a time, so that a typo in
// a title cannot cost a note the tag that keeps it private.
func (n *Note) salvage(source []byte) {
	source = source[:min(len(source), maxFrontmatter)]
	props := map[string]any{}
	var good, entry []byte
	flush := func() {
		if one, err := decodeProps(entry); err == nil {
			maps.Copy(props, one)
			good = append(good, entry...)
		}
		entry = nil
	}
	for line := range bytes.Lines(source) {
		if !isSpace(line[0]) && line[0] != '-' && line[0] != '#' {
			flush()
		}
		entry = append(entry, bytes.ReplaceAll(line, []byte("\t"), []byte("  "))...)
	}
	flush()
	n.setProps(props, good)
}

func (n *Note) setProps(props map[string]any, source []byte) {
	for key, value := range props {
		props[key] = withStringKeys(value)
	}
	n.Props = props
	n.written = sync.OnceValue(func() map[string]written {
		var all map[string]written
		_ = yaml.Unmarshal(source, &all) // Strings falls back on the decoded value
		return all
	})
}

func withStringKeys(value any) any {
	switch v := value.(type) {
	case []any:
		for i := range v {
			v[i] = withStringKeys(v[i])
		}
	case map[any]any:
		m := make(map[string]any, len(v))
		for key, item := range v {
			m[fmt.Sprint(key)] = withStringKeys(item)
		}
		return m
	}
	return value
}

// written holds the scalars of a YAML value as they were typed: "007" and
// "yes", where decoding gives 7 and true.
type written []string

func (w *written) UnmarshalYAML(unmarshal func(any) error) error {
	var scalar string
	if unmarshal(&scalar) == nil {
		*w = written{scalar}
		return nil
	}
	var list []written
	if unmarshal(&list) == nil {
		*w = slices.Concat(list...)
		return nil
	}
	var fields map[string]written
	err := unmarshal(&fields)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		*w = append(*w, fields[key]...)
	}
	return err
}

// Strings returns a property as texts, spelled as the user wrote them: one for
// a scalar, and one for each value inside a list or map. Empty ones are left
// out. The key may be in any case.
func (n *Note) Strings(key string) []string {
	var keys, texts []string
	for k := range n.Props {
		if strings.EqualFold(k, key) {
			keys = append(keys, k)
		}
	}
	slices.Sort(keys)
	for _, k := range keys {
		values, exact := flatten(nil, n.Props[k])
		if !exact && n.written != nil {
			if typed, ok := n.written()[k]; ok {
				values = typed
			}
		}
		texts = append(texts, values...)
	}
	size := 0
	return slices.DeleteFunc(texts, func(s string) bool {
		size += len(s)
		return size > maxFrontmatter || strings.TrimSpace(s) == ""
	})
}

// flatten appends the scalars in value; exact says that all were texts.
func flatten(texts []string, value any) (_ []string, exact bool) {
	var items []any
	switch v := value.(type) {
	case nil:
	case string:
		texts = append(texts, v)
	case []any:
		items = v
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			items = append(items, v[key])
		}
	default:
		return append(texts, fmt.Sprint(v)), false
	}
	exact = true
	for _, item := range items {
		var ok bool
		texts, ok = flatten(texts, item)
		exact = exact && ok
	}
	return texts, exact
}

func (n *Note) propertyTags() []string {
	var tags []string
	for _, value := range append(n.Strings("tags"), n.Strings("tag")...) {
		tags = append(tags, strings.FieldsFunc(Fold(value), func(r rune) bool {
			return r == ',' || r == '#' || unicode.IsSpace(r)
		})...)
	}
	return tags
}

package config

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/goccy/go-yaml/lexer"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

const bom = "\ufeff"

// A decoder lays a YAML tree over a value that holds the defaults. It walks
// the tree itself so that each message can name a line and a full key, and
// so that a variable's content is never parsed.
type decoder struct {
	file     string
	anchors  map[string]ast.Node
	lines    map[string]int // of each key that was read
	problems []string
	unset    map[string]string // the problem of each apiKey whose variable is not set
}

// parse returns the top node of a file, or nil if it has only comments.
func parse(file string, src []byte) (ast.Node, error) {
	if !utf8.Valid(src) {
		return nil, fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", file)
	}
	src = bytes.ReplaceAll(bytes.TrimPrefix(src, []byte(bom)), []byte("\r\n"), []byte("\n"))
	tokens := lexer.Tokenize(string(src))
	if err := checkShape(file, tokens); err != nil {
		return nil, err
	}
	tree, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, fmt.Errorf("%s:%d: %s; write each key once, indent with spaces, and put 'single quotes' around a value that holds any of \\ : # { } [ ]",
			file, syntax.GetToken().Position.Line, syntax.GetMessage())
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	var top ast.Node
	for _, doc := range tree.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if top != nil {
			return nil, fmt.Errorf("%s:%d: a second YAML document starts here; remove the --- line above it", file, lineOf(doc.Body))
		}
		top = doc.Body
	}
	return top, nil
}

func lineOf(n ast.Node) int { return n.GetToken().Position.Line }

func (d *decoder) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", d.file, line, fmt.Sprintf(format, args...))
}

// resolve follows anchors, aliases and tags to the node that holds a value.
func (d *decoder) resolve(n ast.Node) (ast.Node, error) {
	switch n := n.(type) {
	case *ast.AnchorNode:
		return d.resolve(n.Value)
	case *ast.TagNode:
		return d.resolve(n.Value)
	case *ast.AliasNode:
		name := n.Value.GetToken().Value
		target, ok := d.anchors[name]
		if !ok || len(ast.Filter(ast.AliasType, target)) > 0 {
			return nil, d.errorf(lineOf(n), "*%s must name an &anchor that holds no alias itself; if it is text, put quotes around it", name)
		}
		return d.resolve(target)
	}
	return n, nil
}

func (d *decoder) decode(n ast.Node, v reflect.Value, key string) error {
	n, err := d.resolve(n)
	if err != nil || n == nil {
		return err
	}
	if n.Type() == ast.NullType {
		if n.GetToken().Value == "~" && v.Kind() == reflect.String {
			return d.errorf(lineOf(n), "a bare ~ leaves %s empty; write ~/ for your home folder", key)
		}
		return nil
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.decode(n, v.Elem(), key)
	case reflect.Struct, reflect.Map:
		return d.mapping(n, v, key)
	case reflect.Slice:
		items := []ast.Node{n} // one value stands for a list of one
		if list, ok := n.(*ast.SequenceNode); ok {
			items = list.Values
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			if item.Type() == ast.NullType {
				return d.errorf(lineOf(item), "%s has an empty item; a # starts a comment, so write a tag without it", key)
			}
			if err := d.decode(item, v.Index(i), key); err != nil {
				return err
			}
		}
		return nil
	default:
		return d.scalar(n, v, key)
	}
}

func (d *decoder) mapping(n ast.Node, v reflect.Value, key string) error {
	m, ok := n.(*ast.MappingNode)
	if !ok {
		where := key
		if where == "" {
			where = "the file"
		}
		if strings.Contains(n.GetToken().Value, ":\u00a0") {
			return d.errorf(lineOf(n), "a no-break space follows the colon, as in text from a web page; type a plain one")
		}
		return d.errorf(lineOf(n), "%s must hold lines of the form `key: value`, with a space after the colon", where)
	}
	for _, pair := range m.Values {
		if err := d.pair(pair, v, key); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) pair(pair *ast.MappingValueNode, v reflect.Value, parent string) error {
	if pair.Key.IsMergeKey() {
		return d.decode(pair.Value, v, parent)
	}
	name := pair.Key.GetToken().Value
	key := join(parent, name)
	d.lines[key] = lineOf(pair.Key)
	if v.Kind() == reflect.Map {
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		item := reflect.New(v.Type().Elem()).Elem()
		err := d.decode(pair.Value, item, key)
		v.SetMapIndex(reflect.ValueOf(name), item)
		return err
	}
	for _, f := range fields(v.Type()) {
		if f.name == name {
			return d.decode(pair.Value, v.FieldByIndex(f.index), key)
		}
	}
	return d.unknown(v.Type(), parent, name, lineOf(pair.Key))
}

func (d *decoder) scalar(n ast.Node, v reflect.Value, key string) error {
	if block, ok := n.(*ast.LiteralNode); ok {
		n = block.Value
	}
	if _, ok := n.(ast.ScalarNode); !ok {
		return d.errorf(lineOf(n), "%s takes one value; put quotes around it if it holds a colon or brackets", key)
	}
	text, unset := expand(n.GetToken().Value)
	if unset != "" {
		err := d.errorf(lineOf(n), "%s uses ${%s}, which is not set; export it, or write the value here", key, unset)
		if !strings.HasSuffix(key, ".apiKey") {
			return err
		}
		d.unset[key] = err.Error() // a key may be optional, and search needs none
	}
	if want := assign(v, text, strings.Contains(key, ".sampling.")); want != "" {
		return d.errorf(lineOf(n), "%s must be %s, not %q", key, want, n.GetToken().Value)
	}
	return nil
}

// assign stores text in v, or says what it should have been. A number may be
// negative only if it is signed, as a sampling penalty is.
func assign(v reflect.Value, text string, signed bool) (want string) {
	switch {
	case v.Type() == reflect.TypeFor[time.Duration]():
		span, err := time.ParseDuration(text)
		if err != nil || span < 0 {
			return "a time with its unit, such as 500ms, 30s or 5m"
		}
		v.SetInt(int64(span))
	case v.CanInt():
		n, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, v.Type().Bits())
		if err != nil || n < 0 && !signed {
			return "a whole number, 0 or more"
		}
		v.SetInt(n)
	case v.CanFloat():
		x, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(x) || math.Abs(x) > 1e12 || x < 0 && !signed {
			return "a number, 0 or more, such as 0.5"
		}
		v.SetFloat(x)
	case v.Kind() == reflect.Bool:
		switch strings.ToLower(text) {
		case "true", "yes", "on":
			v.SetBool(true)
		case "false", "no", "off":
			v.SetBool(false)
		default:
			return "true or false"
		}
	default:
		v.SetString(text)
	}
	return ""
}

// expand replaces each ${NAME} once, and names a variable that is not set.
// A bare $ stays, because keys and paths hold them; $${ gives a literal ${.
func expand(text string) (expanded, unset string) {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		name, rest, closed := strings.Cut(after, "}")
		if found && strings.HasSuffix(before, "$") {
			b.WriteString(before + "{")
			text = after
			continue
		}
		if !found || !closed {
			return b.String() + text, unset
		}
		value, ok := os.LookupEnv(name)
		if !ok {
			unset = name
		}
		b.WriteString(before + value)
		text = rest
	}
}

func join(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "." + name
}

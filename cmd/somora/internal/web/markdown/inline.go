package markdown

import (
	"bytes"
	"net/url"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var kindMarkup = ast.NewNodeKind("Markup")

// markup is HTML of our own making, around the node's children.
type markup struct {
	ast.BaseInline
	open, close string
	block       bool // it holds blocks
}

func (*markup) Kind() ast.NodeKind           { return kindMarkup }
func (m *markup) Dump(src []byte, level int) { ast.DumpHelper(m, src, level, nil, nil) }

// An inline is a parser for what begins with one of its triggers.
type inline struct {
	triggers string
	parse    func(text.Reader, parser.Context) ast.Node
}

func (i inline) Trigger() []byte { return []byte(i.triggers) }
func (i inline) Parse(_ ast.Node, r text.Reader, pc parser.Context) ast.Node {
	return i.parse(r, pc)
}

func (d document) inlineParsers() []util.PrioritizedValue {
	return []util.PrioritizedValue{
		util.Prioritized(inline{"![", d.parseWikilink}, 90),
		util.Prioritized(inline{"=", parseHighlight}, 500),
		util.Prioritized(inline{"#", parseTag}, 500),
		util.Prioritized(inline{"^", d.parseBlockID}, 500),
	}
}

// longestLink bounds the search for a link's end.
const longestLink = 1000

func (d document) parseWikilink(r text.Reader, _ parser.Context) ast.Node {
	line, _ := r.PeekLine()
	rest, embed := bytes.CutPrefix(line[:min(len(line), longestLink)], []byte("!"))
	rest, opened := bytes.CutPrefix(rest, []byte("[["))
	if !opened {
		return nil
	}
	inside, _, closed := bytes.Cut(rest, []byte("]]"))
	if !closed || len(bytes.TrimSpace(inside)) == 0 || bytes.Contains(inside, []byte("[[")) {
		return nil
	}
	r.Advance(bytes.Index(line, []byte("]]")) + len("]]"))
	if embed {
		return d.embed(readWikilink(string(inside)))
	}
	return &markup{open: d.link(readWikilink(string(inside)))}
}

type highlighter struct{}

func (highlighter) IsDelimiter(b byte) bool                   { return b == '=' }
func (highlighter) CanOpenCloser(a, b *parser.Delimiter) bool { return a.Char == b.Char }
func (highlighter) OnMatch(int) ast.Node                      { return &markup{open: "<mark>", close: "</mark>"} }

func parseHighlight(r text.Reader, pc parser.Context) ast.Node {
	before := r.PrecendingCharacter()
	line, segment := r.PeekLine()
	if before == '=' {
		return nil
	}
	delimiter := parser.ScanDelimiter(line, before, len("=="), highlighter{})
	if delimiter == nil || delimiter.OriginalLength != len("==") {
		return nil
	}
	delimiter.Segment = segment.WithStop(segment.Start + len("=="))
	r.Advance(len("=="))
	pc.PushDelimiter(delimiter)
	return delimiter
}

func parseTag(r text.Reader, _ parser.Context) ast.Node {
	if !unicode.IsSpace(r.PrecendingCharacter()) {
		return nil
	}
	line, _ := r.PeekLine()
	rest := bytes.TrimLeftFunc(line[1:], func(r rune) bool {
		return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || strings.ContainsRune("_-/", r)
	})
	tag := string(line[1 : len(line)-len(rest)])
	if strings.TrimFunc(tag, unicode.IsDigit) == "" {
		return nil
	}
	r.Advance(len(tag) + 1)
	return &markup{open: `<a class="tag" href="search?q=` + url.QueryEscape("tag:"+tag) + `">#` + escape(tag) + "</a>"}
}

func (d document) parseBlockID(r text.Reader, _ parser.Context) ast.Node {
	if !unicode.IsSpace(r.PrecendingCharacter()) {
		return nil
	}
	line, _ := r.PeekLine()
	rest := bytes.TrimLeftFunc(line[1:], func(r rune) bool { return r == '-' || r < unicode.MaxASCII && util.IsAlphaNumeric(byte(r)) })
	id := string(line[:len(line)-len(rest)])
	if id == "^" || !util.IsBlank(rest) {
		return nil
	}
	if r.Advance(len(id)); !d.anchors {
		return &markup{}
	}
	return &markup{open: `<span id="` + Anchor(id) + `"></span>`}
}

package note

import (
	"bytes"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	// maxDepth bounds nesting, for which goldmark takes quadratic time. A list
	// counts twice. Deeper marks are read as text.
	maxDepth = 64
	// maxRestarts bounds how often a note is parsed again from the end of a
	// comment that left a fence open.
	maxRestarts = 8
)

// goldmark's tree can take twenty times the size of its text, and a save has
// several parts parse the same note. So large notes are parsed one at a time.
const largeNote = 1 << 20

var parsingLarge sync.Mutex

// A place says where a line stands in its paragraph.
type place struct {
	first int32 // the paragraph's first line; 0 if it is in none
	// captive says that the line only continues a quote or an HTML block above
	// it, which a callout beneath it would continue too.
	captive bool
}

// blockParser knows no HTML blocks: their text is read like any paragraph's.
var blockParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(shallow{parser.NewListParser()}, 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(extents{parser.NewFencedCodeBlockParser()}, 700),
		util.Prioritized(extents{shallow{parser.NewBlockquoteParser()}}, 800),
		util.Prioritized(mathParser{}, 900),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	), parser.WithInlineParsers(util.Prioritized(skipInline{}, 0)))
})

// skipInline takes a block's whole text at once. Left to itself, goldmark would
// look at every byte and make a node of every line, for nothing.
type skipInline struct{}

func (skipInline) Trigger() []byte { return []byte(" !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~") }

func (skipInline) Parse(parent ast.Node, r text.Reader, _ parser.Context) ast.Node {
	for range parent.Lines().Len() {
		r.AdvanceLine()
	}
	return ast.NewEmphasis(0) // any small node
}

// shallow keeps a container from opening below maxDepth.
type shallow struct{ parser.BlockParser }

func (p shallow) Open(parent ast.Node, r text.Reader, c parser.Context) (ast.Node, parser.State) {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		depth++
	}
	if depth > maxDepth {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, r, c)
}

var stepsKey = parser.NewContextKey()

// Continue closes containers once they have taken more steps than the note has
// bytes. Only a flood of blank lines in a deep list gets there: each costs
// goldmark time and memory for every level.
func (p shallow) Continue(node ast.Node, r text.Reader, c parser.Context) parser.State {
	const spare = 10_000
	steps := c.ComputeIfAbsent(stepsKey, func() any { return new(int) }).(*int)
	if *steps++; *steps > len(r.Source())+spare {
		return parser.Close
	}
	return p.BlockParser.Continue(node, r, c)
}

// extents records the bytes of a block with its marks, which goldmark forgets.
type extents struct{ parser.BlockParser }

const extentKey = "extent"

func (p extents) Open(parent ast.Node, r text.Reader, c parser.Context) (ast.Node, parser.State) {
	_, line := r.PeekLine()
	node, state := p.BlockParser.Open(parent, r, c)
	if node != nil {
		line = line.TrimLeftSpace(r.Source())
		node.SetAttributeString(extentKey, &Span{line.Start, line.Stop})
	}
	return node, state
}

func (p extents) Continue(node ast.Node, r text.Reader, c parser.Context) parser.State {
	_, line := r.PeekLine()
	state := p.BlockParser.Continue(node, r, c)
	// A fence closes on a line of its own, a quote on the line after it.
	if state&parser.Continue != 0 || node.Kind() == ast.KindFencedCodeBlock {
		extentOf(node).End = line.Stop
	}
	return state
}

func extentOf(node ast.Node) *Span {
	value, _ := node.AttributeString(extentKey)
	return value.(*Span)
}

// mathParser keeps the lines between $$ and $$ together, so that a lone "=" or
// "-" among them makes no heading or list. A blank line ends the block, since
// the opening mark may have been no formula.
type mathParser struct{}

func (mathParser) Trigger() []byte                             { return []byte{'$'} }
func (mathParser) CanInterruptParagraph() bool                 { return true }
func (mathParser) CanAcceptIndentedLine() bool                 { return false }
func (mathParser) Close(ast.Node, text.Reader, parser.Context) {}

func (mathParser) Open(_ ast.Node, r text.Reader, _ parser.Context) (ast.Node, parser.State) {
	line, segment := r.PeekLine()
	if string(bytes.TrimSpace(line)) != "$$" {
		return nil, parser.NoChildren
	}
	node := ast.NewHTMLBlock(ast.HTMLBlockType7) // the one raw block that is not code
	node.Lines().Append(segment)
	r.AdvanceToEOL()
	return node, parser.NoChildren
}

func (mathParser) Continue(node ast.Node, r text.Reader, _ parser.Context) parser.State {
	line, segment := r.PeekLine()
	if util.IsBlank(line) || opensFence(line) {
		return parser.Close
	}
	node.Lines().Append(segment)
	r.AdvanceToEOL()
	if bytes.Contains(line, []byte("$$")) {
		return parser.Close
	}
	return parser.Continue | parser.NoChildren
}

func opensFence(line []byte) bool {
	line = bytes.TrimLeft(line, " \t")
	return bytes.HasPrefix(line, []byte("```")) || bytes.HasPrefix(line, []byte("~~~"))
}

// readBlocks reads a part of the note as a markdown document.
func (r *reader) readBlocks(part Span) {
	if part.End-part.Start > largeNote {
		parsingLarge.Lock()
		defer parsingLarge.Unlock()
	}
	r.limit = part.End
	for restarts := 0; ; restarts++ {
		r.base, r.mayRestart = part.Start, restarts < maxRestarts
		if r.walk(blockParser().Parse(text.NewReader(r.bytes(part)))) {
			return
		}
		part.Start = r.hiddenTo
	}
}

// walk reads the children of a block. It returns false if a comment ends inside
// what goldmark took for code, so that all that follows must be parsed again.
func (r *reader) walk(parent ast.Node) bool {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		r.block++
		switch node := node.(type) {
		case *ast.Paragraph, *ast.TextBlock, *ast.HTMLBlock:
			r.readParagraph(node)
		case *ast.Heading:
			lines := r.spans(node)
			r.place(node, lines) // a paragraph may be a heading only for the rule beneath it
			r.readText(lines, Heading, node.Level)
		case *ast.CodeBlock:
			if lines := r.spans(node); len(lines) > 0 {
				r.readCode(Span{lines[0].Start, lines[len(lines)-1].End}, lines)
			}
		case *ast.FencedCodeBlock:
			extent := r.extent(node)
			if extent.Start < r.hiddenTo && r.hiddenTo < extent.End && r.mayRestart {
				return false
			}
			lines := r.spans(node)
			if r.drawing && bytes.HasSuffix(r.bytes(r.line(r.LineAt(extent.Start))), []byte("json")) {
				lines = nil
			}
			r.readCode(extent, lines)
		default:
			if !r.walk(node) {
				return false
			}
		}
	}
	return true
}

func (r *reader) extent(node ast.Node) Span {
	s := extentOf(node)
	return r.trimEnd(Span{r.base + s.Start, r.base + s.End})
}

// spans returns the lines of a block. The result is valid until the next call.
func (r *reader) spans(node ast.Node) []Span {
	r.scratch = r.scratch[:0]
	for _, s := range node.Lines().Sliced(0, node.Lines().Len()) {
		r.scratch = append(r.scratch, r.trimEnd(Span{r.base + s.Start, r.base + s.Stop}))
	}
	return r.scratch
}

func (r *reader) readCode(extent Span, lines []Span) {
	if extent.End <= r.hiddenTo {
		return
	}
	r.addCode(Span{max(extent.Start, r.hiddenTo), extent.End})
	for _, line := range lines {
		if line.Start = max(line.Start, r.hiddenTo); line.Empty() {
			continue
		}
		if code := bytes.TrimRight(withoutBlobs(r.bytes(line)), " \t"); len(code) > 0 {
			r.Lines = append(r.Lines, Line{No: r.LineAt(line.Start), Text: validText(code), Kind: Code, Block: r.block})
		}
	}
}

// addCode keeps Code in order, though a <pre> may hold further code.
func (r *reader) addCode(code Span) {
	if last := len(r.Code) - 1; last >= 0 && code.Start < r.Code[last].End {
		r.Code[last].End = max(r.Code[last].End, code.End)
	} else {
		r.Code = append(r.Code, code)
	}
}

func (r *reader) place(node ast.Node, lines []Span) {
	if len(lines) == 0 {
		return
	}
	captive := false
	for outer := node.Parent(); outer != nil; outer = outer.Parent() {
		captive = captive || outer.Kind() == ast.KindBlockquote
	}
	first := r.LineAt(lines[0].Start)
	for i, line := range lines {
		r.places[first+i] = place{int32(first), captive}
		captive = captive || opensHTMLBlock(r.bytes(line))
	}
}

func (r *reader) readParagraph(node ast.Node) {
	lines := r.spans(node)
	r.place(node, lines)
	table := len(lines)
	for i := range lines {
		line := &lines[i]
		if i > 0 && table == len(lines) && isTableRule(r.bytes(*line)) {
			table = i - 1
		}
		if line.Start < r.hiddenTo {
			continue
		}
		leads := i == 0 && node.PreviousSibling() == nil
		switch parent := node.Parent(); parent.Kind() {
		case ast.KindBlockquote:
			line.Start += r.readCallout(*line, r.extent(parent), leads)
		case ast.KindListItem:
			// Obsidian shows an item that is indented too far as an item still.
			if width := bulletWidth(r.bytes(*line)); leads || width > 0 {
				line.Start += width
				line.Start += r.readTask(*line)
			}
		}
	}
	r.readText(lines[:table], Prose, 0)
	if table < len(lines) {
		r.block++
		r.place(node, lines[table:])
		r.readText(lines[table:], Table, 0)
	}
}

func isTableRule(line []byte) bool {
	return len(bytes.TrimLeft(line, "|-: \t")) == 0 && bytes.IndexByte(line, '|') >= 0 && bytes.IndexByte(line, '-') >= 0
}

// readCallout records the callout that line opens, if any, and returns the
// width of its mark.
func (r *reader) readCallout(line, quote Span, leads bool) int {
	rest, ok := bytes.CutPrefix(r.bytes(line), []byte("[!"))
	if !ok {
		return 0
	}
	name, title, ok := bytes.Cut(rest, []byte("]"))
	if !ok || bytes.IndexByte(name, '[') >= 0 {
		return 0
	}
	no := r.LineAt(line.Start)
	if end := r.answerEnd(no); end > 0 {
		quote = Span{r.lineStart(no) + blankWidth(r.bytes(r.line(no))), r.line(end).End}
	} else if !leads {
		return 0
	}
	if len(title) > 0 && (title[0] == '+' || title[0] == '-') {
		title = title[1:]
	}
	name, _, _ = bytes.Cut(name, []byte("|"))
	r.Callouts = append(r.Callouts, Callout{
		Type:    strings.ToLower(string(bytes.TrimSpace(name))),
		Title:   string(bytes.TrimSpace(title)),
		Line:    no,
		EndLine: r.LineAt(quote.End - 1),
		Span:    quote,
	})
	return line.End - line.Start - len(title)
}

// readTask records the box that line starts with, if any, and returns its width.
func (r *reader) readTask(line Span) int {
	item := r.bytes(line)
	width := boxWidth(item)
	if width > 0 {
		state, size := utf8.DecodeRune(item[1:])
		r.Tasks = append(r.Tasks, Task{
			State: state,
			Text:  string(item[width:]),
			Line:  r.LineAt(line.Start),
			Box:   Span{line.Start + 1, line.Start + 1 + size},
		})
	}
	return width
}

// boxWidth measures a leading "[x]" with the blanks after it.
func boxWidth(s []byte) int {
	if len(s) < 3 || s[0] != '[' {
		return 0
	}
	_, size := utf8.DecodeRune(s[1:])
	end := size + 2
	if end > len(s) || s[end-1] != ']' || end < len(s) && !isSpace(s[end]) {
		return 0
	}
	return end + blankWidth(s[end:])
}

// bulletWidth measures a leading "- " or "12. " with the blanks after it.
func bulletWidth(s []byte) int {
	i := 0
	for i < len(s) && i < 9 && isDigit(s[i]) {
		i++
	}
	marks := "-*+"
	if i > 0 {
		marks = ".)"
	}
	if i == len(s) || strings.IndexByte(marks, s[i]) < 0 || i+1 < len(s) && !isSpace(s[i+1]) {
		return 0
	}
	return i + 1 + blankWidth(s[i+1:])
}

func blankWidth(s []byte) int {
	i := 0
	for i < len(s) && (s[i] == ' ' || s[i] == '\t') {
		i++
	}
	return i
}

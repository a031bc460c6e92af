package termtext

import (
	"cmp"
	"fmt"
	"html"
	"regexp"
	"strings"
	"sync"

	"charm.land/lipgloss/v2"
	"charm.land/lipgloss/v2/table"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var (
	markdown = sync.OnceValue(func() parser.Parser {
		return goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList)).Parser()
	})
	wikilink = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[\[[^\[\]\n]+\]\]`) })
)

// Markdown lays a document out; for a pipe, or if [Tangled], it stays markdown. Lines of code are
// left for the terminal to wrap, so that they can be copied.
func (p Page) Markdown(source string) string {
	if source = Clean(source); p.Width == 0 || Tangled([]byte(source)) {
		return strings.Trim(source, "\n")
	}
	d := document(source)
	return d.blocks(p, markdown().Parse(text.NewReader(d)), "\n\n")
}

// Settled returns the length of the blocks at the start of a document that no
// further text can change.
func Settled(source string) int {
	source = source[:strings.LastIndexByte(source, '\n')+1]
	if Tangled([]byte(source)) {
		return 0
	}
	root := markdown().Parse(text.NewReader([]byte(source)))
	for block := root.LastChild(); block != root.FirstChild(); block = block.PreviousSibling() {
		if at := block.Pos(); at > 0 && block.HasBlankPreviousLines() {
			return strings.LastIndexByte(source[:at], '\n') + 1
		}
	}
	return 0
}

type document []byte

func (d document) blocks(p Page, parent ast.Node, gap string) string {
	var parts []string
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if part := d.block(p, n); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, gap)
}

func (d document) block(p Page, n ast.Node) string {
	switch n := n.(type) {
	case *ast.Paragraph, *ast.TextBlock:
		return p.wrap(d.inline(p, n, Plain))
	case *ast.Heading:
		if !p.Colour {
			return p.wrap(strings.Repeat("#", n.Level) + " " + d.inline(p, n, Plain))
		}
		return p.wrap(d.inline(p, n, Bold+Magenta))
	case *ast.ThematicBreak:
		return p.Paint(Dim, strings.Repeat("─", min(p.Width, 40)))
	case *ast.Blockquote:
		bar := p.Paint(Dim, "│ ")
		return bar + strings.ReplaceAll(d.blocks(p.Inside(bar), n, "\n\n"), "\n", "\n"+bar)
	case *ast.List:
		var items []string
		for item := n.FirstChild(); item != nil; item = item.NextSibling() {
			mark := "• "
			if n.IsOrdered() {
				mark = fmt.Sprintf("%d. ", n.Start+len(items))
			}
			items = append(items, hang(mark, d.blocks(p.Inside(mark), item, "\n")))
		}
		return strings.Join(items, "\n")
	case *gfm.Table:
		return d.table(p, n)
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		return hang("  ", p.Paint(Cyan, strings.TrimRight(string(n.Lines().Value(d)), "\n")))
	}
	raw := n.Lines().Value(d) // HTML and link definitions stay as they are
	if block, ok := n.(*ast.HTMLBlock); ok && block.HasClosure() {
		raw = append(raw, block.ClosureLine.Value(d)...)
	}
	return p.Item(Plain, "", strings.TrimRight(string(raw), "\n"))
}

func (d document) inline(p Page, parent ast.Node, style Style) string {
	var out, run strings.Builder // the parser cuts text at each bracket, so it is gathered first
	flush := func() {
		words, from := html.UnescapeString(run.String()), 0
		for _, link := range wikilink().FindAllStringIndex(words, -1) {
			out.WriteString(p.Paint(style, words[from:link[0]]) + p.Paint(style+Green, words[link[0]:link[1]]))
			from = link[1]
		}
		out.WriteString(p.Paint(style, words[from:]))
		run.Reset()
	}
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if words, ok := n.(*ast.Text); ok {
			run.Write(util.UnescapePunctuations(words.Value(d)))
			if words.SoftLineBreak() || words.HardLineBreak() { // as Obsidian shows them
				run.WriteByte('\n')
			}
			continue
		}
		flush()
		out.WriteString(d.span(p, n, style))
	}
	flush()
	return out.String()
}

func (d document) span(p Page, n ast.Node, style Style) string {
	// A link shows its address, so that its label cannot disguise it.
	link := func(to []byte) string {
		if label := d.inline(Page{}, n, Plain); label == "" || label == string(to) {
			return p.Paint(style+Underline, string(to))
		}
		return d.inline(p, n, style+Underline) + p.Paint(Dim, " ("+string(to)+")")
	}
	switch n := n.(type) {
	case *ast.Emphasis:
		if n.Level > 1 {
			return d.inline(p, n, style+Bold)
		}
		return d.inline(p, n, style+Italic)
	case *gfm.Strikethrough:
		if !p.Colour {
			return "~~" + d.inline(p, n, style) + "~~"
		}
		return d.inline(p, n, style+Struck)
	case *gfm.TaskCheckBox:
		if n.IsChecked {
			return "[x] "
		}
		return "[ ] "
	case *ast.CodeSpan:
		var code strings.Builder
		for c := n.FirstChild(); c != nil; c = c.NextSibling() {
			if words, ok := c.(*ast.Text); ok {
				code.Write(words.Value(d))
			}
		}
		if !p.Colour {
			return p.Paint(style, "`"+code.String()+"`")
		}
		return p.Paint(style+Cyan, code.String())
	case *ast.Link:
		return link(n.Destination)
	case *ast.Image:
		return link(n.Destination)
	case *ast.AutoLink:
		return p.Paint(style+Underline, string(n.Label(d)))
	case *ast.RawHTML:
		return p.Paint(style, string(n.Segments.Value(d)))
	}
	return d.inline(p, n, style)
}

// table draws a grid where that fits, and otherwise a record for each row.
func (d document) table(p Page, n *gfm.Table) string {
	var rows [][]string
	for row := n.FirstChild(); row != nil; row = row.NextSibling() {
		style := Plain
		if len(rows) == 0 {
			style = Bold
		}
		var cells []string
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			cells = append(cells, d.inline(p, cell, style))
		}
		rows = append(rows, cells)
	}
	grid := table.New().Headers(rows[0]...).Rows(rows[1:]...).
		StyleFunc(func(int, int) lipgloss.Style { return lipgloss.NewStyle().Padding(0, 1) }).String()
	if lipgloss.Width(grid) <= p.Width {
		return grid
	}
	var records []string
	for _, row := range rows[1:] {
		var fields []string
		for i, cell := range row {
			fields = append(fields, p.wrap(rows[0][i]+": "+cell))
		}
		records = append(records, strings.Join(fields, "\n"))
	}
	return cmp.Or(strings.Join(records, "\n\n"), p.wrap(strings.Join(rows[0], " · ")))
}

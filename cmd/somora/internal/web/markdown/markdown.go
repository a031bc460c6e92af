// Package markdown turns Obsidian markdown into HTML that is safe to show,
// whoever wrote it.
//
// Raw HTML stays text. A link leads to a file of the vault, a web page or a mail
// address, and nowhere else. Only pictures of the vault are loaded; a remote one
// becomes a link. Each block carries the line of the file that it starts on, as
// data-line.
package markdown

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"html/template"
	"slices"
	"strconv"

	"github.com/somora/somora/cmd/somora/internal/termtext"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/somora/somora/vault/note"
)

// Limits of one rendering. A larger or more tangled text is shown as it is written, and a
// further embed as a link.
const (
	MaxSize    = 1 << 20
	maxEmbeds  = 50
	embedDepth = 3
)

// Files is the vault that links lead into.
type Files interface {
	// Resolve returns the file that a link's target means in the note at from.
	Resolve(target, from string) (file string, ok bool)
	// Rivals returns the other files that a target, which has led to file, fits as well.
	Rivals(target, file string) []string
	// Href returns the address at which a file is shown.
	Href(file string) string
	Read(file string) ([]byte, error)
}

// Note renders a note without its properties; see [Properties].
func Note(files Files, path string, src []byte) template.HTML {
	d := document{files: files, path: path, anchors: true, embedsLeft: new(maxEmbeds)}
	return d.render(visible(src))
}

// Text renders markdown that is no note of its own, such as an answer. Its links
// count from the note at from, which may be empty.
func Text(files Files, from, markdown string) template.HTML {
	d := document{files: files, path: from, embedsLeft: new(maxEmbeds)}
	return d.render([]byte(markdown))
}

// A document is one text being rendered.
type document struct {
	files      Files
	path       string
	anchors    bool     // it is the page's own note, so headings get ids and blocks lines
	around     []string // the embeds that it lies in
	embedsLeft *int
}

// visible takes out properties and comments, and keeps every line's number.
func visible(src []byte) []byte {
	n := note.Parse(src)
	var out []byte
	at := 0
	for _, span := range append([]note.Span{n.Frontmatter}, n.Comments...) {
		if span.Start >= at && !span.Empty() {
			out = append(out, src[at:span.Start]...)
			out = append(out, bytes.Repeat([]byte("\n"), bytes.Count(src[span.Start:span.End], []byte("\n")))...)
			at = span.End
		}
	}
	return bytes.TrimPrefix(append(out, src[at:]...), []byte("\ufeff"))
}

func (d document) render(src []byte) template.HTML {
	src = bytes.ReplaceAll(bytes.ReplaceAll(src, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	if len(src) > MaxSize || termtext.Tangled(src) {
		return template.HTML("<pre>" + escape(string(src)) + "</pre>")
	}
	var out bytes.Buffer
	_ = d.converter(src).Convert(src, &out) // only a failed write is an error
	return template.HTML(out.String())
}

func (d document) converter(src []byte) goldmark.Markdown {
	// goldmark's own parsers, but for the two that find HTML.
	blocks := slices.DeleteFunc(parser.DefaultBlockParsers(), func(p util.PrioritizedValue) bool { return p.Value == parser.NewHTMLBlockParser() })
	inlines := slices.DeleteFunc(parser.DefaultInlineParsers(), func(p util.PrioritizedValue) bool { return p.Value == parser.NewRawHTMLParser() })
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(blocks...),
			parser.WithInlineParsers(append(inlines, d.inlineParsers()...)...),
			parser.WithParagraphTransformers(append(parser.DefaultParagraphTransformers(), util.Prioritized(calloutFinder{}, 50))...),
			parser.WithASTTransformers(util.Prioritized(d, 1000)),
		)),
		goldmark.WithExtensions(
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
			extension.Strikethrough, extension.TaskList, extension.Linkify,
			// Several texts share a page, and their footnotes must not share ids.
			extension.NewFootnote(extension.WithFootnoteIDPrefix(fmt.Sprintf("n%x-", crc32.ChecksumIEEE(src)))),
		),
		goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(d, 100))),
	)
}

// Transform implements [parser.ASTTransformer].
func (d document) Transform(root *ast.Document, reader text.Reader, _ parser.Context) {
	src := reader.Source()
	var embedding []ast.Node
	offset, line := 0, 1
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // the visitor returns no error
		if !entering {
			return ast.WalkContinue, nil
		}
		if m, ok := n.(*markup); ok && m.block && n.Parent().Kind() == ast.KindParagraph {
			embedding = append(embedding, n.Parent())
		}
		if !d.anchors || n.Type() != ast.TypeBlock || n.Lines().Len() == 0 {
			return ast.WalkContinue, nil
		}
		if start := n.Lines().At(0).Start; start >= offset { // footnotes have been moved to the end
			line += bytes.Count(src[offset:start], []byte("\n"))
			offset = start
			holder := n
			if n.Kind() == ast.KindTextBlock { // which has no tag
				holder = n.Parent()
			}
			holder.SetAttributeString("data-line", []byte(strconv.Itoa(line)))
		}
		if n.Kind() == ast.KindHeading {
			n.SetAttributeString("id", []byte(Anchor(string(n.Lines().Value(src)))))
		}
		return ast.WalkContinue, nil
	})
	// A <p> cannot hold an embedded note.
	for _, paragraph := range slices.Compact(embedding) {
		if parent := paragraph.Parent(); parent != nil {
			bare := ast.NewTextBlock()
			for paragraph.HasChildren() {
				bare.AppendChild(bare, paragraph.FirstChild())
			}
			parent.ReplaceChild(parent, paragraph, bare)
		}
	}
}

// RegisterFuncs implements [renderer.NodeRenderer].
func (d document) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(kindMarkup, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		if m := n.(*markup); entering {
			fmt.Fprint(w, m.open)
		} else {
			fmt.Fprint(w, m.close)
		}
		return ast.WalkContinue, nil
	})
	r.Register(ast.KindLink, d.renderLink)
	r.Register(ast.KindAutoLink, renderAutoLink)
	r.Register(ast.KindImage, d.renderImage)
	r.Register(ast.KindBlockquote, renderQuote)
	r.Register(kindCalloutTitle, renderCalloutTitle)
	r.Register(ast.KindFencedCodeBlock, renderFence)
}

func escape(s string) string { return template.HTMLEscapeString(s) }

// A Property is one of a note's properties, ready to show.
type Property struct {
	Name   string
	Values []template.HTML
}

// Properties returns a note's properties, sorted by name. Wikilinks and web
// addresses in them are links, and all else is text.
func Properties(files Files, path string, n *note.Note) (list []Property) {
	d := document{files: files, path: path}
	for name := range n.Props {
		property := Property{Name: name}
		for _, value := range n.Strings(name) {
			property.Values = append(property.Values, template.HTML(d.value(value)))
		}
		if len(property.Values) > 0 {
			list = append(list, property)
		}
	}
	slices.SortFunc(list, func(a, b Property) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

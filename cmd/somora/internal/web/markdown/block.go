package markdown

import (
	"bytes"
	"fmt"
	"html/template"
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var kindCalloutTitle = ast.NewNodeKind("CalloutTitle")

// A calloutTitle is the first child of a quote that is a callout.
type calloutTitle struct {
	ast.BaseBlock
	kind string
	fold string // "+" or "-" if it folds
}

func (*calloutTitle) Kind() ast.NodeKind           { return kindCalloutTitle }
func (c *calloutTitle) Dump(src []byte, level int) { ast.DumpHelper(c, src, level, nil, nil) }

var calloutMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*\[!([^\]]+)\]([+-]?)\s*`) })

type calloutFinder struct{}

func (calloutFinder) Transform(p *ast.Paragraph, r text.Reader, _ parser.Context) {
	quote, lines := p.Parent(), p.Lines()
	if quote.Kind() != ast.KindBlockquote || p.PreviousSibling() != nil || lines.Len() == 0 {
		return
	}
	first := lines.At(0)
	mark := calloutMark().FindSubmatch(r.Source()[first.Start:first.Stop])
	if mark == nil {
		return
	}
	kind, _, _ := bytes.Cut(mark[1], []byte("|"))
	title := &calloutTitle{kind: strings.ToLower(string(kind)), fold: string(mark[2])}
	if words := text.NewSegment(first.Start+len(mark[0]), first.Stop); !words.IsEmpty() {
		title.Lines().Append(words.TrimRightSpace(r.Source()))
	}
	quote.InsertBefore(quote, p, title)
	if lines.SetSliced(1, lines.Len()); lines.Len() == 0 {
		quote.RemoveChild(quote, p)
	}
}

func renderQuote(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
	tag, attributes := "blockquote", ""
	if title, ok := n.FirstChild().(*calloutTitle); ok {
		tag, attributes = "div", ` class="callout" data-callout="`+escape(title.kind)+`"`
		if title.fold != "" {
			tag = "details"
		}
		if title.fold == "+" {
			attributes += " open"
		}
	}
	if entering {
		fmt.Fprintf(w, "<%s%s>", tag, attributes)
	} else {
		fmt.Fprintf(w, "</%s>\n", tag)
	}
	return ast.WalkContinue, nil
}

func renderCalloutTitle(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
	title, tag := n.(*calloutTitle), "div"
	if title.fold != "" {
		tag = "summary"
	}
	switch {
	case !entering:
		fmt.Fprintf(w, "</%s>", tag)
	case title.HasChildren():
		fmt.Fprintf(w, `<%s class="callout-title">`, tag)
	default:
		fmt.Fprintf(w, `<%s class="callout-title untitled">%s`, tag, escape(title.kind))
	}
	return ast.WalkContinue, nil
}

func renderFence(w util.BufWriter, src []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	code := string(n.Lines().Value(src))
	if string(n.(*ast.FencedCodeBlock).Language(src)) == "diff" {
		fmt.Fprint(w, Diff(code))
		return ast.WalkContinue, nil
	}
	fmt.Fprint(w, `<pre tabindex="0"`)
	if line, ok := n.AttributeString("data-line"); ok {
		fmt.Fprintf(w, ` data-line="%s"`, line)
	}
	fmt.Fprintf(w, "><code>%s</code></pre>\n", escape(code))
	return ast.WalkContinue, nil
}

// Diff renders the lines of a unified diff.
func Diff(diff string) template.HTML {
	var b strings.Builder
	for line := range strings.Lines(diff) {
		tag := "span"
		switch {
		case strings.HasPrefix(line, "@@"):
			if line = "…"; b.Len() == 0 {
				continue
			}
		case line[0] == '+':
			tag = "ins"
		case line[0] == '-':
			tag = "del"
		}
		fmt.Fprintf(&b, "<%s>%s\n</%[1]s>", tag, escape(strings.TrimSuffix(line, "\n")))
	}
	return template.HTML(`<pre class="diff">` + b.String() + "</pre>")
}

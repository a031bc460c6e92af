package extract

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
)

// HTML returns a page as markdown, without its scripts, menus and images. The
// content type and the address, against which links are resolved, may be empty.
func HTML(data []byte, contentType, address string) (string, error) {
	return markup(context.Background(), data, contentType, address)
}

func markup(ctx context.Context, data []byte, contentType, address string) (string, error) {
	if len(data) > maxMarkup {
		return "", fmt.Errorf("the page is larger than %d MiB: save it as PDF or text", maxMarkup>>20)
	}
	r, err := job{"html", contentType, address}.apart(ctx, data)
	return r.Text, err
}

func readHTML(data []byte, contentType, address string) (string, error) {
	var page io.Reader = bytes.NewReader(data)
	// Left to guess, the library reads only the first kilobyte.
	if encoding, _, declared := charset.DetermineEncoding(data, contentType); declared || !utf8.Valid(data) {
		page = encoding.NewDecoder().Reader(page)
	}
	// Cells are not aligned, as one long cell would pad every row.
	tables := table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal))
	c := converter.NewConverter(converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), tables))
	for _, tag := range []string{"nav", "img", "svg", "template", "select"} {
		c.Register.TagType(tag, converter.TagTypeRemove, converter.PriorityEarly)
	}
	// The cells of a table that the library declines to lay out must not run together.
	for _, tag := range []string{"td", "th"} {
		c.Register.RendererFor(tag, converter.TagTypeBlock, renderCell, converter.PriorityStandard)
	}
	var markdown []byte
	root, err := html.Parse(page)
	if err == nil {
		tame(root)
		markdown, err = c.ConvertNode(root, converter.WithDomain(address))
	}
	if err != nil {
		return "", fmt.Errorf("this HTML cannot be read (%w): save the page as text or PDF", err)
	}
	return string(markdown), nil
}

// tame turns a table into plain blocks if its grid, which the library fills in,
// would be far larger than its cells, or if it only lays out other tables.
func tame(n *html.Node) (holdsTable bool) {
	for child := range n.ChildNodes() {
		holdsTable = tame(child) || holdsTable
	}
	if n.Type != html.ElementNode || n.Data != "table" {
		return holdsTable
	}
	var parts []*html.Node
	var rows, cells, width, widest, covered int64
	for part := range n.Descendants() {
		switch {
		case part.Type != html.ElementNode || part.Parent != n && part.Parent.Parent != n && part.Parent.Parent.Parent != n:
		case part.Data == "tr":
			parts, rows, width = append(parts, part), rows+1, 0
		case part.Data == "td" || part.Data == "th":
			across, down := span(part, "colspan"), span(part, "rowspan")
			parts, cells, width, covered = append(parts, part), cells+1, width+across, covered+across*down
			widest = max(widest, width)
			if down > 1 {
				covered += down * width
			}
		}
	}
	if holdsTable || max(rows*widest, covered) > 20*cells+200 {
		for _, part := range append(parts, n) {
			part.Data = "div"
		}
	}
	return true
}

func span(cell *html.Node, name string) int64 {
	i := slices.IndexFunc(cell.Attr, func(a html.Attribute) bool { return a.Key == name })
	if i < 0 {
		return 1
	}
	n, _ := strconv.ParseInt(cell.Attr[i].Val, 10, 24) // at most the largest such number
	return max(n, 1)
}

func renderCell(ctx converter.Context, w converter.Writer, cell *html.Node) converter.RenderStatus {
	ctx.RenderChildNodes(ctx, w, cell)
	_ = w.WriteByte(' ') // it is a buffer
	return converter.RenderSuccess
}

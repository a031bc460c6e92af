package extract

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/somora/somora/vault/note"
)

const (
	// Office keeps a document with a password in its older container.
	compoundFile     = "\xd0\xcf\x11\xe0"
	encryptedPackage = "E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00a\x00g\x00e"

	maxXMLDepth = 256
	maxXMLSize  = 64 << 20 // of one part
)

// word returns a .docx as markdown, with its tracked changes accepted. Its
// notes, comments, headers and footers follow the body.
func word(ctx context.Context, data []byte) (text, remark string, err error) {
	r, err := job{Format: "word"}.apart(ctx, data)
	return r.Text, r.Remark, err
}

func readWord(data []byte) (text, remark string, err error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return "", "", damagedWord(err)
	}
	parts, pictures := map[string][]*zip.File{}, 0
	for _, file := range archive.File {
		if dir, name := path.Split(file.Name); dir == "word/" || dir == "word/_rels/" {
			kind := strings.TrimRight(strings.TrimSuffix(name, ".xml"), "0123456789")
			parts[kind] = append(parts[kind], file)
		} else if dir == "word/media/" && name != "" {
			pictures++
		}
	}
	if parts["document"] == nil {
		return "", "", errors.New("it is an archive, and not a Word document: unpack it, or save it as PDF")
	}
	w := wordText{styles: map[string]string{}}
	for _, file := range parts["styles"] {
		if err := walkXML(file, w.style); err != nil {
			return "", "", err
		}
	}
	for _, kind := range []string{"document", "footnotes", "endnotes", "comments", "header", "footer"} {
		for _, file := range parts[kind] {
			if w.links = map[string]string{}; kind != "document" {
				w.title = "[" + strings.ToUpper(kind[:1]) + kind[1:] + "]\n\n"
			}
			for _, rels := range parts[path.Base(file.Name)+".rels"] {
				err = errors.Join(err, walkXML(rels, w.link))
			}
			if err := errors.Join(err, walkXML(file, w.token)); err != nil {
				return "", "", err
			}
		}
	}
	if text = strings.TrimSpace(w.out.String()); pictures > 0 && text == "" {
		return "", "", errors.New("the document holds only pictures, as with a scan: drop the pictures, or run OCR on it")
	} else if pictures > 0 {
		remark = "its pictures were not looked at; drop those that matter as files"
	}
	return text, remark, nil
}

func damagedWord(err error) error {
	return fmt.Errorf("the Word document is damaged (%w): open it and save it again", err)
}

// walkXML visits the tokens of one part. The zip reader gives no more bytes
// than the part says it has, so a bomb is refused before it is unpacked.
func walkXML(file *zip.File, visit func(xml.Token) (skip bool)) error {
	if file.UncompressedSize64 > maxXMLSize {
		return fmt.Errorf("%w, as it unpacks to over %d MiB: split the document", ErrLimit, maxXMLSize>>20)
	}
	part, err := file.Open()
	if err != nil {
		return damagedWord(err)
	}
	defer func() { _ = part.Close() }() // it was only read
	for decoder, depth, skipping := xml.NewDecoder(part), 0, 0; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return damagedWord(err)
		}
		if _, opens := token.(xml.StartElement); opens {
			if depth++; depth > maxXMLDepth {
				return damagedWord(errors.New("it is nested too deeply"))
			}
		}
		if skipping == 0 && visit(token) {
			skipping = depth
		}
		if _, closes := token.(xml.EndElement); closes {
			if depth--; depth < skipping {
				skipping = 0
			}
		}
	}
}

// wordText turns WordprocessingML into markdown.
type wordText struct {
	styles  map[string]string // what a paragraph of each style opens with
	links   map[string]string
	styleID string

	out          strings.Builder
	title        string // goes before the next text
	lead, target string // of the open paragraph and link
	label        string // of the open note or comment
	line         strings.Builder
	inText       bool
	tables, rows int // how many tables are open; the rows of the outermost
	cells        []string
	span         int
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// style goes by names, which are English in every language; the ids are not.
func (w *wordText) style(token xml.Token) bool {
	e, _ := token.(xml.StartElement)
	name := strings.ToLower(attribute(e, "val"))
	switch level, heading := strings.CutPrefix(name, "heading "); {
	case e.Name.Local == "style":
		w.styleID = attribute(e, "styleId")
	case e.Name.Local != "name":
	case heading && len(level) == 1 && "1" <= level && level <= "6":
		w.styles[w.styleID] = strings.Repeat("#", int(level[0]-'0')) + " "
	case name == "title":
		w.styles[w.styleID] = "# "
	case strings.HasPrefix(name, "list bullet"), strings.HasPrefix(name, "list number"):
		w.styles[w.styleID] = "- "
	}
	return false
}

func (w *wordText) link(token xml.Token) bool {
	if e, ok := token.(xml.StartElement); ok {
		w.links[attribute(e, "Id")] = attribute(e, "Target")
	}
	return false
}

func (w *wordText) token(token xml.Token) (skip bool) {
	switch t := token.(type) {
	case xml.StartElement:
		return w.open(t)
	case xml.EndElement:
		w.close(t.Name.Local)
	case xml.CharData:
		if w.inText {
			w.line.Write(t)
		}
	}
	return false
}

func (w *wordText) open(e xml.StartElement) (skip bool) {
	switch name := e.Name.Local; name {
	case "del", "moveFrom", "pPrChange", "tabs", "Fallback": // the last repeats a text box for older programs
		return true
	case "t":
		w.inText = true
	case "tab":
		w.line.WriteByte('\t')
	case "br", "cr", "txbxContent":
		w.line.WriteByte('\n')
	case "noBreakHyphen":
		w.line.WriteByte('-')
	case "pStyle":
		w.lead = w.styles[attribute(e, "val")]
	case "numPr":
		if w.lead == "" {
			w.lead = "- "
		}
	case "hyperlink":
		w.target = w.links[attribute(e, "id")]
	case "footnoteReference", "endnoteReference", "commentReference":
		w.line.WriteString("[" + strings.TrimSuffix(name, "Reference") + " " + attribute(e, "id") + "]")
	case "footnote", "endnote", "comment":
		w.label = strings.TrimSpace(name+" "+attribute(e, "id")+" "+attribute(e, "author")) + ": "
	case "gridSpan":
		_, _ = fmt.Sscan(attribute(e, "val"), &w.span) // anything else is one column
	case "tbl":
		w.tables++
	}
	return false
}

func (w *wordText) close(name string) {
	switch {
	case name == "t":
		w.inText = false
	case name == "hyperlink" && w.target != "" && len(w.target) < 500:
		w.line.WriteString(" (" + w.target + ")")
	case name == "p" && w.tables > 0:
		w.line.WriteByte(' ')
	case name == "p":
		if text := strings.TrimSpace(w.line.String()); text != "" {
			w.write(w.lead + w.label + text + "\n\n")
		}
		w.lead = ""
		w.line.Reset()
	case name == "tc" && w.tables == 1:
		w.cells = append(w.cells, strings.ReplaceAll(note.OneLine(w.line.String()), "|", `\|`))
		w.cells = append(w.cells, make([]string, min(max(w.span, 1), 63)-1)...) // Word has at most 63 columns
		w.span = 0
		w.line.Reset()
	case name == "tr" && w.tables == 1:
		w.write("|" + strings.Join(w.cells, "|") + "|\n")
		if w.rows++; w.rows == 1 {
			w.write(strings.Repeat("|---", len(w.cells)) + "|\n")
		}
		w.cells = nil
	case name == "tbl":
		if w.tables--; w.tables == 0 {
			w.write("\n")
			w.rows, w.lead = 0, ""
		}
	}
}

func (w *wordText) write(text string) {
	if w.out.Len() <= MaxText { // past it the document is refused anyway
		w.out.WriteString(w.title + text)
	}
	w.title, w.label = "", ""
}

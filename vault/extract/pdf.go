package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ledongthuc/pdf"
)

// The limits of PDF.
const (
	MaxPDFSize    = 200 << 20
	maxPDFPages   = 10_000
	maxPDFContent = 64 << 20 // one page's drawing instructions, unpacked
	maxPDFNesting = 32       // of the page tree, and of drawings inside drawings
)

// The reasons for which PDF gives no text.
var (
	ErrEncrypted = errors.New("the PDF is encrypted: save a copy without a password or restrictions")
	ErrNoText    = errors.New("the PDF has no readable text, as with a scan: run it through OCR first")
	ErrDamaged   = errors.New("the PDF is damaged or of an unsupported kind: print it to a new PDF")
	ErrTooLarge  = errors.New("the PDF is too large: split it")
)

// PDF returns the text of each page in the order in which it is drawn, with a
// line break between lines and a blank line between paragraphs. A page with no
// text, or one that is damaged, gives what could be read of it, so that
// pages[i] is always page i+1.
func PDF(ctx context.Context, data []byte) (pages []string, err error) {
	if len(data) > MaxPDFSize {
		return nil, fmt.Errorf("%w (the limit is %d MB)", ErrTooLarge, MaxPDFSize>>20)
	}
	r, err := job{Format: "pdf"}.apart(ctx, data)
	return r.Pages, err
}

func readPDF(data []byte) ([]string, error) {
	doc := document{fonts: map[string]*font{}}
	err := catch(func() { doc.read(data) })
	switch {
	case errors.Is(err, ErrTooLarge):
		return nil, err
	case err == nil && slices.ContainsFunc(doc.pages, func(page string) bool { return page != "" }):
		return doc.pages, nil
	case bytes.Contains(data, []byte("/Encrypt")): // the library opens 40-bit RC4, but reads noise
		return nil, ErrEncrypted
	case err == nil && doc.damage == nil:
		return nil, ErrNoText
	}
	return nil, fmt.Errorf("%w (%w)", ErrDamaged, errors.Join(err, doc.damage))
}

// catch turns a panic into an error. The PDF library reports every fault of a
// file that way, and so does the code that is called among it.
func catch(f func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case error:
			err = cause
		default:
			err = fmt.Errorf("%.200v", cause)
		}
	}()
	f()
	return nil
}

type document struct {
	fonts    map[string]*font
	pages    []string
	textSize int
	damage   error // of the last page that had some
}

func (d *document) read(data []byte) {
	start, end := bytes.Index(data[:min(len(data), 1024)], []byte("%PDF-")), bytes.LastIndex(data, []byte("%%EOF"))
	if start < 0 {
		panic("it has no PDF header")
	}
	if end < start {
		panic("it is cut off")
	}
	data = data[start : end+len("%%EOF")]
	copy(data, "%PDF-1.7\n") // the library refuses 2.0, whose text is stored the same way
	reader, err := pdf.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		panic(err)
	}
	d.walk(reader.Trailer().Key("Root").Key("Pages"), pdf.Value{}, 0)
	if len(d.pages) == 0 {
		panic("it has no pages")
	}
}

// walk reads the page tree. The library's Page searches it anew for each page,
// and never returns from a tree that holds itself.
func (d *document) walk(node, resources pdf.Value, depth int) {
	if depth > maxPDFNesting {
		panic("its pages hold one another")
	}
	if own := node.Key("Resources"); !own.IsNull() {
		resources = own
	}
	if kids := node.Key("Kids"); !kids.IsNull() || node.IsNull() {
		for i := range kids.Len() {
			d.walk(kids.Index(i), resources, depth+1)
		}
		return
	}
	p := page{document: d, state: state{ctm: identity, scale: 1}}
	if err := catch(func() { p.draw(node.Key("Contents"), resources, 0) }); errors.Is(err, ErrTooLarge) {
		panic(err)
	} else if err != nil {
		d.damage = err
	}
	d.pages, d.textSize = append(d.pages, strings.TrimSpace(string(p.text))), d.textSize+len(p.text)
	if len(d.pages) > maxPDFPages {
		panic(fmt.Errorf("%w (the limit is %d pages)", ErrTooLarge, maxPDFPages))
	}
}

// unpack returns the bytes of a stream, or of an array of streams.
func unpack(v pdf.Value) []byte {
	var data bytes.Buffer
	for i := range max(1, v.Len()) {
		stream := v
		if v.Kind() == pdf.Array {
			stream = v.Index(i)
		}
		if stream.Kind() != pdf.Stream {
			continue
		}
		// What precedes a bad checksum is still good.
		if n, err := data.ReadFrom(io.LimitReader(stream.Reader(), int64(maxPDFContent+1-data.Len()))); n == 0 && err != nil {
			panic(err)
		}
		if data.WriteByte('\n'); data.Len() > maxPDFContent {
			panic(fmt.Errorf("%w (a page unpacks to over %d MB)", ErrTooLarge, maxPDFContent>>20))
		}
	}
	return data.Bytes()
}

package extract_test

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/somora/somora/vault/extract"
)

// sample reads a PDF from testdata. typst.pdf was set by Typst, with a composite
// font and hyphenation. ReportLab wrote reportlab.pdf, which has an inline
// image, a form and rotated text, and scan.pdf. qpdf made the others from
// reportlab.pdf.
func sample(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".pdf")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// build writes a PDF whose first object is the page tree.
func build(objects ...string) []byte {
	out, table := []byte("%PDF-1.4\n"), "0000000000 65535 f \n"
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(out))
		out = fmt.Appendf(out, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(out, "xref\n0 %d\n%strailer\n<</Size %[1]d/Root<</Pages 1 0 R>>>>\nstartxref\n%[3]d\n%%%%EOF\n", len(objects)+1, table, len(out))
}

func stream(keys, content string) string {
	return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", keys, len(content), content)
}

const onePage = "<</Kids[<</Contents 2 0 R>>]/Resources<</XObject<</X 2 0 R>>/Font<</F<</Encoding/WinAnsiEncoding>>/M<</ToUnicode 3 0 R>>>>>>>>"

func inCharset(name, codes string) []byte {
	page := "<</Type/Page/Contents 2 0 R/Resources<</Font<</F<</Subtype/Type0/Encoding/" + name + ">>>>>>>>"
	return build(page, stream("", "BT /F 10 Tf "+codes+" Tj ET"))
}

func TestPDF(t *testing.T) {
	drawn := []string{"Before the picture (café) – “quoted”\n\nAfter the picture\n\nInside a form", "", "Turned sideways\nsecond line"}
	for name, c := range map[string]struct {
		data []byte
		want []string
	}{
		"typst": {sample(t, "typst"), []string{
			"Boiler offer\nThe office will replace the boiler before winter, notwithstanding considerable administrative difficulties." +
				"\n\nGröße: 4,200 € für Heizung und\nWasser.", "Part Price\nValve 80",
		}},
		"reportlab":  {sample(t, "reportlab"), drawn},
		"version 2":  {sample(t, "version2"), drawn},
		"restricted": {sample(t, "restricted"), drawn},
		"padded":     {slices.Concat([]byte("\r\n"), sample(t, "reportlab"), make([]byte, 500)), drawn},
		"kerning": {
			build(onePage, stream("", `BT /F 10 Tf [(W)80(a\164er)-300<74 61 7>]TJ 12 TL (\(next\))' ET`)),
			[]string{"Water tap\n(next)"},
		},
		"character map": {
			build(onePage, stream("", "BT /M 10 Tf <0102030405> Tj ET"),
				stream("", "1 beginbfchar <01> <FB01> endbfchar 2 beginbfrange <02> <03> [<0078> <D83DDD25>] <04> <05> <0061> endbfrange")),
			[]string{"fix🔥ab"},
		},
		"named encodings": {sample(t, "cjk"), []string{"锅炉将在冬天之前更换 2024", "ボイラーは冬の前に交換します", "보일러를 겨울 전에 교체합니다", "鍋爐將在冬天之前更換"}},
		"UTF-16":          {inCharset("UniJIS-UTF16-H", "<0061 D842DFB7 51AC>"), []string{"a𠮷冬"}},
		"Shift JIS":       {inCharset("90ms-RKSJ-H", "<61 B1 937E>"), []string{"aｱ冬"}},
		"GBK":             {inCharset("GBK-EUC-H", "<B6AC 61>"), []string{"冬a"}},
		"Big5":            {inCharset("ETen-B5-H", "<A556 61>"), []string{"冬a"}},
		"Korean":          {inCharset("KSCms-UHC-H", "<B0DC BFEF>"), []string{"겨울"}},
		"form in itself":  {build(onePage, stream("/Subtype/Form", "/X Do")), nil},
	} {
		got, err := extract.PDF(t.Context(), c.data)
		if !slices.Equal(got, c.want) || (err != nil) != (c.want == nil) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestPDFRefusals(t *testing.T) {
	var bomb bytes.Buffer
	w, _ := zlib.NewWriterLevel(&bomb, zlib.BestSpeed)
	if _, err := w.Write(make([]byte, 65<<20)); errors.Join(err, w.Close()) != nil {
		t.Fatal("could not pack the zeros")
	}
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"password":       {sample(t, "password"), extract.ErrEncrypted},
		"AES-256":        {sample(t, "restricted-aes256"), extract.ErrEncrypted},
		"RC4, 40 bits":   {sample(t, "restricted-rc4"), extract.ErrEncrypted},
		"scan":           {sample(t, "scan"), extract.ErrNoText},
		"empty":          {nil, extract.ErrDamaged},
		"cut off":        {sample(t, "typst")[:5000], extract.ErrDamaged},
		"tree in itself": {build("<</Kids[1 0 R 1 0 R]>>"), extract.ErrDamaged},
		"huge":           {make([]byte, extract.MaxPDFSize+1), extract.ErrTooLarge},
		"bomb":           {build(onePage, stream("/Filter/FlateDecode", bomb.String())), extract.ErrTooLarge},
	} {
		if _, err := extract.PDF(t.Context(), c.data); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := extract.PDF(ctx, sample(t, "typst")); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

// Each of these would end the process that read it.
func TestBombsStopOnlyTheirReader(t *testing.T) {
	const end = "\nendobj\nstartxref\n9\n%%EOF"
	for name, data := range map[string]string{
		"count.pdf":  "%PDF-1.5\n1 0 obj\n" + stream("/Type/XRef/W[1 1 1]/Size 9000000000", "") + end,
		"number.pdf": strings.Replace(string(build("<<>>")), "xref\n0 ", "xref\n9000000000 ", 1),
		"width.pdf":  "%PDF-1.5\n1 0 obj\n" + stream("/Type/XRef/W[1 9000000000 1]/Size 2", "") + end,
		"circle.pdf": "%PDF-1.5\n2 0 obj\n" + stream("/Type/XRef/W[1 1 1]/Size 2/Root 1 0 R", "\x00\x00\x00\x02\x01\x00") + end,
	} {
		pieces, err := extract.Files(t.Context(), extract.File{Name: name, Data: []byte(data)}, extract.File{Name: "a.txt", Data: []byte("text")})
		if err != nil || len(pieces) != 2 || !strings.Contains(pieces[0].Remark, "not read") || pieces[1].Text != "text" {
			t.Errorf("%s: %v, %v", name, pieces, err)
		}
	}
}

func BenchmarkPDF(b *testing.B) {
	for data := []byte(sampleOf(b, "typst.pdf")); b.Loop(); {
		if _, err := extract.PDF(b.Context(), data); err != nil {
			b.Fatal(err)
		}
	}
}

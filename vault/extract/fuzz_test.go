package extract

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// These run the readers in the test's own process, where the fuzzer sees them.

func seed(f *testing.F, pattern string) {
	names, _ := filepath.Glob("testdata/" + pattern)
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
}

func FuzzPDFContent(f *testing.F) {
	f.Add(`q 1 0 0 1 5 5 cm BT /F 10 Tf [(W)80(a\164er)-300<74 61 7>]TJ 12 TL (\(next\))' ET Q BI ID x EI /M 9 Tf <0102> Tj`,
		"1 beginbfchar <01> <FB01> endbfchar 2 beginbfrange <02> <03> [<0078> <D83DDD25>] <04> <05> <0061> endbfrange")
	f.Fuzz(func(t *testing.T, content, cmap string) {
		data, table := []byte("%PDF-1.4\n"), ""
		for i, object := range []string{
			"<</Contents 2 0 R/Resources<</Font<</F<</Encoding/WinAnsiEncoding>>/M<</ToUnicode 3 0 R>>>>>>>>",
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(cmap), cmap),
		} {
			table += fmt.Sprintf("%010d 00000 n \n", len(data))
			data = fmt.Appendf(data, "%d 0 obj\n%s\nendobj\n", i+1, object)
		}
		doc := document{fonts: map[string]*font{}}
		doc.read(fmt.Appendf(data, "xref\n1 3\n%strailer\n<</Size 4/Root<</Pages 1 0 R>>>>\nstartxref\n%d\n%%%%EOF\n", table, len(data)))
		page := doc.pages[0]
		if doc.damage != nil || !utf8.ValidString(page) || strings.ContainsFunc(page, func(c rune) bool { return c != '\n' && unicode.IsControl(c) }) {
			t.Fatalf("%q, %v", page, doc.damage)
		}
	})
}

func FuzzHTML(f *testing.F) {
	f.Add("<table><tr><td colspan=9 rowspan=3>a<table><th>b</table></table><ol start=3><li><a href=x><pre>c</pre></a></ol>")
	f.Fuzz(func(t *testing.T, page string) {
		text, err := readHTML([]byte("<p>first</p><script>hidden()</script>"+page), "text/html; charset=utf-8", "https://example.org/")
		if err == nil && (!strings.HasPrefix(text, "first") || !utf8.ValidString(text) || strings.Count(text, "hidden()") > 0 && !strings.Contains(page, "hid")) {
			t.Fatalf("%q", text)
		}
	})
}

func wordOf(t *testing.T, body string) (string, error) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	part, _ := archive.CreateHeader(&zip.FileHeader{Name: "word/document.xml"})
	if _, err := part.Write([]byte(body)); err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	text, _, err := readWord(data.Bytes())
	return text, err
}

func TestAnyWordMarkupKeepsItsText(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		body := "<p><r><t>kept</t></r></p>"
		for _, around := range rapid.SliceOfN(rapid.SampledFrom([]string{
			"<tbl><tr><tc>%s</tc></tr></tbl>", "<sdt>%s</sdt>", "<p><t>a</t><txbxContent>%s</txbxContent></p>", "<p/>%s<p><t>b</t></p>",
		}), 0, 8).Draw(r, "nesting") {
			body = fmt.Sprintf(around, body)
		}
		text, err := wordOf(t, "<body>"+body+"</body>")
		if err != nil || strings.Count(text, "kept") != 1 {
			r.Fatalf("%s gives %v, %v", body, text, err)
		}
	})
}

func FuzzWord(f *testing.F) {
	f.Add(`<tbl><tr><tc><gridSpan val="2"/><p><hyperlink id="a"><t>a</t></hyperlink><br/></p></tc></tr></tbl><comment id="1"><p><numPr/><t>b</t></p></comment>`)
	f.Fuzz(func(t *testing.T, body string) {
		if text, err := wordOf(t, "<p><t>first</t></p>"+body); err == nil && (!strings.HasPrefix(text, "first") || !utf8.ValidString(text)) {
			t.Fatalf("%q", text)
		}
	})
}

func FuzzMailAndCanvas(f *testing.F) {
	seed(f, "*.eml")
	f.Add([]byte("Subject: a\nContent-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/plain; charset=latin1\n\n\xe4\n--b--"))
	f.Add([]byte(`{"nodes":[{"text":"# a [[b]]","y":1},{"file":"c.md","subpath":"#d"}],"edges":[{"label":"e"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		pieces, err := Files(t.Context(), File{"a.eml", data})
		if err == nil && (len(pieces) == 0 || !utf8.ValidString(Join(pieces))) {
			t.Fatalf("%q", Join(pieces))
		}
		if canvas, err := Canvas(data); err == nil {
			for i := 1; i < len(canvas.Lines); i++ {
				if canvas.Lines[i].No < canvas.Lines[i-1].No {
					t.Fatalf("%+v", canvas.Lines)
				}
			}
		}
	})
}

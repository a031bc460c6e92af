package extract_test

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"fmt"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"

	"github.com/somora/somora/vault/extract"
)

// The samples were made with pandoc, python-docx and Python's email package.
func sampleOf(tb testing.TB, name string) string {
	tb.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func docx(tb testing.TB, body string) string {
	tb.Helper()
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	part, err := archive.Create("word/document.xml")
	if err == nil {
		_, err = fmt.Fprint(part, body)
	}
	if err != nil || archive.Close() != nil {
		tb.Fatal(err)
	}
	return out.String()
}

func TestFiles(t *testing.T) {
	for _, c := range []struct {
		name, data string
		want       []string
	}{
		{"a.docx", sampleOf(t, "pandoc.docx"), []string{"# Angebot für", "terms (https://example.com/terms)", "- Fit the new one", "|Boiler|3,500|", ": Without tax."}},
		{"A.DOCX", sampleOf(t, "python-docx.docx"), []string{"# Minutes\n\n- one", "|Both||C|", "Größe\tbig\nnext", "Check it", "[Header]\n\nTop"}},
		{"changes.docx", docx(t, "<p><t>Pay </t><del><delText>5</delText></del><ins><t>6</t></ins><Choice><t>!</t></Choice><Fallback><t>!</t></Fallback></p>"), []string{"Pay 6!$"}},
		{"a.eml", sampleOf(t, "mail.eml"), []string{"From: Büro", "Subject: Angebot für", "Grüße", "a.eml/Übersicht.docx", "|Work|700|", "Old text", "run it through OCR"}},
		{"box.eml", "\ufeffFrom me Mon Jan 4\nSubject: Hi\nContent-Type: text/html; charset=iso-8859-1\n\n<meta charset=iso-8859-1>Gr\xfc\xdfe", []string{"Subject: Hi\n\nGrüße"}},
		{"excel.csv", "Gr\xf6\xdfe;4 \x80\r\n", []string{"Größe;4 €\n", "read as windows-1252"}},
		{"a.html", "<table><tr><td>3<td>5<td><ul><li>list</ul></table>", []string{"3 5"}},
		{"span.html", "<table><tr><th>a<tr><td colspan=90000 rowspan=90000>b</table>", []string{"a\n\nb$"}},
	} {
		pieces, err := extract.Files(t.Context(), extract.File{Name: c.name, Data: []byte(c.data)})
		texts := []string{extract.Join(pieces)}
		for _, p := range pieces {
			texts = append(texts, p.Remark)
		}
		text := strings.Join(texts, "$")
		for _, part := range c.want {
			if err != nil || !strings.Contains(text, part) {
				t.Errorf("%s lacks %q: %v\n%.2000s", c.name, part, err, text)
			}
		}
	}
}

func TestFilesThatAreRefused(t *testing.T) {
	var nested strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&nested, "Content-Type: multipart/mixed; boundary=b%dx\n\n--b%dx\n", i, i)
	}
	for _, c := range []struct{ name, data, want string }{
		{"a.txt", "", "is empty"},
		{"a.html", "<script>draw()</script>", "no text"},
		{"a.pdf", sampleOf(t, "scan.pdf"), "OCR"},
		{"a.pdf", sampleOf(t, "password.pdf"), "encrypted"},
		{"a.docx", "\xd0\xcf\x11\xe0" + strings.Join(strings.Split("EncryptedPackage", ""), "\x00"), "without a password"},
		{"a.docx", sampleOf(t, "pandoc.docx")[:5000], "damaged"},
		{"a.docx", docx(t, strings.Repeat(" ", 65<<20)), "unpacks to over"},
		{"a.docx", docx(t, strings.Repeat("<p>", 1000)), "nested"},
		{"a.xlsx", "PK", "as CSV"},
		{"a.HEIC", "\x00", "as JPEG"},
		{"a.bin", "\x00\x01", "not supported"},
		{"a.eml", "Subject: x\n" + nested.String(), "20 deep"},
		{"a.eml", strings.Repeat("Subject: x\nContent-Type: message/rfc822\n\n", 100), "20 deep"},
		{"a.eml", "Subject: x\nContent-Type: application/pkcs7-mime\n\nMIAG", "encrypted"},
		{"a.eml", sampleOf(t, "mail.eml")[:3000], "cut off"},
	} {
		if _, err := extract.Files(t.Context(), extract.File{Name: c.name, Data: []byte(c.data)}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: the error is %v, want %q", c.name, err, c.want)
		}
	}
}

func TestLargePictureIsMadeSmaller(t *testing.T) {
	noise := image.NewGray(image.Rect(0, 0, 9000, 20))
	_, _ = rand.Read(noise.Pix)
	var data bytes.Buffer
	if err := png.Encode(&data, noise); err != nil {
		t.Fatal(err)
	}
	pieces, err := extract.Files(t.Context(), extract.File{Name: "a.png", Data: data.Bytes()})
	if err != nil {
		t.Fatal(err)
	}
	if size, format, err := image.DecodeConfig(bytes.NewReader(pieces[0].Image)); err != nil || size.Width > 8000 || "image/"+format != pieces[0].MIME {
		t.Errorf("it is a %s of %+v: %v", format, size, err)
	}
}

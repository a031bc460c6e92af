package extract

import (
	"strings"
	"unicode"

	"github.com/ledongthuc/pdf"
	"golang.org/x/text/encoding/charmap"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"
)

// maxCode is the last character code of a composite font.
const maxCode = 0xffff

type glyph struct {
	text  string
	width float64 // as a part of the font size
}

type font struct {
	codeSize func(first byte) int // in bytes
	unit     float64              // of widths
	em       float64              // how tall the font is at size 1
	missing  float64              // the width of a code that has none
	widths   []codeRange[float64]
	texts    []codeRange[string] // in UTF-16, for the first code of each range
	encoding pdf.TextEncoding    // for codes without a text; may be nil
	glyphs   map[string]glyph
}

type codeRange[T any] struct {
	first, last int
	value       T
}

func find[T any](ranges []codeRange[T], code int) (codeRange[T], bool) {
	for _, r := range ranges {
		if r.first <= code && code <= r.last {
			return r, true
		}
	}
	return codeRange[T]{}, false
}

func (d *document) loadFont(v pdf.Value) *font {
	key := v.String() // the dictionary, whose references tell one font from another
	if f := d.fonts[key]; f != nil {
		return f
	}
	f := &font{codeSize: func(byte) int { return 1 }, unit: 0.001, em: 1, missing: 500, glyphs: map[string]glyph{}}
	encoding, composite := v.Key("Encoding"), v.Key("Subtype").Name() == "Type0"
	switch standard := cmapNamed(encoding.Name()); {
	case composite && standard != nil:
		// Its widths are listed by glyph, and only Adobe's tables lead there from a code.
		f.codeSize, f.encoding, f.missing = standard.codeSize, standard, 1000
		f.widths = []codeRange[float64]{{0, 0xff, 500}}
	case composite:
		f.codeSize = func(byte) int { return 2 }
		f.readCompositeWidths(v.Key("DescendantFonts").Index(0))
	default:
		f.readWidths(int(v.Key("FirstChar").Int64()), v.Key("Widths"))
	}
	if m := v.Key("FontMatrix"); m.Len() > 0 { // a Type 3 font has units of its own
		f.unit = m.Index(0).Float64()
		var widest float64
		for _, w := range f.widths {
			widest = max(widest, w.value)
		}
		if f.em = widest * f.unit; f.em > 0.3 && f.em < 3 {
			f.em = 1
		}
	}
	// The library looks at ToUnicode only where a font has no encoding.
	f.readTexts(unpack(v.Key("ToUnicode")))
	if !composite && (!encoding.IsNull() || v.Key("ToUnicode").IsNull()) {
		f.encoding = (&pdf.Font{V: v}).Encoder()
	}
	d.fonts[key] = f
	return f
}

func (f *font) readWidths(first int, widths pdf.Value) {
	for i := range min(widths.Len(), maxCode) {
		f.widths = append(f.widths, codeRange[float64]{first + i, first + i, widths.Index(i).Float64()})
	}
}

func (f *font) readCompositeWidths(v pdf.Value) {
	if f.missing = 1000; !v.Key("DW").IsNull() {
		f.missing = v.Key("DW").Float64()
	}
	list := v.Key("W")
	for i := 0; i < list.Len() && len(f.widths) <= maxCode; i += 2 {
		first, next := int(list.Index(i).Int64()), list.Index(i+1)
		if next.Kind() == pdf.Array {
			f.readWidths(first, next)
		} else {
			f.widths = append(f.widths, codeRange[float64]{first, int(next.Int64()), list.Index(i + 2).Float64()})
			i++
		}
	}
}

func (f *font) readTexts(cmap []byte) {
	for op, args := range operations(cmap) {
		for op == "endbfchar" && len(args) >= 2 {
			code := codeOf(args[0].text)
			f.texts, args = append(f.texts, codeRange[string]{code, code, args[1].text}), args[2:]
		}
		for op == "endbfrange" && len(args) >= 3 {
			first, last, listed := codeOf(args[0].text), codeOf(args[1].text), args[2].bracket
			if !listed {
				f.texts = append(f.texts, codeRange[string]{first, last, args[2].text})
			}
			for args = args[3:]; listed && len(args) > 0; first, args = first+1, args[1:] {
				if listed = !args[0].bracket; listed {
					f.texts = append(f.texts, codeRange[string]{first, first, args[0].text})
				}
			}
		}
	}
}

func codeOf(s string) (code int) {
	for i := range len(s) {
		code = code<<8 | int(s[i])
	}
	return code
}

func (f *font) glyph(raw string) glyph {
	g, ok := f.glyphs[raw]
	if ok {
		return g
	}
	code := codeOf(raw)
	if g.width = f.missing * f.unit; len(f.widths) > 0 {
		if r, ok := find(f.widths, code); ok {
			g.width = r.value * f.unit
		}
	}
	if r, ok := find(f.texts, code); ok && len(r.value) >= 2 {
		stem, unit := r.value[:len(r.value)-2], codeOf(r.value[len(r.value)-2:])+code-r.first
		utf16 := xunicode.UTF16(xunicode.BigEndian, xunicode.IgnoreBOM).NewDecoder()
		g.text, _ = utf16.String(stem + string([]byte{byte(unit >> 8), byte(unit)})) // bad units become U+FFFD
	} else if f.encoding != nil {
		g.text = f.encoding.Decode(raw)
	}
	g.text = readable(g.text)
	f.glyphs[raw] = g
	return g
}

// readable spells ligatures and the joined forms of Arabic out, and drops what is no text.
func readable(text string) string {
	var b strings.Builder
	for _, c := range text {
		if 0x80 <= c && c < 0xa0 { // the library takes a font's base encoding for Latin-1
			c = charmap.Windows1252.DecodeByte(byte(c))
		}
		switch {
		case unicode.IsSpace(c):
			b.WriteByte(' ')
		case c == '\u00ad':
			b.WriteByte('-')
		case '\ufb00' <= c && c <= '\ufdff', '\ufe70' <= c && c <= '\ufefc', unicode.Is(unicode.Radical, c):
			b.WriteString(norm.NFKC.String(string(c)))
		case unicode.IsGraphic(c) && c != unicode.ReplacementChar:
			b.WriteRune(c)
		}
	}
	return b.String()
}

package extract

import (
	"bytes"
	"fmt"
	"math"
	"unicode"
	"unicode/utf8"

	"github.com/ledongthuc/pdf"
)

// Distances, as parts of the font size.
const (
	wordGap      = 0.15
	lineGap      = 0.6 // more than a superscript is raised
	paragraphGap = 1.7
)

type matrix [6]float64

var identity = matrix{1, 0, 0, 1, 0, 0}

func (m matrix) times(n matrix) matrix {
	return matrix{
		m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3],
		m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3],
		m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5],
	}
}

func (m matrix) moved(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y}.times(m) }

// state is the part of the graphics state that places text.
type state struct {
	ctm                                        matrix
	font                                       *font
	size, scale, leading, charSpace, wordSpace float64
}

// A page follows a page's drawing instructions to learn where words and lines
// end. The library's own text functions run words together, since they know no
// widths of composite fonts, and they skip forms.
type page struct {
	*document
	state
	saved     []state
	pen, line matrix
	end       matrix // where the last glyph ended, on the page
	endSize   float64
	text      []byte
}

func (p *page) draw(content, resources pdf.Value, depth int) {
	fonts := map[string]*font{}
	for op, args := range operations(unpack(content)) {
		switch op {
		case "q":
			if len(p.saved) < maxOperands {
				p.saved = append(p.saved, p.state)
			}
		case "Q":
			if last := len(p.saved) - 1; last >= 0 {
				p.state, p.saved = p.saved[last], p.saved[:last]
			}
		case "cm":
			p.ctm = args.matrix().times(p.ctm)
		case "Tf":
			name := args.at(0).text
			if fonts[name] == nil {
				fonts[name] = p.loadFont(resources.Key("Font").Key(name))
			}
			p.font, p.size = fonts[name], args.at(1).number
		case "Do":
			p.drawForm(resources.Key("XObject").Key(args.at(0).text), resources, depth+1)
		default:
			p.runText(op, args)
		}
	}
}

func (p *page) drawForm(form, resources pdf.Value, depth int) {
	if form.Key("Subtype").Name() != "Form" {
		return
	}
	if depth > maxPDFNesting {
		panic("its drawings hold one another")
	}
	outer := p.state
	if m := form.Key("Matrix"); m.Len() == len(identity) {
		var own matrix
		for i := range own {
			own[i] = m.Index(i).Float64()
		}
		p.ctm = own.times(p.ctm)
	}
	if own := form.Key("Resources"); !own.IsNull() {
		resources = own
	}
	p.draw(form, resources, depth)
	p.state = outer
}

func (p *page) runText(op string, args operands) {
	first := args.at(0).number
	switch op {
	case "BT":
		p.pen, p.line = identity, identity
	case "Tm":
		p.pen, p.line = args.matrix(), args.matrix()
	case "TD":
		p.leading = -args.at(1).number
		p.nextLine(first, args.at(1).number)
	case "Td":
		p.nextLine(first, args.at(1).number)
	case "T*":
		p.nextLine(0, -p.leading)
	case "TL":
		p.leading = first
	case "Tc":
		p.charSpace = first
	case "Tw":
		p.wordSpace = first
	case "Tz":
		p.scale = first / 100
	case `"`:
		p.wordSpace, p.charSpace = first, args.at(1).number
		p.nextLine(0, -p.leading)
		p.show(args.at(2).text)
	case "'":
		p.nextLine(0, -p.leading)
		p.show(args.at(0).text)
	case "Tj", "TJ":
		for _, arg := range args {
			p.show(arg.text)
			p.pen = p.pen.moved(-arg.number/1000*p.size*p.scale, 0)
		}
	}
}

func (p *page) nextLine(x, y float64) {
	p.line = p.line.moved(x, y)
	p.pen = p.line
}

func (p *page) show(codes string) {
	if p.font == nil {
		return
	}
	for codes != "" && len(codes) >= p.font.codeSize(codes[0]) {
		code := codes[:p.font.codeSize(codes[0])]
		codes = codes[len(code):]
		g := p.font.glyph(code)
		if g.text != "" {
			p.separate(g.text)
			p.write(g.text)
		}
		p.pen = p.pen.moved(g.width*p.size*p.scale, 0)
		// Some producers make the gap between words out of letter spacing, and
		// others spread the letters of a heading with it.
		inWord := min(p.charSpace, 0)
		if len(codes) > len(code) || p.charSpace < 1.5*wordGap*math.Abs(p.size) {
			inWord = p.charSpace
		}
		p.end = p.pen.moved(inWord*p.scale, 0).times(p.ctm)
		if p.pen = p.pen.moved(p.charSpace*p.scale, 0); code == " " {
			p.pen = p.pen.moved(p.wordSpace*p.scale, 0)
		}
	}
	if p.textSize+len(p.text) > maxResult {
		panic(fmt.Errorf("%w (the limit is %d MB of text)", ErrTooLarge, maxResult>>20))
	}
}

// separate writes what lies between the last glyph and the next one.
func (p *page) separate(next string) {
	at := p.pen.times(p.ctm)
	size := math.Abs(p.size) * math.Hypot(at[2], at[3]) * p.font.em
	em := max(size, p.endSize)
	p.endSize = size
	// Measured along the baseline, so that a rotated page reads the same.
	dx, dy, length := at[4]-p.end[4], at[5]-p.end[5], math.Hypot(at[0], at[1])
	along, across := (dx*at[0]+dy*at[1])/length, math.Abs(dy*at[0]-dx*at[1])/length
	switch {
	case across > lineGap*em:
		p.text = bytes.TrimRight(p.text, " \n")
		stem, hyphenated := bytes.CutSuffix(p.text, []byte("-"))
		last, _ := utf8.DecodeLastRune(stem)
		first, _ := utf8.DecodeRuneInString(next)
		switch {
		case across > paragraphGap*em:
			p.text = append(p.text, "\n\n"...)
		case hyphenated && unicode.IsLower(last) && unicode.IsLower(first):
			p.text = stem
		default:
			p.text = append(p.text, '\n')
		}
	case along > wordGap*em || along < -2*em:
		p.write(" ")
	}
}

func (p *page) write(text string) {
	if text != " " || len(p.text) > 0 && p.text[len(p.text)-1] > ' ' {
		p.text = append(p.text, text...)
	}
}

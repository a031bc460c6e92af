// Package termtext prepares text for a terminal. The web pages share [Excerpt]
// and [Tangled].
//
// Notes, file names and models supply most of what somora prints, and none of
// it may reach the terminal as a command. Each method of [Page] cleans the text
// that it is given; the only escapes in a result are its own styles.
package termtext

import (
	"strings"
	"unicode"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/somora/somora/vault/note"
)

// IsControl tells whether r could move the cursor, start an escape sequence or
// reverse the text that follows it.
func IsControl(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}

// Clean drops control characters. Bytes that are not UTF-8 become U+FFFD.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		if IsControl(r) {
			return -1
		}
		return r
	}, text)
}

// OneLine cleans text and folds its white space.
func OneLine(text string) string { return note.OneLine(Clean(text)) }

// A Style is a list of SGR parameters. Styles combine with +. They use the
// terminal's own palette, which suits its background.
type Style string

// The styles.
const (
	Plain     Style = ""
	Bold      Style = ";1"
	Dim       Style = ";2"
	Italic    Style = ";3"
	Underline Style = ";4"
	Struck    Style = ";9"
	Red       Style = ";31"
	Green     Style = ";32"
	Yellow    Style = ";33"
	Magenta   Style = ";35"
	Cyan      Style = ";36"
)

// A Page is where text goes. The zero Page is a pipe: no styles and no wrapping.
type Page struct {
	Width  int
	Colour bool
}

// Paint cleans text and styles each of its lines.
func (p Page) Paint(style Style, text string) string {
	if text = Clean(text); p.Width > 0 {
		text = strings.ReplaceAll(text, "\t", "    ") // a tab has no width to count
	}
	if !p.Colour || style == Plain || text == "" {
		return text
	}
	on, off := "\x1b["+string(style[1:])+"m", "\x1b[m"
	return on + strings.ReplaceAll(text, "\n", off+"\n"+on) + off
}

// Line paints text as one line that fits the page.
func (p Page) Line(style Style, text string) string {
	if text = OneLine(text); p.Width > 0 {
		text = ansi.Truncate(text, p.Width, "…")
	}
	return p.Paint(style, text)
}

// Item paints and wraps text, with a mark that hangs before it.
func (p Page) Item(style Style, mark, text string) string {
	inner := p.Inside(mark)
	return hang(p.Paint(style, mark), inner.wrap(inner.Paint(style, text)))
}

// Inside is the page that is left beside a mark.
func (p Page) Inside(mark string) Page {
	if p.Width > 0 {
		p.Width = max(8, p.Width-ansi.StringWidth(mark))
	}
	return p
}

// Columns lines rows up. The last cell wraps, below the others if it must.
func (p Page) Columns(rows [][]string) string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row[:len(row)-1] {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(OneLine(cell)))
		}
	}
	var lines []string
	for _, row := range rows {
		var lead strings.Builder
		for i, cell := range row[:len(row)-1] {
			style := Plain
			if cell = OneLine(cell); i == 0 {
				style = Cyan
			}
			lead.WriteString(p.Paint(style, cell) + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2))
		}
		head, last := lead.String(), OneLine(row[len(row)-1])
		switch inner := p.Inside(head); {
		case last == "":
			lines = append(lines, p.wrap(strings.TrimRight(head, " ")))
		case p.Width > 0 && inner.Width < min(28, ansi.StringWidth(last)):
			lines = append(lines, p.wrap(strings.TrimRight(head, " ")), p.Item(Plain, "  ", last))
		default:
			lines = append(lines, hang(head, inner.wrap(last)))
		}
	}
	return strings.Join(lines, "\n")
}

func (p Page) wrap(painted string) string {
	if p.Width == 0 {
		return painted
	}
	// Wrapping at words can leave a line too long beside a hyphen.
	return ansi.Hardwrap(lipgloss.Wrap(painted, p.Width, ""), p.Width, true)
}

func hang(mark, painted string) string {
	return mark + strings.ReplaceAll(painted, "\n", "\n"+strings.Repeat(" ", ansi.StringWidth(mark)))
}

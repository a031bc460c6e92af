package chat

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/somora/somora/cmd/somora/internal/termtext"
)

// A picker is a list that typing narrows.
type picker struct {
	title   string
	choices []Choice
	chosen  chan string // has room for the one answer
	filter  []rune
	at      int
}

func (p *picker) matches() []Choice {
	words := strings.Fields(strings.ToLower(string(p.filter)))
	return slices.DeleteFunc(slices.Clone(p.choices), func(choice Choice) bool {
		text := strings.ToLower(choice.Value + " " + choice.Detail)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	})
}

// key reports whether the picker is done.
func (p *picker) key(key tea.KeyPressMsg) bool {
	matches := p.matches()
	switch key.String() {
	case "esc", "ctrl+c", "ctrl+d":
		p.chosen <- ""
		return true
	case "enter":
		if len(matches) > 0 {
			p.chosen <- matches[p.at].Value
			return true
		}
	case "up", "ctrl+p", "shift+tab":
		p.at = max(0, p.at-1)
	case "down", "ctrl+n", "tab":
		p.at = max(0, min(len(matches)-1, p.at+1))
	case "backspace":
		p.filter, p.at = p.filter[:max(0, len(p.filter)-1)], 0
	default:
		p.filter, p.at = append(p.filter, []rune(key.Text)...), 0
	}
	return false
}

func (p *picker) view(page termtext.Page, room int) string {
	matches, width := p.matches(), 0
	for _, choice := range matches {
		width = max(width, ansi.StringWidth(choice.Value)+2)
	}
	rows, size := []string{"", page.Line(termtext.Bold, p.title+": "+string(p.filter))}, max(1, min(10, room-3))
	for i := max(0, p.at-size+1); i < len(matches) && len(rows) < size+2; i++ {
		mark, style := "  ", termtext.Plain
		if i == p.at {
			mark, style = "› ", termtext.Bold+termtext.Cyan
		}
		rows = append(rows, mark+pair(page.Inside(mark), style, matches[i].Value, width, matches[i].Detail))
	}
	foot := fmt.Sprintf("%d of %d · ↑↓ Enter Esc · type to filter", min(p.at+1, len(matches)), len(matches))
	return strings.Join(append(rows, page.Line(termtext.Dim, foot)), "\n")
}

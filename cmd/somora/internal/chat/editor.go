package chat

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"github.com/somora/somora/cmd/somora/internal/termtext"
	"github.com/somora/somora/vault/note"
)

// Longer text, or text with tabs, which the text area would change, is kept
// aside and stands in the editor as a label.
const (
	inlineLines = 8
	inlineBytes = 2000
)

// An editor is a text area with a history.
type editor struct {
	textarea.Model
	history []string
	back    int    // how far into the history the user has gone
	unsent  string // what stood there before
	pastes  []string
}

func newEditor(colour bool) editor {
	area := textarea.New()
	area.ShowLineNumbers, area.DynamicHeight = false, true
	area.MinHeight, area.MaxHeight, area.MaxContentHeight, area.MaxWidth = 1, inlineLines, 10_000, 0
	area.KeyMap.InsertNewline.SetKeys("ctrl+j", "alt+enter", "shift+enter")
	area.KeyMap.Paste.SetEnabled(false) // the terminal pastes
	area.SetPromptFunc(2, func(at textarea.PromptInfo) string { return flag(at.LineNumber == 0, "› ") })
	area.SetVirtualCursor(false)
	state := textarea.StyleState{Placeholder: lipgloss.NewStyle().Faint(colour), Selection: lipgloss.NewStyle().Reverse(true)}
	area.SetStyles(textarea.Styles{Focused: state, Blurred: state, Cursor: textarea.CursorStyle{Shape: tea.CursorBar}})
	area.SetHeight(1)
	area.Focus()
	return editor{Model: area}
}

// learn puts a session's earlier messages before those that were typed here.
func (e *editor) learn(past []string) {
	e.history = append(slices.DeleteFunc(slices.Clone(past), func(text string) bool { return slices.Contains(e.history, text) }), e.history...)
}

func (e *editor) key(key tea.KeyPressMsg) (cmd tea.Cmd) {
	row := e.LineInfo()
	switch name := key.String(); {
	case (name == "up" || name == "ctrl+p") && e.Line() == 0 && row.RowOffset == 0:
		e.recall(e.back + 1)
	case (name == "down" || name == "ctrl+n") && e.Line() == e.LineCount()-1 && row.RowOffset >= row.Height-1:
		e.recall(e.back - 1)
	default:
		e.Model, cmd = e.Update(key)
	}
	return cmd
}

func (e *editor) recall(back int) {
	if back < 0 || back > len(e.history) {
		return
	}
	if e.back == 0 {
		e.unsent = e.Value()
	}
	if e.back = back; back == 0 {
		e.SetValue(e.unsent)
		return
	}
	e.Reset()
	e.insert(e.history[len(e.history)-back])
}

func (e *editor) insert(text string) {
	text = note.LineFeeds(text)
	lines := strings.Count(strings.TrimRight(text, "\n"), "\n") + 1
	if lines > inlineLines || len(text) > inlineBytes || strings.Contains(text, "\t") {
		label := fmt.Sprintf("[paste %d: %d line%s]", len(e.pastes)/2+1, lines, flag(lines > 1, "s"))
		e.pastes, text = append(e.pastes, label, text), label
	}
	e.InsertString(termtext.Clean(text))
}

// continues turns a backslash at the end into a new line.
func (e *editor) continues() bool {
	text, ok := strings.CutSuffix(e.Value(), `\`)
	if ok {
		e.SetValue(text + "\n")
	}
	return ok
}

// take empties the editor into the history, and returns its text.
func (e *editor) take() string {
	text := strings.NewReplacer(e.pastes...).Replace(strings.TrimSpace(e.Value()))
	if text != "" {
		e.history = append(slices.DeleteFunc(e.history, func(old string) bool { return old == text }), text)
	}
	e.back = 0
	e.Reset()
	return text
}

// complete types what the candidates share, and returns those left to choose from.
func (e *editor) complete(found completions) string {
	if found.of != e.Value() || len(found.lines) == 0 {
		return ""
	}
	shared := []rune(found.lines[0])
	var words []string
	for _, line := range found.lines {
		for !strings.HasPrefix(line, string(shared)) {
			shared = shared[:len(shared)-1]
		}
		if _, word, _ := strings.Cut(line, " "); word != "" {
			words = append(words, word)
		}
	}
	if len(string(shared)) >= len(found.of) {
		e.SetValue(termtext.Clean(string(shared)))
	}
	return flag(len(words) > 1, strings.Join(words, "  "))
}

package chat

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/somora/somora/cmd/somora/internal/termtext"
)

const (
	maxEntries = 64       // that wait to be carried out
	maxDraft   = 16 << 10 // of a longer unfinished block only the end is shown, as it is
	maxRows    = 6        // of suggestions, tools or waiting messages
	spinner    = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
)

// Messages to the view, besides a snapshot and a picker.
type (
	tick        struct{}
	leaving     struct{}
	carriedOut  struct{}
	completions struct {
		of    string
		lines []string
	}
)

// view is the part of the screen that is redrawn: the running turn, the editor
// and the status line. It knows the chat only by its snapshots.
type view struct {
	chat    *Chat
	screen  *screen
	entries chan entry
	pending []context.CancelFunc // of the entries that are not carried out yet

	now     snapshot
	editor  editor
	picker  *picker
	hint    string // until the next key
	armed   bool   // the last key was Ctrl+C
	ticking bool
	frame   int
	gone    bool
}

func newView(c *Chat, s *screen) *view {
	m := &view{chat: c, screen: s, entries: make(chan entry, maxEntries), editor: newEditor(s.colour)}
	m.editor.SetWidth(s.page().Width)
	return m
}

func (m *view) Init() tea.Cmd { return nil }

func (m *view) busy() bool { return m.now.running != "" || len(m.pending) > 0 }

func (m *view) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		if msg.Width > 0 && msg.Height > 0 {
			m.screen.width.Store(int64(msg.Width))
			m.screen.height.Store(int64(msg.Height))
			m.editor.SetWidth(m.screen.page().Width)
		}
	case snapshot:
		if msg.state.ID != m.now.state.ID || msg.state.Agent != m.now.state.Agent {
			m.editor.learn(msg.past)
		}
		m.now = msg
	case *picker:
		m.picker = msg
	case carriedOut:
		m.pending[0]()
		m.pending = m.pending[1:]
	case completions:
		m.hint = m.editor.complete(msg)
	case tick:
		m.ticking, m.frame = false, m.frame+1
	case leaving:
		m.gone, cmd = true, tea.Quit
	case tea.PasteMsg:
		if m.picker == nil {
			m.editor.insert(msg.Content)
		}
	case tea.KeyPressMsg:
		if m.picker == nil {
			cmd = m.key(msg)
		} else if m.picker.key(msg) {
			m.picker = nil
		}
	}
	if m.busy() && !m.ticking {
		m.ticking = true
		cmd = tea.Batch(cmd, tea.Tick(120*time.Millisecond, func(time.Time) tea.Msg { return tick{} }))
	}
	return m, cmd
}

func async(do func()) tea.Cmd { return func() tea.Msg { do(); return nil } }

func (m *view) key(key tea.KeyPressMsg) tea.Cmd {
	armed, text := m.armed, m.editor.Value()
	m.hint, m.armed = "", false
	switch name := key.String(); {
	case name == "enter" && m.editor.continues():
	case name == "enter", name == "ctrl+s":
		return m.submit(name == "ctrl+s")
	case name == "tab":
		return func() tea.Msg { return completions{text, m.chat.complete(m.chat.life, text)} }
	case name == "ctrl+c" && text != "":
		m.editor.take()
	case name == "ctrl+c" && armed, name == "ctrl+d" && text == "":
		m.gone = true
		return tea.Quit
	case name == "ctrl+c", name == "esc":
		if m.armed = name == "ctrl+c"; m.armed {
			m.hint = "Ctrl+C again leaves"
		}
		if m.now.running != "" {
			return async(m.chat.stop)
		}
		if len(m.pending) > 0 {
			m.pending[0]()
		}
	case name == "ctrl+z":
		return tea.Suspend
	default:
		return m.editor.key(key)
	}
	return nil
}

func (m *view) submit(steer bool) tea.Cmd {
	// An answer takes Enter too, so that no key of a sentence can allow a call.
	if allow, ok := Consent(m.editor.Value()); ok && len(m.now.questions) > 0 {
		id := m.now.questions[0].ID
		m.editor.Reset()
		return async(func() { m.chat.permit(id, allow) })
	}
	if strings.TrimSpace(m.editor.Value()) == "" || len(m.pending) == maxEntries {
		return nil
	}
	line := m.editor.take()
	if _, _, command := parseCommand(line); steer && !command {
		line = "/steer " + line
	}
	ctx, cancel := context.WithCancel(m.chat.life)
	m.pending = append(m.pending, cancel)
	m.entries <- entry{ctx, line}
	return nil
}

func (m *view) View() tea.View {
	if m.gone {
		return tea.NewView("")
	}
	page, room := m.screen.page(), max(3, int(m.screen.height.Load())-m.screen.reserve())
	if m.picker != nil {
		return tea.NewView(m.picker.view(page, room))
	}
	m.editor.Placeholder = m.placeholder()
	rule := page.Paint(termtext.Dim, strings.Repeat("─", page.Width))
	// No rule above the cursor: a terminal that is made narrower would fold it into the scrollback.
	above := m.progress(page)
	if len(above) > 1 {
		above = append(above, "")
	}
	below := slices.Concat(strings.Split(m.editor.View(), "\n"), []string{rule}, m.footer(page))
	below = below[:min(len(below), room-1)]
	above = above[max(0, len(above)+len(below)-room):]
	v := tea.NewView(strings.Join(append(above, below...), "\n"))
	if v.Cursor = m.editor.Cursor(); v.Cursor != nil {
		v.Cursor.Y += len(above)
	}
	return v
}

func (m *view) placeholder() string {
	switch {
	case len(m.now.questions) > 0:
		return "y or n, then Enter"
	case m.now.running != "":
		return "Enter queues, Ctrl+S steers"
	}
	return "Ask anything, or / for commands"
}

// progress shows the running turn.
func (m *view) progress(page termtext.Page) []string {
	now, rows := m.now, []string{""}
	add := func(painted string) {
		if painted != "" {
			rows = append(rows, strings.Split(ansi.Hardwrap(painted, page.Width, true), "\n")...)
		}
	}
	if len(now.draft) > maxDraft {
		add(page.Paint(termtext.Plain, now.draft[len(now.draft)-maxDraft/4:]))
	} else {
		add(page.Markdown(now.draft))
	}
	if thought := termtext.OneLine(now.thought[max(0, len(now.thought)-1000):]); thought != "" {
		lines := strings.Split(page.Item(termtext.Dim+termtext.Italic, "  ", thought), "\n")
		rows = append(rows, lines[max(0, len(lines)-3):]...)
	}
	spin := string([]rune(spinner)[m.frame%10])
	for _, call := range now.tools[:min(len(now.tools), maxRows)] {
		if len(now.questions) == 0 {
			add(page.Line(termtext.Plain, spin+" "+call.Tool+" "+call.Summary))
		}
	}
	switch {
	case len(now.questions) > 0:
		q := now.questions[0]
		add(page.Line(termtext.Bold+termtext.Yellow, "Allow "+q.Tool+flag(len(now.questions) > 1, " "+string(q.Input))+"? y/n"))
	case now.running != "":
		doing := cmp.Or(flag(now.thought != "", "Thinking"), flag(now.draft != "", "Writing"), "Working")
		add(page.Line(termtext.Dim, fmt.Sprintf("%s %s · %ds · Esc stops", spin, doing, int(time.Since(now.since).Seconds()))))
	case len(m.pending) > 0:
		add(page.Line(termtext.Dim, spin))
	}
	for _, w := range now.waiting[:min(len(now.waiting), maxRows)] {
		add(page.Line(termtext.Dim, "↳ "+w.state+": "+w.text))
	}
	if len(now.files) > 0 {
		add(page.Line(termtext.Cyan, "+ "+fileNames(now.files)))
	}
	return rows
}

// footer is the status line, or help with what is being typed.
func (m *view) footer(page termtext.Page) (rows []string) {
	if m.hint != "" {
		rows = strings.Split(page.Item(termtext.Dim, "", m.hint), "\n")
		return rows[:min(len(rows), maxRows)]
	}
	name, _, ok := parseCommand(m.editor.Value())
	found := matching(name)
	if !ok || len(found) == 0 {
		return []string{status(page, m.now)}
	}
	for _, row := range commandRows(found[:min(len(found), maxRows)]) {
		rows = append(rows, pair(page, termtext.Cyan, row[0], 28, row[1]))
	}
	if len(found) > maxRows {
		rows = append(rows, page.Line(termtext.Dim, fmt.Sprintf("and %d more; /help lists all", len(found)-maxRows)))
	}
	return rows
}

// pair is a name, padded, and as much of its detail as fits.
func pair(page termtext.Page, style termtext.Style, name string, width int, detail string) string {
	name = page.Line(style, name)
	name += strings.Repeat(" ", max(2, min(width, page.Width/2)-ansi.StringWidth(name)))
	return ansi.Truncate(name+page.Line(termtext.Dim, detail), page.Width, "…")
}

// status names the session and the model, beside the context gauge.
func status(page termtext.Page, now snapshot) string {
	state := now.state
	if state.Agent == "" {
		return page.Line(termtext.Dim, "Opening the vault…")
	}
	gauge, style := "", termtext.Dim
	if window := cmp.Or(now.pinned.ContextWindow, state.Window); window > 0 {
		if gauge = fmt.Sprintf("%d%%", state.Tokens*100/window); page.Width >= 60 {
			gauge = tokens(state.Tokens) + "/" + tokens(window) + " " + gauge
		}
		if state.Tokens*10 > window*7 {
			style = termtext.Yellow
		}
	}
	if now.offline {
		gauge, style = "offline", termtext.Red
	}
	left := page.Inside(gauge+" ").Line(termtext.Dim, dotted(state.Agent, state.Session, flag(state.Private, "private"), cmp.Or(now.pinned.Ref, state.Model, "no model")))
	return left + strings.Repeat(" ", max(1, page.Width-ansi.StringWidth(left)-len(gauge))) + page.Paint(style, gauge)
}

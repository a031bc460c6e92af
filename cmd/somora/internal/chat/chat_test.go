package chat

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/somora/somora/agents/event"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/termtext"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
)

// paper is a front that keeps what is printed.
type paper struct {
	strings.Builder
	now snapshot
}

func (*paper) page() termtext.Page         { return termtext.Page{Width: 60} }
func (p *paper) print(text string, _ bool) { p.WriteString(text + "\n") }
func (p *paper) show(now snapshot)         { p.now = now }

func onPaper() (*Chat, *paper) {
	p := &paper{}
	return &Chat{front: p, pick: (&screen{}).pick, record: newRecord()}, p
}

func play(c *Chat, turn string, events ...event.Event) {
	for _, e := range events {
		e.Turn = turn
		c.update(func() { c.apply(e) })
	}
}

func TestStreamingPrintsWhatTheWholeAnswerWould(t *testing.T) {
	blocks := []string{"Some *words*.", "# Head", "- a\n- b", "1. a\n\n   b", "```\na\n\nb\n```", "|a|b|\n|-|-|\n|1|2|", "> q", "Title\n==="}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(blocks), 1, 6).Draw(t, "blocks"), "\n\n")
		c, p := onPaper()
		for piece := range slices.Chunk([]byte(text), rapid.IntRange(1, 20).Draw(t, "size")) {
			play(c, "t", event.Event{Type: event.Chat, State: event.Delta, Delta: string(piece)})
		}
		text += "\n\nA remark."
		play(c, "t", event.Event{Type: event.Chat, State: event.Final, Text: text})
		if want := "\n" + p.page().Markdown(text) + "\n"; p.String() != want {
			t.Fatalf("got\n%s\nwant\n%s", p, want)
		}
	})
}

func TestReconnectingRepeatsAndLosesNothing(t *testing.T) {
	c, p := onPaper()
	play(c, "1", event.Event{Type: event.Started}, event.Event{Type: event.User, Text: "first"},
		event.Event{Type: event.Chat, State: event.Delta, Delta: "Alpha.\n\nBeta\n"})
	conn := connection{work: server.SessionWork{Active: &inbox.Work{ID: "2"}}, rows: []vault.SessionRow{
		{Kind: vault.RowUser, Text: "first"},
		{Kind: vault.RowAssistant, Text: "Alpha.\n\nBeta\nGamma."},
		{Kind: vault.RowTurnEnd, TurnID: "1"},
		{Kind: vault.RowUser, Text: "second"},
		{Kind: vault.RowTurnStart, TurnID: "2"},
	}}
	c.update(func() { c.catchUp(conn, false) })
	play(c, "1", event.Event{Type: event.Chat, State: event.Final, Text: "Alpha.\n\nBeta\nGamma."})
	play(c, "2", event.Event{Type: event.Started}, event.Event{Type: event.User, Text: "second"})
	conn.work.Active = nil
	c.update(func() { c.catchUp(conn, false) })
	for _, text := range []string{"first", "Alpha", "Beta", "Gamma", "second", "cut this turn off"} {
		if strings.Count(p.String(), text) != 1 {
			t.Errorf("%q should stand once in\n%s", text, p)
		}
	}
	if p.now.running != "" {
		t.Error("the turn still runs")
	}
}

func TestAQuestionHidesNothing(t *testing.T) {
	got := Question(termtext.Page{}, event.Event{Tool: "exec", Input: json.RawMessage(`{"command":"rm x\rls","n":12345678901234567890}`)})
	if !strings.Contains(got, `"rm x\rls"`) || !strings.Contains(got, "12345678901234567890") {
		t.Error(got)
	}
}

func testView(t *testing.T, width, height int) *view {
	m := newView(&Chat{life: t.Context()}, &screen{})
	m.Update(tea.WindowSizeMsg{Width: width, Height: height})
	return m
}

func press(m *view, keys ...any) {
	for _, key := range keys {
		switch key := key.(type) {
		case string:
			for _, r := range key {
				m.Update(tea.KeyPressMsg{Code: r, Text: string(r)})
			}
		case rune:
			m.Update(tea.KeyPressMsg{Code: key})
		default:
			m.Update(key)
		}
	}
}

func ctrl(r rune) tea.Msg { return tea.KeyPressMsg{Code: r, Mod: tea.ModCtrl} }

func TestWhatIsTypedIsSent(t *testing.T) {
	m, pasted := testView(t, 40, 12), strings.Repeat("a\tb\n", 20_000)
	asked := snapshot{running: "t", questions: []event.Event{{ID: "q"}}}
	for _, c := range []struct {
		want string
		keys []any
	}{
		{"one\ntwo\nthree", []any{"one", ctrl('j'), `two\`, tea.KeyEnter, "three", tea.KeyEnter}},
		{"one\ntwo\nthree!", []any{tea.KeyUp, "!", tea.KeyEnter}},
		{"see " + pasted, []any{"see ", tea.PasteMsg{Content: strings.ReplaceAll(pasted, "\n", "\r\n")}, tea.KeyEnter}},
		{"draft", []any{"draft", tea.KeyUp, tea.KeyDown, tea.KeyEnter}},
		{"cleared", []any{"cleared", ctrl('c'), tea.KeyUp, tea.KeyEnter}},
		{"/steer left", []any{"left", ctrl('s')}},
		{"/sessions", []any{"/sess", completions{"/sess", m.chat.complete(t.Context(), "/sess")}, "s", tea.KeyEnter}},
		{"yes but why", []any{asked, "y", tea.KeyEnter, "yes but why", tea.KeyEnter}},
	} {
		if press(m, c.keys...); len(m.entries) != 1 {
			t.Fatalf("%d entries for %.40q", len(m.entries), c.want)
		}
		if got := (<-m.entries).line; got != c.want {
			t.Errorf("sent %.40q, want %.40q", got, c.want)
		}
	}
}

func TestTheViewFits(t *testing.T) {
	long := strings.Repeat("\x1b[2Jlong words ", 200)
	for _, size := range [][2]int{{40, 12}, {20, 6}, {120, 40}} {
		m := testView(t, size[0], size[1])
		now := snapshot{running: "t", draft: "```\n" + long, thought: long, tools: []event.Event{{Summary: long}}, waiting: []waiting{{text: long}}}
		now.state.Agent, now.state.Model, now.state.Window = "al", long, 1000
		for _, keys := range [][]any{{now}, {"/"}, {"x " + long[:150]}, {&picker{choices: slices.Repeat([]Choice{{long, long}}, 50)}}} {
			press(m, keys...)
			content := m.View().Content
			lines := strings.Split(content, "\n")
			if len(lines) > size[1]-m.screen.reserve() || strings.Contains(content, "\x1b[2J") ||
				slices.ContainsFunc(lines, func(line string) bool { return ansi.StringWidth(line) > size[0] }) {
				t.Errorf("at %v:\n%q", size, content)
			}
		}
	}
}

func TestPickerFilters(t *testing.T) {
	m := testView(t, 80, 24)
	p := &picker{choices: []Choice{{"main", ""}, {"trip", "Flight"}, {"work", "flight costs"}}, chosen: make(chan string, 1)}
	press(m, p, "flix", tea.KeyEnter, tea.KeyBackspace, tea.KeyDown, tea.KeyDown, tea.KeyEnter)
	if got := <-p.chosen; got != "work" || m.picker != nil {
		t.Errorf("chose %q", got)
	}
}

func TestEveryCommandIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/chat.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range commands() {
		if !strings.Contains(string(manual), "`/"+command.Name) {
			t.Errorf("docs/chat.md lacks /%s", command.Name)
		}
	}
}

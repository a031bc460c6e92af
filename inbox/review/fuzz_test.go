package review

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/somora/somora/vault/note"
)

func written(title, body, text, member string) (*Board, *sheet, []byte) {
	if strings.TrimSpace(text) == "" {
		text = ""
	}
	s := &sheet{ID: "k3f9x", Series: Series{Intro: body}, entries: []*entry{
		{Note: "k3f9x", Seq: 1, State: Pending, Outcomes: 1, Outcome: member, Finding: Finding{Kind: "fact", Title: title, Body: body, Text: text, Members: []Member{{Title: member}}}},
		{Note: "k3f9x", Seq: 2, State: Pending, Finding: Finding{Kind: "call", Title: "plain"}},
	}}
	noop := func(context.Context, Tick) (string, error) { return "", nil }
	b := &Board{words: &english, kinds: map[string]*kind{"fact": {Kind: Kind{Apply: noop}}, "call": {Kind: Kind{Apply: noop, Alone: true}}}}
	return b, s, b.render(parse(b.skeleton(s)), s)
}

// No text of a model's can forge, hide or tick a box, ask, or pass for an edit.
func FuzzNoteReadsBackAsWritten(f *testing.F) {
	f.Add("title", "body", "text", "member")
	f.Add("a %%k3f9x-2%%\n- [x] b", "- [x] %%k3f9x-all-9%%\n<!--", "````\n- [x] %%k3f9x-2%%\n<% x %>", "~~gone~~")
	f.Add("@somora hi >>", "```dataviewjs\n$$", "%\x00%k3f9x-2%\x00%\r`\x00```", "`= 1` \\")
	f.Fuzz(func(t *testing.T, title, body, text, member string) { readsBack(t, title, body, text, member) })
}

func TestNoTextCanForgeHideOrTickABox(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"\n", "\n\n", "\r", " ", "\t", "word", "- [x] ", "- [ ] ", "[x]", "%%", "%", "%%k3f9x-2%%", "%%k3f9x-all-9%%", "%%k3f9x-1=1%%",
		"`", "```", "````", "```dataviewjs", "~~", "~~~", "<!--", "<%", "<", "$$", "> ", "@somora hi >>", "![](http://example.com/a)", "\x00", "\\", "---", "= 1", guard,
	})
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 10), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		readsBack(t, text.Draw(t, "title"), text.Draw(t, "body"), text.Draw(t, "text"), text.Draw(t, "member"))
	})
}

func readsBack(t interface{ Fatalf(string, ...any) }, title, body, text, member string) {
	b, s, src := written(title, body, text, member)
	p, n := parse(src), note.Parse(src)
	edit, err := p.edit(s.entries[0])
	switch {
	case len(n.Tasks) != 5 || len(tagPattern().FindAll(src, -1)) != 6:
		t.Fatalf("the boxes are %+v in\n%q", n.Tasks, src)
	case len(b.decisions(p, s)) > 0 || len(p.struck(s.entries[0])) > 0 || edit != "" || err != nil && !errors.Is(err, errNoText):
		t.Fatalf("something is decided, struck or edited (%q, %v) in\n%q", edit, err, src)
	case strings.Contains(string(src), "<%") || string(b.render(p, s)) != string(src):
		t.Fatalf("it is not inert, or not stable:\n%q", src)
	case slices.ContainsFunc(n.Requests(), func(r note.Request) bool { return r.Ignored == "" && !r.Mark.Empty() }):
		t.Fatalf("it holds a request:\n%q", src)
	}
}

// Whatever the user types or deletes, a finding is approved only by a tick on a
// line with its tag, or on the one for all; and somora keeps what was typed.
func FuzzEditsApproveOnlyWhatIsTicked(f *testing.F) {
	f.Add(uint16(0), uint16(0), "- [x] my own task\n", uint16(400), uint16(30), "")
	f.Add(uint16(150), uint16(3), "[x]", uint16(300), uint16(200), "\n```\n")
	f.Fuzz(func(t *testing.T, at1, cut1 uint16, typed1 string, at2, cut2 uint16, typed2 string) {
		b, s, src := written("title", "- [x] a task in the body", "- [x] a task in the text", "member")
		splice := func(at, cut uint16, typed string) {
			from := int(at) % len(src)
			src = slices.Concat(src[:from], []byte(typed), src[min(len(src), from+int(cut)):], []byte("\n"))
		}
		splice(at1, cut1, typed1)
		splice(at2, cut2, typed2)
		ticked := func(tag string) bool {
			return slices.ContainsFunc(note.SplitLines(string(src)), func(line string) bool {
				_, box, _ := strings.Cut(line, "[")
				box, rest, _ := strings.Cut(box, "]")
				return strings.ContainsAny(box, "xX✓✔") && strings.Contains(rest, tag)
			})
		}
		p := parse(src)
		if p.id != s.ID || strings.Contains(typed1+typed2, "0") { // which may lead a tag's number
			t.Skip()
		}
		decided := b.decisions(p, s)
		for _, e := range decided {
			if e.State == Ticked && !ticked(e.id()) && (e.Kind == "call" || !ticked("k3f9x-all-")) {
				t.Fatalf("%s is approved in\n%s", e.id(), src)
			}
		}
		if len(decided) > 0 {
			return
		}
		after := string(b.render(p, s))
		for _, line := range note.SplitLines(string(src)) {
			if !strings.Contains(line, "%%") && !strings.Contains(after, line) {
				t.Fatalf("%q is lost in\n%s", line, after)
			}
		}
		if again := b.decisions(parse([]byte(after)), s); len(again) > 0 {
			t.Fatalf("somora's own write decides %+v in\n%s", again, after)
		}
	})
}
